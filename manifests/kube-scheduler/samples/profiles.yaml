# Two scheduler names in one process, beside HyperShift's scheduler.
apiVersion: scheduler.nodeworks.io/v1alpha1
kind: HostedScheduler
metadata:
  name: cluster
spec:
  profiles:
    - name: spread
      preset: LowNodeUtilization
    - name: pack-gpus
      preset: HighNodeUtilization
      scoringStrategy:
        resources:
          - {name: nvidia.com/gpu, weight: 10}
          - {name: cpu, weight: 1}
          - {name: memory, weight: 1}
  clientConnection:
    qps: 500
