# An exporter on each worker. On OpenShift "worker" is a MachineConfigPool, on HyperShift
# a NodePool, and elsewhere the nodes labelled node-role.kubernetes.io/worker.
apiVersion: nodetopology.openshift.io/v1
kind: NUMAResourcesOperator
metadata:
  name: numaresourcesoperator
spec:
  nodeGroups:
    - poolName: worker
