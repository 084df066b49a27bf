apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: nodeworks-kube-scheduler
labels:
  - pairs:
      app.kubernetes.io/name: kube-scheduler-operator
      app.kubernetes.io/part-of: nodeworks
resources:
  - crds/scheduler.nodeworks.io_hostedschedulers.yaml
  - namespace.yaml
  - rbac.yaml
  - deployment.yaml
  - metrics.yaml
  - monitoring.yaml
images:
  - name: localhost/nodeworks/kube-scheduler
    newTag: 0.0.0-devel
