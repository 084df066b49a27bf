---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: numaresourcesschedulers.nodetopology.openshift.io
spec:
  group: nodetopology.openshift.io
  names:
    kind: NUMAResourcesScheduler
    listKind: NUMAResourcesSchedulerList
    plural: numaresourcesschedulers
    shortNames:
    - numaressched
    singular: numaresourcesscheduler
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.schedulerName
      name: Scheduler
      type: string
    - jsonPath: .status.conditions[?(@.type=="Available")].status
      name: Available
      type: string
    - jsonPath: .status.conditions[?(@.type=="Degraded")].status
      name: Degraded
      type: string
    - jsonPath: .status.conditions[?(@.type=="NodeworksScheduler")].status
      name: Nodeworks
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          NUMAResourcesScheduler runs a second scheduler, which sends a pod only to nodes whose kubelet can
          align it to NUMA zones.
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
            description: spec configures the scheduler.
            properties:
              cacheResyncDebug:
                description: |-
                  cacheResyncDebug, when DumpJSONFile, gives the stock scheduler /run/pfpstatus for fingerprint dumps.
                  Default: DumpJSONFile.
                enum:
                - Disabled
                - DumpJSONFile
                type: string
              cacheResyncDetection:
                description: |-
                  cacheResyncDetection says which pods of other schedulers the stock scheduler reacts to: those with exclusive
                  resources (Relaxed) or all (Aggressive). The Nodeworks scheduler ignores it. Default: Relaxed.
                enum:
                - Relaxed
                - Aggressive
                type: string
              cacheResyncPeriod:
                description: |-
                  cacheResyncPeriod is how long a stock exporter may take to show a change, rounded to seconds.
                  0 turns off the stock scheduler's cache, and means 5s to the Nodeworks scheduler. Default: 5s.
                type: string
              imageSpec:
                description: |-
                  imageSpec is the scheduler's image. Leave it out to run the scheduler that ships with the operator.
                  The stock scheduler runs on the same configuration.
                type: string
              logLevel:
                default: Normal
                description: logLevel sets how much the scheduler logs.
                enum:
                - ""
                - Normal
                - Debug
                - Trace
                - TraceAll
                type: string
              preemptionMode:
                description: 'preemptionMode, when Enabled, lets a pod evict pods
                  of lower priority whose zones it then fits. Default: Disabled.'
                enum:
                - Disabled
                - Enabled
                type: string
              replicas:
                description: |-
                  replicas is the number of scheduler pods, of which one leads: from 0 to the number of control-plane nodes.
                  On HyperShift the workers count in their place, and on a managed cluster all nodes set the limit.
                  Default: 3 with three control-plane nodes, else 1.
                format: int32
                type: integer
              schedulerInformer:
                description: |-
                  schedulerInformer says whether the stock scheduler watches pods for itself. The Nodeworks scheduler ignores it.
                  Default: Shared from OpenShift 4.20 on, else Dedicated.
                enum:
                - Shared
                - Dedicated
                type: string
              schedulerName:
                description: 'schedulerName is what pods put in spec.schedulerName:
                  anything but default-scheduler. Default: topo-aware-scheduler.'
                type: string
              scoringStrategy:
                description: scoringStrategy ranks the nodes that can take a pod.
                properties:
                  resources:
                    description: 'resources gives some resources more say in the score.
                      Default: all have the same.'
                    items:
                      description: ResourceWeight is the say that one resource has
                        in a score.
                      properties:
                        name:
                          description: name is a resource, such as cpu.
                          type: string
                        weight:
                          description: weight below 1 counts as 1.
                          format: int64
                          type: integer
                      required:
                      - name
                      type: object
                    type: array
                  type:
                    description: |-
                      type packs zones (MostAllocated), spreads over them (LeastAllocated) or uses their resources evenly
                      (BalancedAllocation). Default: LeastAllocated.
                    enum:
                    - MostAllocated
                    - BalancedAllocation
                    - LeastAllocated
                    type: string
                type: object
            type: object
          status:
            description: status is what the operator last saw.
            properties:
              cacheResyncPeriod:
                description: cacheResyncPeriod is the period in force, after rounding.
                type: string
              conditions:
                description: conditions are Available, Upgradeable, Progressing, Degraded,
                  DedicatedInformerActive and NodeworksScheduler.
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
                type: array
              deployment:
                description: deployment runs the scheduler.
                properties:
                  name:
                    description: name is the name of the object.
                    type: string
                  namespace:
                    description: namespace is the namespace of the object.
                    type: string
                type: object
              relatedObjects:
                description: relatedObjects names the scheduler's namespace and Deployment.
                items:
                  description: RelatedObject points at one object, or at all of a
                    resource, for tools that gather diagnostics.
                  properties:
                    group:
                      description: group is the API group; empty for the core group.
                      type: string
                    name:
                      description: name is empty when every object of the resource
                        is meant.
                      type: string
                    namespace:
                      description: namespace is set for a namespaced object.
                      type: string
                    resource:
                      description: resource is the plural, lower-case name of the
                        kind.
                      type: string
                  required:
                  - group
                  - name
                  - resource
                  type: object
                type: array
              schedulerName:
                description: schedulerName is the name in force.
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - message: 'a cluster has one NUMAResourcesScheduler: name it numaresourcesscheduler'
          rule: self.metadata.name == 'numaresourcesscheduler' || has(self.status)
    served: true
    storage: true
    subresources:
      status: {}
  - deprecated: true
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: NUMAResourcesScheduler runs a NUMA-aware scheduler. Use v1, which
          describes the fields.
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
            description: NUMAResourcesSchedulerSpec configures the scheduler.
            properties:
              cacheResyncPeriod:
                description: |-
                  Duration is a length of time such as 10s or 1m30s. It stays text until it is used, because the schema
                  takes any string, and one typing error must not make the whole object unreadable.
                type: string
              imageSpec:
                type: string
              logLevel:
                default: Normal
                description: LogLevel says how much a program logs.
                enum:
                - ""
                - Normal
                - Debug
                - Trace
                - TraceAll
                type: string
              schedulerName:
                type: string
            type: object
          status:
            description: NUMAResourcesSchedulerStatus is what the operator last saw.
            properties:
              conditions:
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
                type: array
              deployment:
                description: NamespacedName points at an object in a namespace.
                properties:
                  name:
                    description: name is the name of the object.
                    type: string
                  namespace:
                    description: namespace is the namespace of the object.
                    type: string
                type: object
              schedulerName:
                type: string
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
