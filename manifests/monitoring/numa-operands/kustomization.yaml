# Has Prometheus scrape the NUMA exporters and the NUMA scheduler.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# Where they run. After a takeover that is still the stock operator's namespace.
namespace: nodeworks-numaresources
labels:
  - pairs:
      app.kubernetes.io/part-of: nodeworks
resources:
  - monitors.yaml
  - rbac.yaml
