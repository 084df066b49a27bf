groups:
  - name: nodeworks-kube-scheduler
    rules:
      - alert: NodeworksHostedClusterHasNoScheduler
        expr: |-
          max by (namespace, control_plane_namespace) (
            last_over_time(nodeworks_hosted_scheduler_ready_pods{job="kube-scheduler-operator-metrics", mode="Takeover"}[4m])
          ) == 0
          unless on (control_plane_namespace)
          last_over_time(nodeworks_hosted_scheduler_stock_ready_pods{job="kube-scheduler-operator-metrics"}[4m]) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A hosted cluster schedules no pods.
          description: Neither nodeworks-default-scheduler nor HyperShift's scheduler has a ready pod in {{ $labels.control_plane_namespace }}. HyperShift still reports the cluster healthy.

      - alert: NodeworksHostedSchedulerNotReady
        expr: |-
          max by (namespace, object_namespace, name, reason) (
            last_over_time(nodeworks_problem{job="kube-scheduler-operator-metrics", kind="HostedScheduler"}[4m])
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A hosted scheduler does not run as asked.
          description: HostedScheduler {{ $labels.object_namespace }}/{{ $labels.name }} is not ready, for reason {{ $labels.reason }}. Its condition Ready names the cause.
