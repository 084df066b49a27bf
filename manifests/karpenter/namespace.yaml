apiVersion: v1
kind: Namespace
metadata:
  name: nodeworks-karpenter
  labels:
    openshift.io/cluster-monitoring: "true"
    pod-security.kubernetes.io/enforce: restricted
