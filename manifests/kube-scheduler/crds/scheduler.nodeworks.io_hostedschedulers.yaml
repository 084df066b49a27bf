---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: hostedschedulers.scheduler.nodeworks.io
spec:
  group: scheduler.nodeworks.io
  names:
    kind: HostedScheduler
    listKind: HostedSchedulerList
    plural: hostedschedulers
    shortNames:
    - hsched
    singular: hostedscheduler
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.mode
      name: Mode
      type: string
    - jsonPath: .status.readyReplicas
      name: Pods
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.image
      name: Image
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: HostedScheduler runs a kube-scheduler for the hosted cluster
          whose HostedControlPlane is in the same namespace.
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
            default: {}
            description: spec tunes the scheduler. It may be empty.
            properties:
              clientConnection:
                description: clientConnection limits the scheduler's requests to the
                  hosted cluster's API server. Binding a pod takes one.
                properties:
                  burst:
                    description: 'burst is the number of requests that may go at once.
                      Default: twice qps.'
                    format: int32
                    maximum: 200000
                    minimum: 1
                    type: integer
                  qps:
                    description: 'qps is the number of requests a second. Default:
                      50.'
                    format: int32
                    maximum: 100000
                    minimum: 1
                    type: integer
                type: object
              image:
                description: |-
                  image has a plain kube-scheduler on its PATH. It is given no feature gates and does not follow
                  the cluster's upgrades. Default: the image of HyperShift's own scheduler.
                maxLength: 512
                pattern: ^[A-Za-z0-9._:/@-]*$
                type: string
              logLevel:
                description: 'logLevel is the scheduler''s verbosity. Default: 2.'
                format: int32
                maximum: 10
                minimum: 0
                type: integer
              mode:
                default: Secondary
                description: |-
                  mode is Secondary to run beside HyperShift's scheduler and serve only pods that ask for one of
                  the profiles, or Takeover to serve default-scheduler too.
                enum:
                - Secondary
                - Takeover
                type: string
              profiles:
                description: |-
                  profiles are the schedulers that pods can name in spec.schedulerName. With none, Secondary serves
                  nodeworks-scheduler. Takeover serves default-scheduler whether it is listed or not.
                items:
                  description: Profile is one scheduler name and the way it scores
                    nodes.
                  properties:
                    name:
                      description: 'name is what pods put in spec.schedulerName: a
                        DNS name in lower case.'
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    preset:
                      description: |-
                        preset is the OpenShift profile to start from: LowNodeUtilization spreads pods, HighNodeUtilization packs
                        them, and NoScoring takes any node that fits. Default: the HostedControlPlane's spec.configuration.scheduler.profile.
                      enum:
                      - LowNodeUtilization
                      - HighNodeUtilization
                      - NoScoring
                      type: string
                    scoringStrategy:
                      description: scoringStrategy changes how a node's free resources
                        count.
                      properties:
                        resources:
                          description: 'resources are those that count, and how much.
                            Default: cpu and memory, equally.'
                          items:
                            description: ResourceWeight says how much one resource
                              counts in a node's score.
                            properties:
                              name:
                                description: name is the resource's, such as cpu or
                                  nvidia.com/gpu.
                                maxLength: 317
                                pattern: ^(cpu|memory|ephemeral-storage|hugepages-[0-9A-Za-z]+|[a-z0-9.-]+/[A-Za-z0-9._-]+)$
                                type: string
                              weight:
                                description: weight is relative to the other resources'.
                                format: int32
                                maximum: 100
                                minimum: 1
                                type: integer
                            required:
                            - name
                            - weight
                            type: object
                          maxItems: 32
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        shape:
                          description: shape gives the score at some levels of utilization;
                            those between are interpolated.
                          items:
                            description: ShapePoint is the score of a node at one
                              level of utilization.
                            properties:
                              score:
                                description: score is higher for nodes to be preferred.
                                format: int32
                                maximum: 10
                                minimum: 0
                                type: integer
                              utilization:
                                description: utilization is in percent.
                                format: int32
                                maximum: 100
                                minimum: 0
                                type: integer
                            required:
                            - score
                            - utilization
                            type: object
                          maxItems: 101
                          minItems: 1
                          type: array
                          x-kubernetes-list-map-keys:
                          - utilization
                          x-kubernetes-list-type: map
                        type:
                          description: 'type is the way of scoring. Default: MostAllocated
                            under HighNodeUtilization, else LeastAllocated.'
                          enum:
                          - LeastAllocated
                          - MostAllocated
                          - RequestedToCapacityRatio
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .shape
                        message: 'shape goes with type RequestedToCapacityRatio: set
                          both or neither'
                        rule: has(self.shape) == (has(self.type) && self.type == 'RequestedToCapacityRatio')
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .scoringStrategy
                    message: preset NoScoring takes no scoringStrategy
                    rule: '!has(self.scoringStrategy) || !has(self.preset) || self.preset
                      != ''NoScoring'''
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              replicas:
                description: |-
                  replicas is the number of pods; one leads. More than one needs as many zones.
                  Default: 1 or 2, by the HostedControlPlane's controllerAvailabilityPolicy.
                format: int32
                maximum: 5
                minimum: 1
                type: integer
            type: object
            x-kubernetes-validations:
            - fieldPath: .profiles
              message: only mode Takeover may serve default-scheduler; rename or remove
                that profile
              rule: self.mode == 'Takeover' || !has(self.profiles) || self.profiles.all(p,
                p.name != 'default-scheduler')
          status:
            description: status describes what was last deployed, which a refused
              spec does not change.
            properties:
              conditions:
                description: conditions are Ready, Applied, Available and HandingOver.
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
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              ignoredInputs:
                description: ignoredInputs are settings that have no effect on this
                  scheduler.
                items:
                  description: IgnoredInput is a setting that has no effect.
                  properties:
                    field:
                      description: field is the kind of object and the path in it.
                      type: string
                    reason:
                      description: reason says why.
                      type: string
                  required:
                  - field
                  - reason
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              image:
                description: image is the scheduler's image.
                type: string
              mode:
                description: mode is the mode deployed.
                enum:
                - Secondary
                - Takeover
                type: string
              observedGeneration:
                description: observedGeneration is the generation that the conditions
                  are about.
                format: int64
                type: integer
              profiles:
                description: profiles are the scheduler names served, each with the
                  preset in effect.
                items:
                  description: Profile is one scheduler name and the way it scores
                    nodes.
                  properties:
                    name:
                      description: 'name is what pods put in spec.schedulerName: a
                        DNS name in lower case.'
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    preset:
                      description: |-
                        preset is the OpenShift profile to start from: LowNodeUtilization spreads pods, HighNodeUtilization packs
                        them, and NoScoring takes any node that fits. Default: the HostedControlPlane's spec.configuration.scheduler.profile.
                      enum:
                      - LowNodeUtilization
                      - HighNodeUtilization
                      - NoScoring
                      type: string
                    scoringStrategy:
                      description: scoringStrategy changes how a node's free resources
                        count.
                      properties:
                        resources:
                          description: 'resources are those that count, and how much.
                            Default: cpu and memory, equally.'
                          items:
                            description: ResourceWeight says how much one resource
                              counts in a node's score.
                            properties:
                              name:
                                description: name is the resource's, such as cpu or
                                  nvidia.com/gpu.
                                maxLength: 317
                                pattern: ^(cpu|memory|ephemeral-storage|hugepages-[0-9A-Za-z]+|[a-z0-9.-]+/[A-Za-z0-9._-]+)$
                                type: string
                              weight:
                                description: weight is relative to the other resources'.
                                format: int32
                                maximum: 100
                                minimum: 1
                                type: integer
                            required:
                            - name
                            - weight
                            type: object
                          maxItems: 32
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        shape:
                          description: shape gives the score at some levels of utilization;
                            those between are interpolated.
                          items:
                            description: ShapePoint is the score of a node at one
                              level of utilization.
                            properties:
                              score:
                                description: score is higher for nodes to be preferred.
                                format: int32
                                maximum: 10
                                minimum: 0
                                type: integer
                              utilization:
                                description: utilization is in percent.
                                format: int32
                                maximum: 100
                                minimum: 0
                                type: integer
                            required:
                            - score
                            - utilization
                            type: object
                          maxItems: 101
                          minItems: 1
                          type: array
                          x-kubernetes-list-map-keys:
                          - utilization
                          x-kubernetes-list-type: map
                        type:
                          description: 'type is the way of scoring. Default: MostAllocated
                            under HighNodeUtilization, else LeastAllocated.'
                          enum:
                          - LeastAllocated
                          - MostAllocated
                          - RequestedToCapacityRatio
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .shape
                        message: 'shape goes with type RequestedToCapacityRatio: set
                          both or neither'
                        rule: has(self.shape) == (has(self.type) && self.type == 'RequestedToCapacityRatio')
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .scoringStrategy
                    message: preset NoScoring takes no scoringStrategy
                    rule: '!has(self.scoringStrategy) || !has(self.preset) || self.preset
                      != ''NoScoring'''
                type: array
                x-kubernetes-list-type: atomic
              readyReplicas:
                description: readyReplicas is the number of scheduler pods that lead
                  or are ready to.
                format: int32
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
