apiVersion: v1
kind: Namespace
metadata:
  name: nodeworks-machineset
  labels:
    openshift.io/cluster-monitoring: "true"
    pod-security.kubernetes.io/enforce: restricted
  annotations:
    workload.openshift.io/allowed: management
