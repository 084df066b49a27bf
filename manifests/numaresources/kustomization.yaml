# The operator alone. Apply namespace/ and crds/ first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: nodeworks-numaresources
labels:
  - pairs:
      app.kubernetes.io/name: numaresources-operator
      app.kubernetes.io/part-of: nodeworks
resources:
  - rbac.yaml
  - operand-rbac.yaml
  - deployment.yaml
  - metrics.yaml
  - monitoring.yaml
images:
  - name: localhost/nodeworks/numaresources
    newTag: 0.0.0-devel
