# Kubernetes lets an account grant only rights that it has. These are the ones that the operator grants
# to the exporters and the scheduler. Holding them is less than the right to escalate, which has no limit.
# The rule for Leases also serves the operator's own leader election.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodeworks-numaresources-operands
rules:
  - apiGroups: [""]
    resources: [persistentvolumeclaims, persistentvolumes, replicationcontrollers, services]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [persistentvolumeclaims, persistentvolumes, pods/finalizers, pods/status]
    verbs: [patch, update]
  - apiGroups: [""]
    resources: [nodes/configz]
    verbs: [get]
  - apiGroups: [""]
    resources: [bindings, pods/binding]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch, update]
  - apiGroups: [apps]
    resources: [replicasets, statefulsets]
    verbs: [get, list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, devicetaintrules, resourceclaims, resourceslices]
    verbs: [get, list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims]
    verbs: [create, delete]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims, resourceclaims/binding, resourceclaims/status]
    verbs: [patch, update]
  - apiGroups: [storage.k8s.io]
    resources: [csidrivers, csinodes, csistoragecapacities, storageclasses, volumeattachments]
    verbs: [get, list, watch]
  - apiGroups: [topology.node.k8s.io]
    resources: [noderesourcetopologies]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodeworks-numaresources-operands
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodeworks-numaresources-operands
subjects:
  - kind: ServiceAccount
    name: numaresources-operator
