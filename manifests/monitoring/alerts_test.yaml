# For make test-alerts. Series have a sample each minute. Each test lists every alert of its name that fires.
rule_files:
  - rules/*.yaml
tests:
  - name: an operator is down when no replica answers, or none is left
    interval: 1m
    input_series:
      - series: up{job="machineset-operator-metrics", pod="a"}
        values: 0x30
      - series: up{job="machineset-operator-metrics", pod="b"}
        values: 1x30
      - series: up{job="karpenter-operator-metrics"}
        values: 1x5 0x25
      - series: up{job="numaresources-operator-metrics"}
        values: 1x5 stale
      - series: up{job="kube-scheduler-operator-metrics"}
        values: 1x10 0x5 1x15
    promql_expr_test:
      - expr: count by (namespace) (ALERTS{alertname="NodeworksOperatorDown", alertstate="firing"})
        eval_time: 14m
        exp_samples: []
      - expr: count by (namespace) (ALERTS{alertname="NodeworksOperatorDown", alertstate="firing"})
        eval_time: 17m
        exp_samples:
          - {labels: '{namespace="nodeworks-karpenter"}', value: 1}
          - {labels: '{namespace="nodeworks-numaresources"}', value: 1}

  - name: a Lease that anyone renews is no fault, but one that is left or never seen is
    interval: 1m
    input_series:
      - series: nodeworks_lease_renewed_timestamp_seconds{job="machineset-operator-metrics", lease="stock", pod="a"}
        values: 0+60x30
      - series: nodeworks_lease_renewed_timestamp_seconds{job="machineset-operator-metrics", lease="stock", pod="cut-off"}
        values: 0x30
      - series: nodeworks_lease_renewed_timestamp_seconds{job="karpenter-operator-metrics", lease="left"}
        values: 0+60x5 300x25
      - series: nodeworks_lease_renewed_timestamp_seconds{job="numaresources-operator-metrics", lease="unseen"}
        values: 0x30
      - series: nodeworks_lease_renewed_timestamp_seconds{job="kube-scheduler-operator-metrics", lease="pod-gone"}
        values: 0+60x5 stale
    promql_expr_test:
      - expr: count by (lease) (ALERTS{alertname="NodeworksOperatorHasNoLeader", alertstate="firing"})
        eval_time: 12m
        exp_samples:
          - {labels: '{lease="unseen"}', value: 1}
      - expr: count by (lease) (ALERTS{alertname="NodeworksOperatorHasNoLeader", alertstate="firing"})
        eval_time: 17m
        exp_samples:
          - {labels: '{lease="left"}', value: 1}
          - {labels: '{lease="unseen"}', value: 1}

  - name: failures count when they last and are most of the work
    interval: 1m
    input_series:
      - series: controller_runtime_reconcile_errors_total{job="machineset-operator-metrics", controller="backing-off"}
        values: 0+2x60
      - series: controller_runtime_reconcile_total{job="machineset-operator-metrics", controller="backing-off"}
        values: 0+2x60
      - series: controller_runtime_reconcile_errors_total{job="machineset-operator-metrics", controller="once"}
        values: 0x10 9x50
      - series: controller_runtime_reconcile_total{job="machineset-operator-metrics", controller="once"}
        values: 0x10 10x50
      - series: controller_runtime_reconcile_errors_total{job="machineset-operator-metrics", controller="mostly-well"}
        values: 0+1x60
      - series: controller_runtime_reconcile_total{job="machineset-operator-metrics", controller="mostly-well"}
        values: 0+10x60
    promql_expr_test:
      - expr: count by (controller) (ALERTS{alertname="NodeworksOperatorFailing", alertstate="firing"})
        eval_time: 14m
        exp_samples: []
      - expr: count by (controller) (ALERTS{alertname="NodeworksOperatorFailing", alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{controller="backing-off"}', value: 1}

  - name: a set's problem is one alert across a change of leader, and ends
    interval: 1m
    input_series:
      - series: nodeworks_problem{job="machineset-operator-metrics", kind="MachineSet", name="quota", condition="ReplicaFailure", reason="CreateFailed", pod="a"}
        values: 1x10 stale
      - series: nodeworks_problem{job="machineset-operator-metrics", kind="MachineSet", name="quota", condition="ReplicaFailure", reason="CreateFailed", pod="b"}
        values: _x14 1x10 stale
      - series: nodeworks_problem{job="machineset-operator-metrics", kind="MachineSet", name="typo", condition="InvalidSpec", reason="InvalidConfiguration"}
        values: 1x40
      - series: nodeworks_problem{job="machineset-operator-metrics", kind="MachineSet", name="brief", condition="ReplicaFailure", reason="CreateFailed"}
        values: 1x5 stale
      - series: nodeworks_problem{job="machineset-operator-metrics", kind="MachineSet", name="failed", condition="MachinesFailed", reason="MachinesFailed"}
        values: 1x40
      - series: nodeworks_problem{job="machineset-operator-metrics", kind="MachineSet", name="remedied", condition="MachinesFailed", reason="MachinesFailed"}
        values: 1x20 stale
    promql_expr_test:
      - expr: count by (name) (ALERTS{alertname="NodeworksMachineSetCannotScale", alertstate="firing"})
        eval_time: 16m
        exp_samples:
          - {labels: '{name="quota"}', value: 1}
          - {labels: '{name="typo"}', value: 1}
      - expr: count by (name) (ALERTS{alertname="NodeworksMachineSetCannotScale", alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{name="typo"}', value: 1}
      - expr: count by (name) (ALERTS{alertname="NodeworksMachinesFailed", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: count by (name) (ALERTS{alertname="NodeworksMachinesFailed", alertstate="firing"})
        eval_time: 31m
        exp_samples:
          - {labels: '{name="failed"}', value: 1}

  - name: a hosted cluster lacks a scheduler only if HyperShift's is off too
    interval: 1m
    input_series:
      - series: nodeworks_hosted_scheduler_ready_pods{job="kube-scheduler-operator-metrics", control_plane_namespace="down", mode="Takeover"}
        values: 2x2 0x20
      - series: nodeworks_hosted_scheduler_stock_ready_pods{job="kube-scheduler-operator-metrics", control_plane_namespace="down"}
        values: 0x22
      - series: nodeworks_hosted_scheduler_ready_pods{job="kube-scheduler-operator-metrics", control_plane_namespace="beside-stock", mode="Takeover"}
        values: 0x22
      - series: nodeworks_hosted_scheduler_stock_ready_pods{job="kube-scheduler-operator-metrics", control_plane_namespace="beside-stock"}
        values: 2x22
      - series: nodeworks_hosted_scheduler_ready_pods{job="kube-scheduler-operator-metrics", control_plane_namespace="secondary", mode="Secondary"}
        values: 0x22
      - series: nodeworks_hosted_scheduler_ready_pods{job="kube-scheduler-operator-metrics", control_plane_namespace="well", mode="Takeover"}
        values: 1x22
      - series: nodeworks_problem{job="kube-scheduler-operator-metrics", kind="HostedScheduler", name="stuck", condition="Ready", reason="RollingOut"}
        values: 1x22
      - series: nodeworks_problem{job="kube-scheduler-operator-metrics", kind="HostedScheduler", name="rolled", condition="Ready", reason="RollingOut"}
        values: 1x5 stale
    promql_expr_test:
      - expr: count by (control_plane_namespace) (ALERTS{alertname="NodeworksHostedClusterHasNoScheduler", alertstate="firing"})
        eval_time: 7m
        exp_samples: []
      - expr: count by (control_plane_namespace) (ALERTS{alertname="NodeworksHostedClusterHasNoScheduler", alertstate="firing"})
        eval_time: 8m
        exp_samples:
          - {labels: '{control_plane_namespace="down"}', value: 1}
      - expr: count by (name) (ALERTS{alertname="NodeworksHostedSchedulerNotReady", alertstate="firing"})
        eval_time: 8m
        exp_samples: []
      - expr: count by (name) (ALERTS{alertname="NodeworksHostedSchedulerNotReady", alertstate="firing"})
        eval_time: 16m
        exp_samples:
          - {labels: '{name="stuck"}', value: 1}

  - name: a pool that reboots node by node raises nothing, but a node that stays unusable does
    interval: 1m
    input_series:
      - series: nodeworks_problem{job="numaresources-operator-metrics", kind="Node", name="a", condition="NodeTopologyUsable", reason="TopologyStale"}
        values: 1x20 stale
      - series: nodeworks_problem{job="numaresources-operator-metrics", kind="Node", name="b", condition="NodeTopologyUsable", reason="TopologyStale"}
        values: _x20 1x20 stale
      - series: nodeworks_problem{job="numaresources-operator-metrics", kind="Node", name="c", condition="NodeTopologyUsable", reason="TopologyStale"}
        values: _x40 1x20 stale
      - series: nodeworks_problem{job="numaresources-operator-metrics", kind="Node", name="d", condition="NodeTopologyUsable", reason="TopologyMissing"}
        values: 1x60
      - series: nodeworks_problem{job="numaresources-operator-metrics", kind="Node", name="e", condition="NodeTopologyUsable", reason="TopologyMissing"}
        values: 1x60
      - series: nodeworks_problem{job="numaresources-operator-metrics", kind="NUMAResourcesScheduler", name="typo", condition="Degraded", reason="InvalidSpec"}
        values: 1x20 stale
    promql_expr_test:
      - expr: count by (reason) (ALERTS{alertname="NodeworksNUMANodesUnusable", alertstate="firing"})
        eval_time: 34m
        exp_samples: []
      - expr: count by (reason) (ALERTS{alertname="NodeworksNUMANodesUnusable", alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{reason="TopologyMissing"}', value: 1}
      - expr: count by (name) (ALERTS{alertname="NodeworksNUMADegraded", alertstate="firing"})
        eval_time: 16m
        exp_samples:
          - {labels: '{name="typo"}', value: 1}
      - expr: count by (name) (ALERTS{alertname="NodeworksNUMADegraded", alertstate="firing"})
        eval_time: 30m
        exp_samples: []

  - name: the NUMA scheduler needs a ready pod that leads
    interval: 1m
    input_series:
      - series: nodeworks_numa_scheduler_ready_pods{job="numaresources-operator-metrics", namespace="no-pod"}
        values: 0x20
      - series: nodeworks_numa_scheduler_ready_pods{job="numaresources-operator-metrics", namespace="no-leader"}
        values: 2x20
      - series: leader_election_master_status{job="numa-scheduler", namespace="no-leader", pod="a"}
        values: 0x20
      - series: nodeworks_numa_scheduler_ready_pods{job="numaresources-operator-metrics", namespace="well"}
        values: 2x20
      - series: leader_election_master_status{job="numa-scheduler", namespace="well", pod="a"}
        values: 1x5 0x15
      - series: leader_election_master_status{job="numa-scheduler", namespace="well", pod="b"}
        values: 0x6 1x14
    promql_expr_test:
      - expr: count by (namespace) (ALERTS{alertname="NodeworksNUMASchedulerDown", alertstate="firing"})
        eval_time: 9m
        exp_samples: []
      - expr: count by (namespace) (ALERTS{alertname="NodeworksNUMASchedulerDown", alertstate="firing"})
        eval_time: 18m
        exp_samples:
          - {labels: '{namespace="no-pod"}', value: 1}
          - {labels: '{namespace="no-leader"}', value: 1}

  - name: bad topologies and bad config files are one alert each
    interval: 1m
    input_series:
      - series: numa_scheduler_nodes{job="numa-scheduler", topology="invalid", pod="a"}
        values: 0x20 3x20
      - series: numa_scheduler_nodes{job="numa-scheduler", topology="invalid", pod="b"}
        values: 0x20 3x20
      - series: numa_scheduler_nodes{job="numa-scheduler", topology="missing", pod="a"}
        values: 3x40
      - series: rte_config_valid{job="resource-topology-exporter", node="a"}
        values: 1x20 0x20
      - series: rte_config_valid{job="resource-topology-exporter", node="b"}
        values: 1x20 0x20
    promql_expr_test:
      - expr: count by (severity) (ALERTS{alertname="NodeworksNUMATopologyInvalid", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: count by (severity) (ALERTS{alertname="NodeworksNUMATopologyInvalid", alertstate="firing"})
        eval_time: 37m
        exp_samples:
          - {labels: '{severity="warning"}', value: 1}
      - expr: count by (severity) (ALERTS{alertname="NodeworksNUMAExporterConfigInvalid", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: count by (severity) (ALERTS{alertname="NodeworksNUMAExporterConfigInvalid", alertstate="firing"})
        eval_time: 37m
        exp_samples:
          - {labels: '{severity="warning"}', value: 1}

  - name: a cluster is not served while it is not reached, or nobody leads
    interval: 1m
    input_series:
      - series: leader_election_master_status{job="karpenter-operator-metrics", pod="a"}
        values: 1x30 stale
      - series: leader_election_master_status{job="karpenter-operator-metrics", pod="b"}
        values: 0x60
      - series: nodeworks_karpenter_serving{job="karpenter-operator-metrics", control_plane_namespace="unreached"}
        values: 0x30 stale
      - series: nodeworks_karpenter_serving{job="karpenter-operator-metrics", control_plane_namespace="served"}
        values: 0 1x29 stale
    promql_expr_test:
      - expr: count by (control_plane_namespace) (ALERTS{alertname="NodeworksKarpenterClusterNotServed", alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{control_plane_namespace="unreached"}', value: 1}
      - expr: count by (control_plane_namespace) (ALERTS{alertname="NodeworksKarpenterClusterNotServed", alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - {labels: '{control_plane_namespace="unreached"}', value: 1}
          - {labels: '{control_plane_namespace="served"}', value: 1}

  - name: handing a cluster back raises nothing
    interval: 1m
    input_series:
      - series: leader_election_master_status{job="karpenter-operator-metrics"}
        values: 1x40
      - series: nodeworks_karpenter_serving{job="karpenter-operator-metrics", control_plane_namespace="handed-back"}
        values: 1x5 stale
    promql_expr_test:
      - expr: count by (control_plane_namespace) (ALERTS{alertname="NodeworksKarpenterClusterNotServed", alertstate="firing"})
        eval_time: 40m
        exp_samples: []

  - name: a Karpenter that is down is told from one that is stuck
    interval: 1m
    input_series:
      - series: nodeworks_problem{job="karpenter-operator-metrics", kind="ControlPlaneComponent", name="karpenter", condition="Available", reason="WaitingForPods", object_namespace="down"}
        values: 1x40
      - series: nodeworks_problem{job="karpenter-operator-metrics", kind="ControlPlaneComponent", name="karpenter", condition="Available", reason="WaitingForPods", object_namespace="new"}
        values: 1x5 stale
      - series: nodeworks_problem{job="karpenter-operator-metrics", kind="ControlPlaneComponent", name="karpenter", condition="NodesRemoved", reason="WaitingForNodeClaims", object_namespace="going"}
        values: 1x40
      - series: nodeworks_problem{job="karpenter-operator-metrics", kind="OpenshiftEC2NodeClass", name="tuned", condition="ConfigPublished", reason="InvalidInput", object_namespace="typo"}
        values: 1x40
    promql_expr_test:
      - expr: count by (object_namespace) (ALERTS{alertname="NodeworksKarpenterDown", alertstate="firing"})
        eval_time: 16m
        exp_samples:
          - {labels: '{object_namespace="down"}', value: 1}
      - expr: count by (object_namespace) (ALERTS{alertname="NodeworksKarpenterStuck", alertstate="firing"})
        eval_time: 16m
        exp_samples: []
      - expr: count by (object_namespace) (ALERTS{alertname="NodeworksKarpenterStuck", alertstate="firing"})
        eval_time: 31m
        exp_samples:
          - {labels: '{object_namespace="going"}', value: 1}
          - {labels: '{object_namespace="typo"}', value: 1}

  - name: nodes cannot join while every lookup fails, or CSRs stay blocked
    interval: 1m
    input_series:
      - series: nodeworks_karpenter_ec2_lookups_total{job="karpenter-operator-metrics", control_plane_namespace="denied", outcome="error"}
        values: 0+2x20
      - series: nodeworks_karpenter_ec2_lookups_total{job="karpenter-operator-metrics", control_plane_namespace="denied", outcome="ok"}
        values: 7x20
      - series: nodeworks_karpenter_ec2_lookups_total{job="karpenter-operator-metrics", control_plane_namespace="throttled", outcome="error"}
        values: 0+2x20
      - series: nodeworks_karpenter_ec2_lookups_total{job="karpenter-operator-metrics", control_plane_namespace="throttled", outcome="ok"}
        values: 0+1x20
      - series: nodeworks_karpenter_ec2_lookups_total{job="karpenter-operator-metrics", control_plane_namespace="once", outcome="error"}
        values: 0x5 1x15
      - series: nodeworks_karpenter_ec2_lookups_total{job="karpenter-operator-metrics", control_plane_namespace="once", outcome="ok"}
        values: 0x20
      - series: nodeworks_karpenter_blocked_csrs{job="karpenter-operator-metrics", control_plane_namespace="blocked"}
        values: 1x5 0 1x14
      - series: nodeworks_karpenter_blocked_csrs{job="karpenter-operator-metrics", control_plane_namespace="brief"}
        values: 1x3 0x17
    promql_expr_test:
      - expr: count by (control_plane_namespace) (ALERTS{alertname="NodeworksKarpenterCannotReachEC2", alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - expr: count by (control_plane_namespace) (ALERTS{alertname="NodeworksKarpenterCannotReachEC2", alertstate="firing"})
        eval_time: 11m
        exp_samples:
          - {labels: '{control_plane_namespace="denied"}', value: 1}
      - expr: count by (control_plane_namespace) (ALERTS{alertname="NodeworksKarpenterCSRsBlocked", alertstate="firing"})
        eval_time: 9m
        exp_samples: []
      - expr: count by (control_plane_namespace) (ALERTS{alertname="NodeworksKarpenterCSRsBlocked", alertstate="firing"})
        eval_time: 11m
        exp_samples:
          - {labels: '{control_plane_namespace="blocked"}', value: 1}
