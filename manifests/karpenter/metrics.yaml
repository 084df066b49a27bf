apiVersion: v1
kind: Service
metadata:
  name: karpenter-operator-metrics
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: karpenter-operator-metrics
spec:
  selector:
    app.kubernetes.io/name: karpenter-operator
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
---
# Bind this to whatever scrapes the metrics.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodeworks-karpenter-metrics-reader
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
