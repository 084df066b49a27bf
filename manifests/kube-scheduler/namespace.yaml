apiVersion: v1
kind: Namespace
metadata:
  name: nodeworks-kube-scheduler
  labels:
    pod-security.kubernetes.io/enforce: restricted
