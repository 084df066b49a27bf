apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: nodeworks-karpenter
labels:
  - pairs:
      app.kubernetes.io/name: karpenter-operator
      app.kubernetes.io/part-of: nodeworks
resources:
  - namespace.yaml
  - rbac.yaml
  - deployment.yaml
  - metrics.yaml
  - monitoring.yaml
images:
  - name: localhost/nodeworks/karpenter
    newTag: 0.0.0-devel
