apiVersion: v1
kind: ServiceAccount
metadata:
  name: kube-scheduler-operator
---
# Everything in a control plane's namespace is named here: the operator can read no other Secret,
# and cannot write to HyperShift's objects.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodeworks-kube-scheduler-operator
rules:
  - apiGroups: [scheduler.nodeworks.io]
    resources: [hostedschedulers]
    verbs: [list, watch]
  # The finalizers are for owner references that block the deletion of their owner.
  - apiGroups: [scheduler.nodeworks.io]
    resources: [hostedschedulers/status, hostedschedulers/finalizers]
    verbs: [update]
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedcontrolplanes/finalizers]
    verbs: [update]

  # HyperShift's objects.
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedcontrolplanes]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [kube-scheduler-kubeconfig, scheduler-server]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [feature-gate]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [kube-scheduler]
    verbs: [get, list, watch]

  # Our objects. They are created by server-side apply, so even create can be limited to names.
  - apiGroups: [""]
    resources: [configmaps, services]
    resourceNames: [nodeworks-scheduler, nodeworks-default-scheduler]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [nodeworks-scheduler, nodeworks-default-scheduler]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    resourceNames: [nodeworks-scheduler, nodeworks-default-scheduler]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [monitoring.coreos.com]
    resources: [servicemonitors]
    resourceNames: [nodeworks-scheduler, nodeworks-default-scheduler]
    verbs: [get, create, patch, delete]
  - apiGroups: [monitoring.coreos.com]
    resources: [servicemonitors]
    verbs: [list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]

  # To wait for these if they are absent.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [hostedcontrolplanes.hypershift.openshift.io, servicemonitors.monitoring.coreos.com]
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
  name: nodeworks-kube-scheduler-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodeworks-kube-scheduler-operator
subjects:
  - kind: ServiceAccount
    name: kube-scheduler-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kube-scheduler-operator-election
rules:
  # RBAC cannot limit a plain create to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [kube-scheduler-operator]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kube-scheduler-operator-election
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kube-scheduler-operator-election
subjects:
  - kind: ServiceAccount
    name: kube-scheduler-operator
