# The part of the ClusterServiceVersion that make bundles cannot take from the other files here.
metadata:
  annotations:
    categories: OpenShift Optional
    description: Gives a HyperShift hosted cluster a scheduler that you can tune.
spec:
  displayName: Nodeworks kube-scheduler operator
  description: >-
    Runs a kube-scheduler with your profiles for each hosted cluster that has a HostedScheduler,
    beside HyperShift's own or in its place. Install it on the management cluster.
  keywords: [hypershift, scheduler]
  minKubeVersion: 1.31.0
