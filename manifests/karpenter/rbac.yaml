apiVersion: v1
kind: ServiceAccount
metadata:
  name: karpenter-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodeworks-karpenter-operator
rules:
  # To patch is for the finalizer. The finalizers subresource is for owner references that block a deletion.
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedcontrolplanes]
    verbs: [list, watch, patch]
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedcontrolplanes/status]
    verbs: [patch]
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedcontrolplanes/finalizers]
    verbs: [update]

  # HyperShift's objects. Pods tell whether its own operator still runs.
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedclusters]
    verbs: [list, watch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [karpenter-operator, control-plane-operator]
    verbs: [list, watch]

  # These are named after classes and hashes, so RBAC cannot narrow them. That makes this account as
  # trusted as HyperShift's own. It caches them only in the namespaces that it serves.
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [get, list, watch, create, patch, delete]

  # Karpenter's objects. They are created by server-side apply, so even create can be limited to a name.
  # To delete is what setting an owner on an existing object takes.
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [karpenter]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: [karpenter]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    resourceNames: [karpenter]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [monitoring.coreos.com, monitoring.rhobs]
    resources: [podmonitors]
    resourceNames: [karpenter]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [hypershift.openshift.io]
    resources: [controlplanecomponents]
    resourceNames: [karpenter]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [hypershift.openshift.io]
    resources: [controlplanecomponents/status]
    resourceNames: [karpenter]
    verbs: [patch]
  # What Karpenter's Role grants, which the operator must hold to write it.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, watch, create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [karpenter-leader-election]
    verbs: [patch, update]

  # To wait for it if it is absent.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [hostedcontrolplanes.hypershift.openshift.io]
    verbs: [list, watch]
  # To check who asks for metrics.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodeworks-karpenter-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodeworks-karpenter-operator
subjects:
  - kind: ServiceAccount
    name: karpenter-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: karpenter-operator
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [karpenter-operator]
    verbs: [get, update]
  # To report its own image.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: karpenter-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: karpenter-operator
subjects:
  - kind: ServiceAccount
    name: karpenter-operator
