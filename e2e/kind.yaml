# The worker's kubelet pins CPUs and memory.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
# For a registry of your own, add its hosts.toml to each node.
containerdConfigPatches:
  - |
    [plugins."io.containerd.grpc.v1.cri".registry]
      config_path = "/etc/containerd/certs.d"
nodes:
  - role: control-plane
  - role: worker
    labels:
      nodeworks.io/pins-cpus: "true"
    kubeadmConfigPatches:
      - |
        kind: JoinConfiguration
        nodeRegistration:
          kubeletExtraArgs:
            topology-manager-policy: single-numa-node
            cpu-manager-policy: static
            memory-manager-policy: Static
            reserved-cpus: "0"
            system-reserved: memory=256Mi
            reserved-memory: 0:memory=256Mi
