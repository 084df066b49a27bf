# Apart from the operator, so that removing it never removes these: deleting a CRD deletes its
# objects, and with them the exporters, the scheduler and any MachineConfig, which reboots its pool.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - nodetopology.openshift.io_numaresourcesoperators.yaml
  - nodetopology.openshift.io_numaresourcesschedulers.yaml
