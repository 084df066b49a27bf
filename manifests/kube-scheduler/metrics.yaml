apiVersion: v1
kind: Service
metadata:
  name: kube-scheduler-operator-metrics
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: kube-scheduler-operator-metrics
spec:
  selector:
    app.kubernetes.io/name: kube-scheduler-operator
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
---
# Bind this to whatever scrapes the metrics.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodeworks-kube-scheduler-metrics-reader
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
