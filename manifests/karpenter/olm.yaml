# The part of the ClusterServiceVersion that make bundles cannot take from the other files here.
metadata:
  annotations:
    categories: OpenShift Optional
    description: Runs Karpenter for HyperShift hosted clusters on AWS, and makes its nodes boot and join.
spec:
  displayName: Nodeworks Karpenter operator
  description: >-
    Takes the place of HyperShift's Karpenter operator for each hosted cluster that is handed to it,
    without replacing a node. Install it on the management cluster.
  keywords: [hypershift, karpenter, aws]
  minKubeVersion: 1.31.0
