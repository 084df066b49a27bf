# The Nodeworks scheduler. Pods ask for it with spec.schedulerName: topo-aware-scheduler.
apiVersion: nodetopology.openshift.io/v1
kind: NUMAResourcesScheduler
metadata:
  name: numaresourcesscheduler
spec:
  scoringStrategy:
    type: LeastAllocated
