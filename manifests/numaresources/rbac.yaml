apiVersion: v1
kind: ServiceAccount
metadata:
  name: numaresources-operator
---
# Cluster-wide, because exporters and a scheduler are taken over in whichever namespace they run.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodeworks-numaresources-operator
rules:
  - apiGroups: [nodetopology.openshift.io]
    resources: [numaresourcesoperators, numaresourcesschedulers]
    verbs: [get, list, watch]
  - apiGroups: [nodetopology.openshift.io]
    resources: [numaresourcesoperators/status, numaresourcesschedulers/status]
    verbs: [patch]
  - apiGroups: [nodetopology.openshift.io]
    resources: [numaresourcesoperators/finalizers, numaresourcesschedulers/finalizers]
    verbs: [update]

  # What it reads.
  - apiGroups: [""]
    resources: [namespaces, nodes, pods]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [numaresources-controller-manager]
    verbs: [list, watch]
  - apiGroups: [config.openshift.io]
    resources: [apiservers, clusteroperators, clusterversions, infrastructures]
    resourceNames: [cluster, openshift-apiserver, version]
    verbs: [get, list, watch]
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [kubeletconfigs, machineconfigpools]
    verbs: [list, watch]
  # To wait for these if they are absent.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - apiservers.config.openshift.io
      - clusteroperators.config.openshift.io
      - kubeletconfigs.machineconfiguration.openshift.io
      - machineconfigpools.machineconfiguration.openshift.io
      - machineconfigs.machineconfiguration.openshift.io
      - noderesourcetopologies.topology.node.k8s.io
      - numaresourcesoperators.nodetopology.openshift.io
      - numaresourcesschedulers.nodetopology.openshift.io
      - securitycontextconstraints.security.openshift.io
    verbs: [list, watch]

  # What it writes, under names that depend on the pools.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineconfigs]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [topology.node.k8s.io]
    resources: [noderesourcetopologies]
    verbs: [list, watch, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, watch, delete]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]

  # What it writes under fixed names. Changing an object's owner takes the right to delete it.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [noderesourcetopologies.topology.node.k8s.io]
    verbs: [get, create, patch]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [secondary-scheduler]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [serviceaccounts, services]
    resourceNames: [rte, secondary-scheduler, numaresources-rte-metrics-service]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings, clusterroles, rolebindings, roles]
    resourceNames:
      - rte
      - topology-aware-scheduler
      - topology-aware-scheduler-authentication-reader
      - topology-aware-scheduler-leader-elect
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    resourceNames:
      - rte-default-deny-all
      - rte-egress-to-api-server
      - ingress-to-rte-metrics
      - scheduler-default-deny-all
      - scheduler-egress-to-api-server
      - ingress-to-scheduler-metrics
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    resourceNames: [resource-topology-exporter, resource-topology-exporter-v2]
    verbs: [get, create, patch, delete]
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    verbs: [list, watch]

  # Authenticating those who scrape its metrics.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodeworks-numaresources-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodeworks-numaresources-operator
subjects:
  - kind: ServiceAccount
    name: numaresources-operator
