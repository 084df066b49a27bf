apiVersion: v1
kind: Service
metadata:
  name: numaresources-operator-metrics
  annotations:
    # Elsewhere than on OpenShift the certificate is self-signed.
    service.beta.openshift.io/serving-cert-secret-name: numaresources-operator-metrics
spec:
  selector:
    app.kubernetes.io/name: numaresources-operator
  ports:
    - {name: metrics, port: 8443, targetPort: metrics}
---
# Bind this to whoever scrapes the operator, the exporters or the scheduler.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodeworks-numaresources-metrics-reader
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
