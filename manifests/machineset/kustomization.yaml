apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: nodeworks-machineset
labels:
  - pairs:
      app.kubernetes.io/name: machineset-operator
      app.kubernetes.io/part-of: nodeworks
resources:
  - namespace.yaml
  - rbac.yaml
  - deployment.yaml
  - metrics.yaml
  - monitoring.yaml
images:
  - name: localhost/nodeworks/machineset
    newTag: 0.0.0-devel
