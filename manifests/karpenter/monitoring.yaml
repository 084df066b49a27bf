# Lets the operator write its own ServiceMonitor, and OpenShift's Prometheus find its pods.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodeworks-karpenter-monitoring
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [servicemonitors.monitoring.coreos.com]
    verbs: [list, watch]
  - apiGroups: [monitoring.coreos.com]
    resources: [servicemonitors]
    resourceNames: [karpenter-operator-metrics]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [""]
    resources: [services]
    resourceNames: [karpenter-operator-metrics]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodeworks-karpenter-monitoring
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodeworks-karpenter-monitoring}
subjects:
  - {kind: ServiceAccount, name: karpenter-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: karpenter-operator-prometheus
rules:
  - apiGroups: ["", discovery.k8s.io]
    resources: [services, endpoints, endpointslices, pods]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: karpenter-operator-prometheus
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: karpenter-operator-prometheus}
subjects:
  - {kind: ServiceAccount, namespace: openshift-monitoring, name: prometheus-k8s}
