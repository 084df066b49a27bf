apiVersion: v1
kind: ServiceAccount
metadata:
  name: numa-scraper
---
apiVersion: v1
kind: Secret
metadata:
  name: numa-scraper
  annotations:
    kubernetes.io/service-account.name: numa-scraper
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodeworks-numa-scraper
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodeworks-numaresources-metrics-reader}
subjects:
  - {kind: ServiceAccount, name: numa-scraper}
---
# Lets OpenShift's Prometheus find the pods in a namespace that is not the operator's.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: numa-operands-prometheus
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: numa-operands-prometheus
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: numa-operands-prometheus}
subjects:
  - {kind: ServiceAccount, namespace: openshift-monitoring, name: prometheus-k8s}
