# A worker set in the shape that the OpenShift installer gives it on AWS. The IDs are made up.
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: demo-x7k2p-worker-us-east-1a
  namespace: openshift-machine-api
  labels:
    machine.openshift.io/cluster-api-cluster: demo-x7k2p
  annotations:
    capacity.cluster-autoscaler.kubernetes.io/labels: kubernetes.io/arch=amd64
    machine.openshift.io/GPU: "0"
    machine.openshift.io/memoryMb: "16384"
    machine.openshift.io/vCPU: "4"
spec:
  replicas: 1
  selector:
    matchLabels:
      machine.openshift.io/cluster-api-cluster: demo-x7k2p
      machine.openshift.io/cluster-api-machineset: demo-x7k2p-worker-us-east-1a
  template:
    metadata:
      labels:
        machine.openshift.io/cluster-api-cluster: demo-x7k2p
        machine.openshift.io/cluster-api-machine-role: worker
        machine.openshift.io/cluster-api-machine-type: worker
        machine.openshift.io/cluster-api-machineset: demo-x7k2p-worker-us-east-1a
    spec:
      lifecycleHooks: {}
      metadata: {}
      providerSpec:
        value:
          apiVersion: machine.openshift.io/v1beta1
          kind: AWSMachineProviderConfig
          ami:
            id: ami-0123456789abcdef0
          blockDevices:
            - ebs:
                encrypted: true
                iops: 0
                kmsKey:
                  arn: ""
                volumeSize: 120
                volumeType: gp3
          capacityReservationId: ""
          credentialsSecret:
            name: aws-cloud-credentials
          deviceIndex: 0
          iamInstanceProfile:
            id: demo-x7k2p-worker-profile
          instanceType: m6i.xlarge
          metadataServiceOptions: {}
          placement:
            availabilityZone: us-east-1a
            region: us-east-1
          securityGroups:
            - filters:
                - name: tag:Name
                  values: [demo-x7k2p-node]
            - filters:
                - name: tag:Name
                  values: [demo-x7k2p-lb]
          subnet:
            filters:
              - name: tag:Name
                values: [demo-x7k2p-subnet-private-us-east-1a]
          tags:
            - name: kubernetes.io/cluster/demo-x7k2p
              value: owned
          userDataSecret:
            name: worker-user-data
