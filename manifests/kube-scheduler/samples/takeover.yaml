# Replaces the cluster's default scheduler. Read docs/migration.md#kube-scheduler first.
apiVersion: scheduler.nodeworks.io/v1alpha1
kind: HostedScheduler
metadata:
  name: cluster
spec:
  mode: Takeover
  profiles:
    - name: default-scheduler
      preset: HighNodeUtilization
  clientConnection:
    qps: 500
