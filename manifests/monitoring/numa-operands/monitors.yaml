# The pods sign their own certificates, so they are shown a token that can only read metrics, not Prometheus's own.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: resource-topology-exporter
spec:
  selector:
    matchLabels: {name: resource-topology}
  podMetricsEndpoints:
    - port: metrics-port
      scheme: https
      tlsConfig: {insecureSkipVerify: true}
      authorization:
        credentials: {name: numa-scraper, key: token}
      relabelings:
        - {action: replace, targetLabel: job, replacement: resource-topology-exporter}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: numa-scheduler
spec:
  selector:
    matchLabels: {app: secondary-scheduler}
  podMetricsEndpoints:
    - port: https
      scheme: https
      tlsConfig: {insecureSkipVerify: true}
      authorization:
        credentials: {name: numa-scraper, key: token}
      relabelings:
        - {action: replace, targetLabel: job, replacement: numa-scheduler}
