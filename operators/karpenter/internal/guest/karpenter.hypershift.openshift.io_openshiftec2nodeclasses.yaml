---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: openshiftec2nodeclasses.karpenter.hypershift.openshift.io
spec:
  group: karpenter.hypershift.openshift.io
  names:
    kind: OpenshiftEC2NodeClass
    listKind: OpenshiftEC2NodeClassList
    plural: openshiftec2nodeclasses
    shortNames:
    - oec2nc
    - oec2ncs
    singular: openshiftec2nodeclass
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .status.conditions[?(@.type=="ConfigPublished")].reason
      name: Config
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          OpenshiftEC2NodeClass describes a kind of node. The operator keeps an EC2NodeClass of the same name,
          which NodePools refer to, and adds to it the AMIs and user data that boot RHCOS.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec is what the nodes should be like. It needs at least
              one field.
            minProperties: 1
            properties:
              blockDeviceMappings:
                description: 'blockDeviceMappings are the nodes'' volumes. Default:
                  an encrypted gp3 volume of 120 GiB at /dev/xvda.'
                items:
                  description: BlockDeviceMapping attaches one volume.
                  minProperties: 1
                  properties:
                    deviceName:
                      description: deviceName is where the volume appears, such as
                        /dev/xvda.
                      maxLength: 256
                      minLength: 1
                      type: string
                    ebs:
                      description: ebs is the volume to create.
                      minProperties: 1
                      properties:
                        deleteOnTermination:
                          description: deleteOnTermination says whether the volume
                            goes with its instance.
                          enum:
                          - Delete
                          - Retain
                          type: string
                        encrypted:
                          description: encrypted says whether the volume is encrypted.
                          enum:
                          - Encrypted
                          - Unencrypted
                          type: string
                        iops:
                          description: iops is the number of operations a second to
                            provision, for GP3, IO1 and IO2.
                          format: int64
                          type: integer
                        kmsKeyID:
                          description: kmsKeyID is the ID, alias or ARN of the key
                            to encrypt with.
                          maxLength: 2048
                          minLength: 1
                          type: string
                        snapshotID:
                          description: snapshotID is the snapshot to fill the volume
                            from.
                          maxLength: 256
                          minLength: 1
                          type: string
                        throughput:
                          description: throughput is in MiB/s, for GP3.
                          format: int64
                          type: integer
                        volumeSizeGiB:
                          description: volumeSizeGiB is the volume's size.
                          format: int64
                          maximum: 65536
                          minimum: 1
                          type: integer
                        volumeType:
                          description: volumeType is the type of EBS volume.
                          enum:
                          - Standard
                          - IO1
                          - IO2
                          - GP2
                          - SC1
                          - ST1
                          - GP3
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: a volume needs volumeSizeGiB or a snapshotID
                        rule: has(self.volumeSizeGiB) || has(self.snapshotID)
                    rootVolume:
                      description: rootVolume marks the volume that holds the kubelet's
                        files.
                      enum:
                      - RootVolume
                      - NotRootVolume
                      type: string
                  type: object
                maxItems: 50
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: only one mapping can be the RootVolume
                  rule: size(self.filter(m, has(m.rootVolume) && m.rootVolume == 'RootVolume'))
                    < 2
              capacityReservationSelectorTerms:
                description: capacityReservationSelectorTerms picks the reservations
                  that match any term.
                items:
                  description: CapacityReservationSelectorTerm picks reservations
                    by ID, or by all of its other fields.
                  minProperties: 1
                  properties:
                    id:
                      description: id names one reservation.
                      maxLength: 256
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: write it like cr-0a1b2c3d
                        rule: self.matches('^cr-[0-9a-z]+$')
                    instanceMatchCriteria:
                      description: instanceMatchCriteria matches reservations that
                        any fitting instance uses (Open), or only one that asks (Targeted).
                      enum:
                      - Open
                      - Targeted
                      type: string
                    ownerID:
                      description: ownerID is the AWS account that owns the reservation.
                      maxLength: 12
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: an AWS account ID has 12 digits
                        rule: self.matches('^[0-9]{12}$')
                    tags:
                      additionalProperties:
                        type: string
                      description: tags match the reservations that have all of them.
                        The value * matches any.
                      maxProperties: 20
                      minProperties: 1
                      type: object
                      x-kubernetes-validations:
                      - message: keys and values must not be empty
                        rule: '!self.exists(key, size(key) == 0 || size(self[key])
                          == 0)'
                  type: object
                maxItems: 30
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: each term needs an id, tags, an ownerID or instanceMatchCriteria
                  rule: self.all(t, has(t.id) || has(t.tags) || has(t.ownerID) ||
                    has(t.instanceMatchCriteria))
                - message: a term with an id takes no other field
                  rule: self.exists(t, !has(t.id) || !(has(t.tags) || has(t.ownerID)
                    || has(t.instanceMatchCriteria)))
              instanceStorePolicy:
                description: instanceStorePolicy has Karpenter count instance-store
                  disks as a node's ephemeral storage.
                enum:
                - RAID0
                type: string
              ipAddressAssociation:
                description: |-
                  ipAddressAssociation gives nodes a public address if Public, and none if SubnetDefault.
                  Default: the subnet's setting.
                enum:
                - Public
                - SubnetDefault
                type: string
              kubelet:
                description: |-
                  kubelet takes any field of the kubelet's configuration but registerWithTaints. All reach the node;
                  Karpenter plans with those listed here. A change replaces the nodes.
                properties:
                  cpuCFSQuota:
                    description: cpuCFSQuota says whether containers' CPU limits are
                      enforced.
                    type: boolean
                  evictionHard:
                    additionalProperties:
                      description: EvictionThreshold is an amount or a percentage.
                      maxLength: 64
                      type: string
                    description: evictionHard gives, by signal, the amount or percentage
                      below which pods are evicted at once.
                    maxProperties: 20
                    minProperties: 1
                    type: object
                    x-kubernetes-validations:
                    - message: the signals are memory.available, nodefs.available,
                        nodefs.inodesFree, imagefs.available, imagefs.inodesFree and
                        pid.available
                      rule: self.all(s, s in ['memory.available', 'nodefs.available',
                        'nodefs.inodesFree', 'imagefs.available', 'imagefs.inodesFree',
                        'pid.available'])
                    - message: a threshold must not be empty
                      rule: '!self.exists(s, size(self[s]) == 0)'
                  evictionMaxPodGracePeriod:
                    description: evictionMaxPodGracePeriod is the most seconds that
                      a pod gets to stop in a soft eviction.
                    format: int32
                    type: integer
                  evictionSoft:
                    additionalProperties:
                      description: EvictionThreshold is an amount or a percentage.
                      maxLength: 64
                      type: string
                    description: evictionSoft gives that below which they are evicted
                      after a grace period.
                    maxProperties: 20
                    minProperties: 1
                    type: object
                    x-kubernetes-validations:
                    - message: the signals are memory.available, nodefs.available,
                        nodefs.inodesFree, imagefs.available, imagefs.inodesFree and
                        pid.available
                      rule: self.all(s, s in ['memory.available', 'nodefs.available',
                        'nodefs.inodesFree', 'imagefs.available', 'imagefs.inodesFree',
                        'pid.available'])
                    - message: a threshold must not be empty
                      rule: '!self.exists(s, size(self[s]) == 0)'
                  evictionSoftGracePeriod:
                    additionalProperties:
                      type: string
                    description: evictionSoftGracePeriod gives that period by signal,
                      such as 1m30s.
                    maxProperties: 20
                    minProperties: 1
                    type: object
                    x-kubernetes-validations:
                    - message: the signals are memory.available, nodefs.available,
                        nodefs.inodesFree, imagefs.available, imagefs.inodesFree and
                        pid.available
                      rule: self.all(s, s in ['memory.available', 'nodefs.available',
                        'nodefs.inodesFree', 'imagefs.available', 'imagefs.inodesFree',
                        'pid.available'])
                  imageGCHighThresholdPercent:
                    description: imageGCHighThresholdPercent is the disk usage at
                      which unused images are removed.
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  imageGCLowThresholdPercent:
                    description: imageGCLowThresholdPercent is the disk usage at which
                      that stops.
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  kubeReserved:
                    additionalProperties:
                      type: string
                    description: kubeReserved is kept from pods, for the kubelet and
                      the container runtime.
                    maxProperties: 20
                    minProperties: 1
                    type: object
                    x-kubernetes-validations:
                    - message: the resources are cpu, memory, ephemeral-storage and
                        pid
                      rule: self.all(r, r in ['cpu', 'memory', 'ephemeral-storage',
                        'pid'])
                    - message: an amount must be neither empty nor negative
                      rule: '!self.exists(r, size(self[r]) == 0 || self[r].startsWith(''-''))'
                  maxPods:
                    description: maxPods is the most pods on a node.
                    format: int32
                    maximum: 2500
                    minimum: 1
                    type: integer
                  podsPerCore:
                    description: podsPerCore is the most pods for each of its CPUs.
                    format: int32
                    maximum: 2500
                    minimum: 1
                    type: integer
                  systemReserved:
                    additionalProperties:
                      type: string
                    description: systemReserved is kept from pods, for the operating
                      system.
                    maxProperties: 20
                    minProperties: 1
                    type: object
                    x-kubernetes-validations:
                    - message: the resources are cpu, memory, ephemeral-storage and
                        pid
                      rule: self.all(r, r in ['cpu', 'memory', 'ephemeral-storage',
                        'pid'])
                    - message: an amount must be neither empty nor negative
                      rule: '!self.exists(r, size(self[r]) == 0 || self[r].startsWith(''-''))'
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: imageGCLowThresholdPercent must be below imageGCHighThresholdPercent
                  rule: '!(has(self.imageGCLowThresholdPercent) && has(self.imageGCHighThresholdPercent)
                    && self.imageGCLowThresholdPercent >= self.imageGCHighThresholdPercent)'
                - message: maxPods must be at least podsPerCore
                  rule: '!(has(self.maxPods) && has(self.podsPerCore) && self.maxPods
                    < self.podsPerCore)'
                - message: each signal in evictionSoft needs an entry in evictionSoftGracePeriod
                  rule: '!has(self.evictionSoft) || self.evictionSoft.all(s, has(self.evictionSoftGracePeriod)
                    && s in self.evictionSoftGracePeriod)'
                - message: each signal in evictionSoftGracePeriod needs an entry in
                    evictionSoft
                  rule: '!has(self.evictionSoftGracePeriod) || self.evictionSoftGracePeriod.all(s,
                    has(self.evictionSoft) && s in self.evictionSoft)'
                - message: a percentage in evictionSoft must be at least that in evictionHard
                  rule: '!has(self.evictionSoft) || !has(self.evictionHard) || !self.evictionSoft.exists(s,
                    s in self.evictionHard && self.evictionSoft[s].matches(''^.+%$'')
                    && self.evictionHard[s].matches(''^.+%$'') && double(self.evictionSoft[s].substring(0,
                    size(self.evictionSoft[s]) - 1)) < double(self.evictionHard[s].substring(0,
                    size(self.evictionHard[s]) - 1)))'
                - message: an amount in evictionSoft must be at least that in evictionHard
                  rule: '!has(self.evictionSoft) || !has(self.evictionHard) || !self.evictionSoft.exists(s,
                    s in self.evictionHard && isQuantity(self.evictionSoft[s]) &&
                    isQuantity(self.evictionHard[s]) && quantity(self.evictionSoft[s]).isLessThan(quantity(self.evictionHard[s])))'
              metadataOptions:
                description: metadataOptions sets up the instance metadata service.
                minProperties: 1
                properties:
                  access:
                    description: 'access turns the service on or off. Karpenter''s
                      default: HTTPEndpoint.'
                    enum:
                    - HTTPEndpoint
                    - None
                    type: string
                  httpIPProtocol:
                    description: 'httpIPProtocol has it answer over IPv6 too, if IPv6.
                      Karpenter''s default: IPv4.'
                    enum:
                    - IPv4
                    - IPv6
                    type: string
                  httpPutResponseHopLimit:
                    description: 'httpPutResponseHopLimit is how many network hops
                      a token may travel. Karpenter''s default: 1.'
                    format: int64
                    maximum: 64
                    minimum: 1
                    type: integer
                  httpTokens:
                    description: 'httpTokens says whether callers must use IMDSv2.
                      Karpenter''s default: Required.'
                    enum:
                    - Required
                    - Optional
                    type: string
                type: object
              monitoring:
                description: monitoring is the level of CloudWatch monitoring.
                enum:
                - Detailed
                - Basic
                type: string
              securityGroupSelectorTerms:
                description: 'securityGroupSelectorTerms picks the groups that match
                  any term. Default: those tagged karpenter.sh/discovery=<infraID>.'
                items:
                  description: SecurityGroupSelectorTerm picks security groups by
                    tags, by ID or by name.
                  minProperties: 1
                  properties:
                    id:
                      description: id names one group.
                      maxLength: 256
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: write it like sg-0a1b2c3d
                        rule: self.matches('^sg-[0-9a-z]+$')
                    name:
                      description: name is the group's own name, not its Name tag.
                      maxLength: 256
                      minLength: 1
                      type: string
                    tags:
                      additionalProperties:
                        type: string
                      description: tags match the groups that have all of them. The
                        value * matches any.
                      maxProperties: 20
                      minProperties: 1
                      type: object
                      x-kubernetes-validations:
                      - message: keys and values must not be empty
                        rule: '!self.exists(key, size(key) == 0 || size(self[key])
                          == 0)'
                  type: object
                maxItems: 30
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: each term needs tags, an id or a name
                  rule: self.all(t, has(t.id) || has(t.name) || has(t.tags))
                - message: a term with an id takes no other field
                  rule: self.exists(t, !has(t.id) || !(has(t.name) || has(t.tags)))
                - message: a term with a name takes no other field
                  rule: self.exists(t, !has(t.name) || !(has(t.id) || has(t.tags)))
              subnetSelectorTerms:
                description: 'subnetSelectorTerms picks the subnets that match any
                  term. Default: the cluster''s private subnets.'
                items:
                  description: SubnetSelectorTerm picks subnets by tags or by ID.
                  minProperties: 1
                  properties:
                    id:
                      description: id names one subnet.
                      maxLength: 256
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: write it like subnet-0a1b2c3d
                        rule: self.matches('^subnet-[0-9a-z]+$')
                    tags:
                      additionalProperties:
                        type: string
                      description: tags match the subnets that have all of them. The
                        value * matches any.
                      maxProperties: 20
                      minProperties: 1
                      type: object
                      x-kubernetes-validations:
                      - message: keys and values must not be empty
                        rule: '!self.exists(key, size(key) == 0 || size(self[key])
                          == 0)'
                  type: object
                maxItems: 30
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: each term needs tags or an id
                  rule: self.all(t, has(t.id) || has(t.tags))
                - message: give a term that has either tags or an id
                  rule: self.exists(t, !has(t.id) || !has(t.tags))
              tags:
                additionalProperties:
                  type: string
                description: tags go on instances and their volumes. A tag of the
                  hosted cluster wins, unless its overridePolicy is Allow.
                minProperties: 1
                type: object
                x-kubernetes-validations:
                - message: a key must not be empty
                  rule: '!('''' in self)'
                - message: keys that start with kubernetes.io/cluster are reserved
                  rule: '!self.exists(key, key.startsWith(''kubernetes.io/cluster''))'
                - message: Karpenter sets eks:eks-cluster-name, karpenter.sh/nodepool,
                    karpenter.sh/nodeclaim and karpenter.k8s.aws/ec2nodeclass itself
                  rule: '![''eks:eks-cluster-name'', ''karpenter.sh/nodepool'', ''karpenter.sh/nodeclaim'',
                    ''karpenter.k8s.aws/ec2nodeclass''].exists(key, key in self)'
              version:
                description: |-
                  version pins the nodes to an OpenShift release, from 4.14 on: of no later minor release than the
                  control plane's, and no earlier one than the nodes'. Default: they follow the control plane.
                maxLength: 64
                minLength: 5
                type: string
                x-kubernetes-validations:
                - message: write a semantic version, such as 4.20.1
                  rule: self.matches('^(0|[1-9][0-9]*)([.](0|[1-9][0-9]*)){2}(-(0|[1-9][0-9]*|[0-9]*[A-Za-z-][0-9A-Za-z-]*)([.](0|[1-9][0-9]*|[0-9]*[A-Za-z-][0-9A-Za-z-]*))*)?([+][0-9A-Za-z-]+([.][0-9A-Za-z-]+)*)?$')
            type: object
          status:
            description: status is what the class has resolved to.
            minProperties: 1
            properties:
              capacityReservations:
                description: capacityReservations are those that Karpenter found for
                  the selector.
                items:
                  description: CapacityReservation is a reservation that the class
                    selects.
                  properties:
                    availabilityZone:
                      description: availabilityZone is where the capacity is.
                      maxLength: 64
                      minLength: 1
                      type: string
                    endTime:
                      description: endTime is when the reservation ends, if it does.
                      format: date-time
                      type: string
                    id:
                      description: id identifies the reservation.
                      maxLength: 256
                      minLength: 1
                      type: string
                    instanceMatchCriteria:
                      description: instanceMatchCriteria is Open or Targeted.
                      enum:
                      - Open
                      - Targeted
                      type: string
                    instanceType:
                      description: instanceType is the type reserved.
                      maxLength: 256
                      minLength: 1
                      type: string
                    ownerID:
                      description: ownerID is the AWS account that owns it.
                      maxLength: 12
                      minLength: 1
                      type: string
                    reservationType:
                      description: reservationType is Default or CapacityBlock.
                      enum:
                      - Default
                      - CapacityBlock
                      type: string
                    state:
                      description: state is Active or Expiring.
                      enum:
                      - Active
                      - Expiring
                      type: string
                  required:
                  - availabilityZone
                  - id
                  - instanceMatchCriteria
                  - instanceType
                  - ownerID
                  type: object
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: |-
                  conditions are Ready, ConfigPublished, VersionResolved, SupportedVersionSkew, AWSResourceTagConflict,
                  SafeToHandBack, and those of the EC2NodeClass.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              releaseImage:
                description: releaseImage is the release that new nodes boot.
                maxLength: 512
                minLength: 1
                type: string
              securityGroups:
                description: securityGroups are those that Karpenter found for the
                  selector.
                items:
                  description: SecurityGroup is a security group that the class selects.
                  properties:
                    id:
                      description: id identifies the group.
                      maxLength: 256
                      minLength: 1
                      type: string
                    name:
                      description: name is the group's own name.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - id
                  type: object
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              subnets:
                description: subnets are those that Karpenter found for the selector.
                items:
                  description: Subnet is a subnet that the class selects.
                  properties:
                    id:
                      description: id identifies the subnet.
                      maxLength: 256
                      minLength: 1
                      type: string
                    zone:
                      description: zone is the name of its availability zone.
                      maxLength: 256
                      minLength: 1
                      type: string
                    zoneID:
                      description: zoneID is that zone's ID, which is the same in
                        every account.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - id
                  - zone
                  type: object
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              version:
                description: version is that release's version.
                maxLength: 64
                minLength: 1
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
