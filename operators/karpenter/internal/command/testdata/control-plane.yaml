apiVersion: hypershift.openshift.io/v1beta1
kind: HostedControlPlane
metadata:
  name: demo
  annotations: {hypershift.openshift.io/cluster: clusters/demo}
spec:
  releaseImage: mirror.example/ocp/release:4.21.3
  clusterID: 6f1d3c1e-8a54-4c0b-9d3e-2b7a5f0c9e11
  infraID: demo
  pullSecret: {name: pull-secret}
  platform: {type: AWS, aws: {region: us-west-2, endpointAccess: Private}}
  autoNode: {provisionerConfig: {name: Karpenter, karpenter: {platform: AWS}}}
status:
  kubeConfig: {name: admin-kubeconfig, key: kubeconfig}
---
apiVersion: v1
kind: List
items:
  - apiVersion: hypershift.openshift.io/v1beta1
    kind: HostedCluster
    metadata: {namespace: clusters, name: demo}
    status: {ignitionEndpoint: ignition.example.com}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: control-plane-operator}
    spec: {template: {spec: {containers: [{name: control-plane-operator, image: mirror.example/control-plane-operator}]}}}
  - {apiVersion: v1, kind: Secret, metadata: {name: demo-kubeconfig}, stringData: {value: kubeconfig}}
  - {apiVersion: v1, kind: Secret, metadata: {name: pull-secret}, stringData: {.dockerconfigjson: "{}"}}
  - {apiVersion: v1, kind: Secret, metadata: {name: ignition-server-ca-cert}, stringData: {tls.crt: authority}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: machine-config-server}, data: {configuration-hash: c0ffee00}}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: ignition-config-fips, labels: {hypershift.openshift.io/core-ignition-config: "true"}}
    data: {config: "{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfig, metadata: {name: 30-fips}}"}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: ignition-config-worker-ssh, labels: {hypershift.openshift.io/core-ignition-config: "true"}}
    data: {config: "{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfig, metadata: {name: 99-worker-ssh}}"}
