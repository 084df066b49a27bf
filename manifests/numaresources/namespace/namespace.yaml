apiVersion: v1
kind: Namespace
metadata:
  name: nodeworks-numaresources
  labels:
    openshift.io/cluster-monitoring: "true"
    # The exporters mount /sys and the kubelet's socket. The operator and the scheduler meet "restricted".
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/audit: privileged
    pod-security.kubernetes.io/warn: privileged
    security.openshift.io/scc.podSecurityLabelSync: "false"
  annotations:
    workload.openshift.io/allowed: management
    # No default node selector may keep exporters off their pools.
    openshift.io/node-selector: ""
