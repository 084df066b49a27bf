# The part of the ClusterServiceVersion that make bundles cannot take from the other files here.
metadata:
  annotations:
    categories: OpenShift Optional
    description: Places pods where the kubelet can align them to NUMA zones.
spec:
  displayName: Nodeworks NUMA resources operator
  description: >-
    Publishes what each NUMA zone has free, and runs a scheduler that predicts the kubelet's admission.
    It has the API of OpenShift's NUMA Resources Operator, and OLM lets only one of the two be installed:
    follow the manual to move over, and never delete the CRDs.
  keywords: [numa, topology, scheduler]
  minKubeVersion: 1.31.0
  relatedImages:
    - name: exporter
    - name: scheduler
