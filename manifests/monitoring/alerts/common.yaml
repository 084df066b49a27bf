# Every operator gets these, with its name in place of OPERATOR.
groups:
  - name: nodeworks-OPERATOR-operator
    rules:
      - alert: NodeworksOperatorDown
        expr: absent(up{job="OPERATOR-operator-metrics"} == 1)
        for: 10m
        labels:
          severity: warning
          namespace: nodeworks-OPERATOR
        annotations:
          summary: The OPERATOR operator is down, or cannot be scraped.
          description: No replica has answered Prometheus for 10 minutes. Its other alerts cannot fire meanwhile.

      # A stock component that renews the Lease keeps this silent.
      - alert: NodeworksOperatorHasNoLeader
        expr: time() - max by (namespace, lease) (last_over_time(nodeworks_lease_renewed_timestamp_seconds{job="OPERATOR-operator-metrics"}[4m])) > 300
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The OPERATOR operator runs, but nobody leads.
          description: No replica has seen Lease {{ $labels.lease }} renewed for over 5 minutes, so none acts.

      # A failed pass is retried within 30 s, so a lasting fault fills the window.
      - alert: NodeworksOperatorFailing
        expr: |-
          sum by (namespace, controller) (rate(controller_runtime_reconcile_errors_total{job="OPERATOR-operator-metrics"}[5m]))
          / sum by (namespace, controller) (rate(controller_runtime_reconcile_total{job="OPERATOR-operator-metrics"}[5m]))
          > 0.5
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The OPERATOR operator fails most of its work.
          description: Over half of the passes of controller {{ $labels.controller }} have failed for 15 minutes. The leader's log says why.
