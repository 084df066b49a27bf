apiVersion: v1
kind: ServiceAccount
metadata:
  name: machineset-operator
---
# Cluster-wide, because the namespace it serves and that holds the Lease depends on the cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodeworks-machineset-operator
rules:
  - apiGroups: [machine.openshift.io]
    resources: [machinesets]
    verbs: [get, list, watch]
  - apiGroups: [machine.openshift.io]
    resources: [machinesets/status]
    verbs: [patch]
  # For owner references that block the deletion of their owner.
  - apiGroups: [machine.openshift.io]
    resources: [machinesets/finalizers]
    verbs: [update]
  - apiGroups: [machine.openshift.io]
    resources: [machines]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  # To find stock's namespace, and the lease duration for single-node OpenShift.
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [openshift-machine-api]
    verbs: [get, list, watch]
  - apiGroups: [config.openshift.io]
    resources: [infrastructures]
    resourceNames: [cluster]
    verbs: [get]
  # RBAC cannot limit create to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [cluster-api-provider-machineset-leader]
    verbs: [get, update]
  # To check who asks for metrics.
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
  name: nodeworks-machineset-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodeworks-machineset-operator
subjects:
  - kind: ServiceAccount
    name: machineset-operator
