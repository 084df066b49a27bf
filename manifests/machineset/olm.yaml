# The part of the ClusterServiceVersion that make bundles cannot take from the other files here.
metadata:
  annotations:
    categories: Cloud Provider
    description: Keeps each MachineSet at its replica count.
spec:
  displayName: Nodeworks MachineSet operator
  description: >-
    Takes the place of machine-api-operator's MachineSet controller, on the same objects.
    It waits for that controller's Lease, so installing it changes nothing until you switch over.
  keywords: [machineset, machine-api, autoscaling]
  minKubeVersion: 1.31.0
  nativeAPIs:
    - {group: machine.openshift.io, version: v1beta1, kind: Machine}
    - {group: machine.openshift.io, version: v1beta1, kind: MachineSet}
