groups:
  - name: nodeworks-machineset
    rules:
      - alert: NodeworksMachineSetCannotScale
        expr: |-
          max by (namespace, object_namespace, name, reason) (
            last_over_time(nodeworks_problem{job="machineset-operator-metrics", kind="MachineSet", condition=~"InvalidSpec|ReplicaFailure"}[4m])
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A MachineSet is not being brought to its replica count.
          description: MachineSet {{ $labels.object_namespace }}/{{ $labels.name }} is held up by {{ $labels.reason }}. Its conditions name the cause.

      # The wait leaves time for a MachineHealthCheck or the autoscaler to remove them.
      - alert: NodeworksMachinesFailed
        expr: |-
          max by (namespace, object_namespace, name) (
            last_over_time(nodeworks_problem{job="machineset-operator-metrics", kind="MachineSet", condition="MachinesFailed"}[4m])
          )
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A MachineSet has failed Machines, which are not replaced.
          description: MachineSet {{ $labels.object_namespace }}/{{ $labels.name }} has fewer nodes than replicas until you delete the Machines that its condition MachinesFailed names.
