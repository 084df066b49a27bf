# The worker's kubelet pins CPUs and memory. Other pods run on the control plane, so that two cores leave one to pin.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
# For a registry of your own, add its hosts.toml to each node.
containerdConfigPatches:
  - |
    [plugins."io.containerd.grpc.v1.cri".registry]
      config_path = "/etc/containerd/certs.d"
# In the kubelet's file, where the exporter reads it: it does not trust kind's self-signed /configz.
kubeadmConfigPatches:
  - |
    kind: KubeletConfiguration
    topologyManagerPolicy: single-numa-node
nodes:
  - role: control-plane
    kubeadmConfigPatches:
      - |
        kind: InitConfiguration
        nodeRegistration:
          taints: []
  - role: worker
    labels:
      nodeworks.io/pins-cpus: "true"
    kubeadmConfigPatches:
      - |
        kind: JoinConfiguration
        nodeRegistration:
          taints:
            - {key: nodeworks.io/pins-cpus, effect: NoSchedule}
          kubeletExtraArgs:
            cpu-manager-policy: static
            memory-manager-policy: Static
            reserved-cpus: "0"
            system-reserved: memory=256Mi
            reserved-memory: 0:memory=256Mi
