# Apart from the operator, so that removing it leaves the exporters and the scheduler that run here.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
