apiVersion: v1
kind: Namespace
metadata:
  name: nodeworks-karpenter
  labels:
    pod-security.kubernetes.io/enforce: restricted
