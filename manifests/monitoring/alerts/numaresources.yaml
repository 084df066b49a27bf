groups:
  - name: nodeworks-numaresources
    rules:
      - alert: NodeworksNUMADegraded
        expr: |-
          max by (namespace, kind, name, reason) (
            last_over_time(nodeworks_problem{job="numaresources-operator-metrics", condition="Degraded"}[4m])
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A NUMA resource is not applied.
          description: "{{ $labels.kind }} {{ $labels.name }} is degraded, for reason {{ $labels.reason }}. Its condition Degraded names the cause."

      # It counts the nodes that were also unusable half an hour ago, so a pool that reboots node by node stays silent.
      - alert: NodeworksNUMANodesUnusable
        expr: |-
          count by (namespace, reason) (
            max by (namespace, name, reason) (last_over_time(nodeworks_problem{job="numaresources-operator-metrics", kind="Node"}[4m]))
            and on (name)
            last_over_time(nodeworks_problem{job="numaresources-operator-metrics", kind="Node"}[4m] offset 30m)
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Some nodes have no usable NUMA topology.
          description: "{{ $value }} node(s) have been unusable for over 30 minutes, for reason {{ $labels.reason }}. Condition NodeTopologyUsable of the NUMAResourcesOperator names them."

      # The second half is for pods that are ready while none of them leads.
      - alert: NodeworksNUMASchedulerDown
        expr: |-
          max by (namespace) (last_over_time(nodeworks_numa_scheduler_ready_pods{job="numaresources-operator-metrics"}[4m])) == 0
          or
          max by (namespace) (leader_election_master_status{job="numa-scheduler"}) == 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: The NUMA scheduler schedules no pods.
          description: Deployment secondary-scheduler has no ready pod, or none that leads. Pods that ask for it stay pending.

      - alert: NodeworksNUMATopologyInvalid
        expr: max by (namespace) (last_over_time(numa_scheduler_nodes{job="numa-scheduler", topology="invalid"}[4m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The NUMA scheduler cannot read the topology of some nodes.
          description: "{{ $value }} node(s) take no pod with pinned resources, because their NodeResourceTopology is invalid."

      - alert: NodeworksNUMAExporterConfigInvalid
        expr: count by (namespace) (rte_config_valid{job="resource-topology-exporter"} == 0)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Some exporters refuse their config file.
          description: "{{ $value }} exporter(s) go on with their last good config, which a restart would lose. Their logs name the fault."
