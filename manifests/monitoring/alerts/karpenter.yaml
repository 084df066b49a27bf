groups:
  - name: nodeworks-karpenter
    rules:
      # The second half remembers the clusters that were served, for when no replica is left to say so.
      - alert: NodeworksKarpenterClusterNotServed
        expr: |-
          max by (namespace, control_plane_namespace) (last_over_time(nodeworks_karpenter_serving{job="karpenter-operator-metrics"}[4m])) == 0
          or
          max by (namespace, control_plane_namespace) (last_over_time(nodeworks_karpenter_serving{job="karpenter-operator-metrics"}[6h]))
          unless on () leader_election_master_status{job="karpenter-operator-metrics"} == 1
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: No Karpenter node can join a hosted cluster.
          description: The cluster of {{ $labels.control_plane_namespace }} has been handed to the operator, which cannot reach it or has no leader. No CSR is approved and no boot token is renewed.

      - alert: NodeworksKarpenterDown
        expr: |-
          max by (namespace, object_namespace) (
            last_over_time(nodeworks_problem{job="karpenter-operator-metrics", kind="ControlPlaneComponent", condition="Available"}[4m])
          )
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: A hosted cluster's Karpenter does not run.
          description: Deployment {{ $labels.object_namespace }}/karpenter is not available, so no node is launched or removed.

      # A failed lookup is retried within 30 s for as long as a node waits.
      - alert: NodeworksKarpenterCannotReachEC2
        expr: |-
          sum by (namespace, control_plane_namespace) (increase(nodeworks_karpenter_ec2_lookups_total{job="karpenter-operator-metrics", outcome="error"}[5m])) > 2
          unless on (control_plane_namespace)
          increase(nodeworks_karpenter_ec2_lookups_total{job="karpenter-operator-metrics", outcome="ok"}[5m]) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: New nodes cannot join, because EC2 does not confirm them.
          description: Every lookup of instances for {{ $labels.control_plane_namespace }} fails, so its nodes' CSRs stay pending. The leader's log has the error.

      - alert: NodeworksKarpenterCSRsBlocked
        expr: max by (namespace, control_plane_namespace) (max_over_time(nodeworks_karpenter_blocked_csrs{job="karpenter-operator-metrics"}[4m])) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Some nodes' CSRs are not approved.
          description: "{{ $value }} CSR(s) in the cluster of {{ $labels.control_plane_namespace }} fail a check, or cannot be approved. NotApproved events there, or the leader's log, say why."

      - alert: NodeworksKarpenterStuck
        expr: |-
          max by (namespace, object_namespace, kind, name, condition, reason) (
            last_over_time(nodeworks_problem{job="karpenter-operator-metrics", condition!="Available"}[4m])
          )
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A node class, a rollout of Karpenter or a teardown does not progress.
          description: Condition {{ $labels.condition }} of {{ $labels.kind }} {{ $labels.name }} in the cluster of {{ $labels.object_namespace }} is unmet, for reason {{ $labels.reason }}.
