# Apply one of these samples in the namespace of a HostedControlPlane.
# Pods with schedulerName: nodeworks-scheduler get this scheduler; all others keep HyperShift's.
apiVersion: scheduler.nodeworks.io/v1alpha1
kind: HostedScheduler
metadata:
  name: cluster
spec: {}
