apiVersion: v1
kind: Service
metadata:
  name: machineset-operator-metrics
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: machineset-operator-metrics
spec:
  selector:
    app.kubernetes.io/name: machineset-operator
  ports:
    - {name: metrics, port: 8082, targetPort: metrics}
---
# Bind this to whatever scrapes the metrics.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodeworks-machineset-metrics-reader
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
