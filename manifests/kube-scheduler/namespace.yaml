apiVersion: v1
kind: Namespace
metadata:
  name: nodeworks-kube-scheduler
  labels:
    openshift.io/cluster-monitoring: "true"
    pod-security.kubernetes.io/enforce: restricted
