# For a hosted cluster. Every cluster also has the class "default", which cannot be edited.
apiVersion: karpenter.hypershift.openshift.io/v1
kind: OpenshiftEC2NodeClass
metadata:
  name: workers
spec:
  tags:
    team: payments
  blockDeviceMappings:
    - deviceName: /dev/xvda
      rootVolume: RootVolume
      ebs: {volumeSizeGiB: 200, volumeType: GP3, encrypted: Encrypted}
  kubelet:
    maxPods: 120
    systemReserved: {cpu: 250m, memory: 1Gi}
    podPidsLimit: 4096
