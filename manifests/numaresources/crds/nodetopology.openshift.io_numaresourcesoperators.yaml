---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: numaresourcesoperators.nodetopology.openshift.io
spec:
  group: nodetopology.openshift.io
  names:
    kind: NUMAResourcesOperator
    listKind: NUMAResourcesOperatorList
    plural: numaresourcesoperators
    shortNames:
    - numaresop
    singular: numaresourcesoperator
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Available")].status
      name: Available
      type: string
    - jsonPath: .status.conditions[?(@.type=="Progressing")].status
      name: Progressing
      type: string
    - jsonPath: .status.conditions[?(@.type=="Degraded")].status
      name: Degraded
      type: string
    - jsonPath: .status.conditions[?(@.type=="NodeTopologyUsable")].reason
      name: Topology
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          NUMAResourcesOperator runs a topology exporter on each node of its node groups. The exporters publish
          what each NUMA zone has free as NodeResourceTopology objects.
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
            description: spec says where exporters run and how.
            properties:
              imageSpec:
                description: |-
                  imageSpec replaces the exporter's image. It is deprecated, and refused unless the operator runs
                  with EXPORTER_IMAGE_RESTRICTION=false.
                type: string
              logLevel:
                default: Normal
                description: logLevel sets how much the exporters log.
                enum:
                - ""
                - Normal
                - Debug
                - Trace
                - TraceAll
                type: string
              nodeGroups:
                description: nodeGroups lists the pools whose nodes get an exporter.
                  Each has either machineConfigPoolSelector or poolName.
                items:
                  description: NodeGroup picks nodes, by exactly one of machineConfigPoolSelector
                    and poolName, and configures their exporters.
                  properties:
                    annotations:
                      additionalProperties:
                        type: string
                      description: annotations holds up to 8 extra settings, such
                        as config.node.openshift-kni.io/selinux-policy.
                      type: object
                    config:
                      description: config tunes the exporters of this group.
                      properties:
                        infoRefreshMode:
                          description: |-
                            infoRefreshMode says whether a timer starts scans besides the node's pod events: Events runs without one.
                            Default: Periodic.
                          enum:
                          - Periodic
                          - Events
                          - PeriodicAndEvents
                          type: string
                        infoRefreshPause:
                          description: |-
                            infoRefreshPause, when Enabled, keeps the exporters running but stops them publishing, so the topologies
                            turn stale. Default: Disabled.
                          enum:
                          - Disabled
                          - Enabled
                          type: string
                        infoRefreshPeriod:
                          description: 'infoRefreshPeriod is the time between timed
                            scans, which are only a backstop; 0 stops them. Default:
                            10s.'
                          type: string
                        podsFingerprinting:
                          description: |-
                            podsFingerprinting says which pods the published fingerprint covers. The stock scheduler needs one.
                            Default: EnabledExclusiveResources.
                          enum:
                          - Disabled
                          - Enabled
                          - EnabledExclusiveResources
                          type: string
                        tolerations:
                          description: tolerations lets the exporters run on tainted
                            nodes.
                          items:
                            description: |-
                              The pod this Toleration is attached to tolerates any taint that matches
                              the triple <key,value,effect> using the matching operator <operator>.
                            properties:
                              effect:
                                description: |-
                                  Effect indicates the taint effect to match. Empty means match all taint effects.
                                  When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                                type: string
                              key:
                                description: |-
                                  Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                  If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                                type: string
                              operator:
                                description: |-
                                  Operator represents a key's relationship to the value.
                                  Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                  Exists is equivalent to wildcard for value, so that a pod can
                                  tolerate all taints of a particular category.
                                  Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                                type: string
                              tolerationSeconds:
                                description: |-
                                  TolerationSeconds represents the period of time the toleration (which must be
                                  of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                  it is not set, which means tolerate the taint forever (do not evict). Zero and
                                  negative values will be treated as 0 (evict immediately) by the system.
                                format: int64
                                type: integer
                              value:
                                description: |-
                                  Value is the taint value the toleration matches to.
                                  If the operator is Exists, the value should be empty, otherwise just a regular string.
                                type: string
                            type: object
                          type: array
                      type: object
                    machineConfigPoolSelector:
                      description: machineConfigPoolSelector picks a MachineConfigPool
                        by its labels. Only OpenShift has those.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    poolName:
                      description: |-
                        poolName names a MachineConfigPool on OpenShift, a NodePool on HyperShift, and elsewhere a node role
                        or a value of the operator's --pool-label.
                      type: string
                  type: object
                type: array
              podExcludes:
                description: |-
                  podExcludes has the zones show as free what these pods hold. Namespace and name are glob patterns, and both
                  must match. The Nodeworks scheduler still counts such pods, as the kubelet does.
                items:
                  description: NamespacedName points at an object in a namespace.
                  properties:
                    name:
                      description: name is the name of the object.
                      type: string
                    namespace:
                      description: namespace is the namespace of the object.
                      type: string
                  type: object
                type: array
            type: object
          status:
            description: status is what the operator last saw.
            properties:
              conditions:
                description: |-
                  conditions are Available, Upgradeable, Progressing, Degraded, MachineConfigPoolPaused,
                  NodeTopologyUsable and LegacyPolicyRetained.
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
              daemonsets:
                description: daemonsets lists the exporter DaemonSets that are fully
                  rolled out.
                items:
                  description: NamespacedName points at an object in a namespace.
                  properties:
                    name:
                      description: name is the name of the object.
                      type: string
                    namespace:
                      description: namespace is the namespace of the object.
                      type: string
                  type: object
                type: array
              machineconfigpools:
                description: machineconfigpools lists the MachineConfigPools of all
                  node groups.
                items:
                  description: MachineConfigPool describes one MachineConfigPool of
                    a node group.
                  properties:
                    conditions:
                      description: conditions repeats the pool's own, if the operator
                        runs with --enable-mcp-conds-fwd.
                      items:
                        description: PoolCondition is a copy of a MachineConfigPool's
                          condition.
                        properties:
                          lastTransitionTime:
                            description: lastTransitionTime is when the status last
                              changed.
                            format: date-time
                            nullable: true
                            type: string
                          message:
                            description: message is the cause, for people.
                            type: string
                          reason:
                            description: reason is the cause, for programs.
                            type: string
                          status:
                            description: status is True, False or Unknown.
                            type: string
                          type:
                            description: type names the condition.
                            type: string
                        type: object
                      type: array
                    config:
                      description: config is the configuration of the pool's exporters,
                        defaults included.
                      properties:
                        infoRefreshMode:
                          description: |-
                            infoRefreshMode says whether a timer starts scans besides the node's pod events: Events runs without one.
                            Default: Periodic.
                          enum:
                          - Periodic
                          - Events
                          - PeriodicAndEvents
                          type: string
                        infoRefreshPause:
                          description: |-
                            infoRefreshPause, when Enabled, keeps the exporters running but stops them publishing, so the topologies
                            turn stale. Default: Disabled.
                          enum:
                          - Disabled
                          - Enabled
                          type: string
                        infoRefreshPeriod:
                          description: 'infoRefreshPeriod is the time between timed
                            scans, which are only a backstop; 0 stops them. Default:
                            10s.'
                          type: string
                        podsFingerprinting:
                          description: |-
                            podsFingerprinting says which pods the published fingerprint covers. The stock scheduler needs one.
                            Default: EnabledExclusiveResources.
                          enum:
                          - Disabled
                          - Enabled
                          - EnabledExclusiveResources
                          type: string
                        tolerations:
                          description: tolerations lets the exporters run on tainted
                            nodes.
                          items:
                            description: |-
                              The pod this Toleration is attached to tolerates any taint that matches
                              the triple <key,value,effect> using the matching operator <operator>.
                            properties:
                              effect:
                                description: |-
                                  Effect indicates the taint effect to match. Empty means match all taint effects.
                                  When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                                type: string
                              key:
                                description: |-
                                  Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                  If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                                type: string
                              operator:
                                description: |-
                                  Operator represents a key's relationship to the value.
                                  Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                  Exists is equivalent to wildcard for value, so that a pod can
                                  tolerate all taints of a particular category.
                                  Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                                type: string
                              tolerationSeconds:
                                description: |-
                                  TolerationSeconds represents the period of time the toleration (which must be
                                  of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                  it is not set, which means tolerate the taint forever (do not evict). Zero and
                                  negative values will be treated as 0 (evict immediately) by the system.
                                format: int64
                                type: integer
                              value:
                                description: |-
                                  Value is the taint value the toleration matches to.
                                  If the operator is Exists, the value should be empty, otherwise just a regular string.
                                type: string
                            type: object
                          type: array
                      type: object
                    name:
                      description: name is the name of the pool.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              nodeGroups:
                description: nodeGroups has an entry for each pool whose DaemonSet
                  is fully rolled out.
                items:
                  description: NodeGroupStatus describes the exporters of one pool.
                  properties:
                    config:
                      description: config is the configuration in force, defaults
                        included.
                      properties:
                        infoRefreshMode:
                          description: |-
                            infoRefreshMode says whether a timer starts scans besides the node's pod events: Events runs without one.
                            Default: Periodic.
                          enum:
                          - Periodic
                          - Events
                          - PeriodicAndEvents
                          type: string
                        infoRefreshPause:
                          description: |-
                            infoRefreshPause, when Enabled, keeps the exporters running but stops them publishing, so the topologies
                            turn stale. Default: Disabled.
                          enum:
                          - Disabled
                          - Enabled
                          type: string
                        infoRefreshPeriod:
                          description: 'infoRefreshPeriod is the time between timed
                            scans, which are only a backstop; 0 stops them. Default:
                            10s.'
                          type: string
                        podsFingerprinting:
                          description: |-
                            podsFingerprinting says which pods the published fingerprint covers. The stock scheduler needs one.
                            Default: EnabledExclusiveResources.
                          enum:
                          - Disabled
                          - Enabled
                          - EnabledExclusiveResources
                          type: string
                        tolerations:
                          description: tolerations lets the exporters run on tainted
                            nodes.
                          items:
                            description: |-
                              The pod this Toleration is attached to tolerates any taint that matches
                              the triple <key,value,effect> using the matching operator <operator>.
                            properties:
                              effect:
                                description: |-
                                  Effect indicates the taint effect to match. Empty means match all taint effects.
                                  When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                                type: string
                              key:
                                description: |-
                                  Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                  If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                                type: string
                              operator:
                                description: |-
                                  Operator represents a key's relationship to the value.
                                  Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                  Exists is equivalent to wildcard for value, so that a pod can
                                  tolerate all taints of a particular category.
                                  Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                                type: string
                              tolerationSeconds:
                                description: |-
                                  TolerationSeconds represents the period of time the toleration (which must be
                                  of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                  it is not set, which means tolerate the taint forever (do not evict). Zero and
                                  negative values will be treated as 0 (evict immediately) by the system.
                                format: int64
                                type: integer
                              value:
                                description: |-
                                  Value is the taint value the toleration matches to.
                                  If the operator is Exists, the value should be empty, otherwise just a regular string.
                                type: string
                            type: object
                          type: array
                      type: object
                    daemonsets:
                      description: daemonsets is the pool's one DaemonSet.
                      properties:
                        name:
                          description: name is the name of the object.
                          type: string
                        namespace:
                          description: namespace is the namespace of the object.
                          type: string
                      type: object
                    selector:
                      description: selector is the name of the pool.
                      type: string
                  required:
                  - config
                  - daemonsets
                  - selector
                  type: object
                type: array
              relatedObjects:
                description: relatedObjects names the exporters' namespace and what
                  else to gather for diagnosis.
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
            type: object
        type: object
        x-kubernetes-validations:
        - message: 'a cluster has one NUMAResourcesOperator: name it numaresourcesoperator'
          rule: self.metadata.name == 'numaresourcesoperator' || has(self.status)
    served: true
    storage: true
    subresources:
      status: {}
  - deprecated: true
    deprecationWarning: use nodetopology.openshift.io/v1; disablePodsFingerprinting
      is not stored, so set config.podsFingerprinting
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: NUMAResourcesOperator runs a topology exporter on each node of
          its node groups. Use v1, which describes the fields.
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
            description: NUMAResourcesOperatorSpec says where exporters run and how.
            properties:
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
              nodeGroups:
                items:
                  description: NodeGroup picks nodes and configures their exporters.
                  properties:
                    config:
                      description: NodeGroupConfig tunes the exporters of a node group.
                      properties:
                        infoRefreshMode:
                          description: InfoRefreshMode says whether a timer starts
                            scans too. The node's pod events always do.
                          enum:
                          - Periodic
                          - Events
                          - PeriodicAndEvents
                          type: string
                        infoRefreshPeriod:
                          description: |-
                            Duration is a length of time such as 10s or 1m30s. It stays text until it is used, because the schema
                            takes any string, and one typing error must not make the whole object unreadable.
                          type: string
                        podsFingerprinting:
                          description: PodsFingerprintingMode says which pods the
                            published fingerprint covers.
                          enum:
                          - Disabled
                          - Enabled
                          - EnabledExclusiveResources
                          type: string
                      type: object
                    disablePodsFingerprinting:
                      description: disablePodsFingerprinting is accepted but not stored.
                        Set config.podsFingerprinting.
                      type: boolean
                    machineConfigPoolSelector:
                      description: |-
                        A label selector is a label query over a set of resources. The result of matchLabels and
                        matchExpressions are ANDed. An empty label selector matches all objects. A null
                        label selector matches no objects.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                  type: object
                type: array
              podExcludes:
                items:
                  description: NamespacedName points at an object in a namespace.
                  properties:
                    name:
                      description: name is the name of the object.
                      type: string
                    namespace:
                      description: namespace is the namespace of the object.
                      type: string
                  type: object
                type: array
            type: object
          status:
            description: NUMAResourcesOperatorStatus is what the operator last saw.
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
              daemonsets:
                items:
                  description: NamespacedName points at an object in a namespace.
                  properties:
                    name:
                      description: name is the name of the object.
                      type: string
                    namespace:
                      description: namespace is the namespace of the object.
                      type: string
                  type: object
                type: array
              machineconfigpools:
                items:
                  description: MachineConfigPool describes one MachineConfigPool of
                    a node group.
                  properties:
                    conditions:
                      items:
                        description: PoolCondition is a copy of a MachineConfigPool's
                          condition.
                        properties:
                          lastTransitionTime:
                            description: lastTransitionTime is when the status last
                              changed.
                            format: date-time
                            nullable: true
                            type: string
                          message:
                            description: message is the cause, for people.
                            type: string
                          reason:
                            description: reason is the cause, for programs.
                            type: string
                          status:
                            description: status is True, False or Unknown.
                            type: string
                          type:
                            description: type names the condition.
                            type: string
                        type: object
                      type: array
                    config:
                      description: NodeGroupConfig tunes the exporters of a node group.
                      properties:
                        infoRefreshMode:
                          description: InfoRefreshMode says whether a timer starts
                            scans too. The node's pod events always do.
                          enum:
                          - Periodic
                          - Events
                          - PeriodicAndEvents
                          type: string
                        infoRefreshPeriod:
                          description: |-
                            Duration is a length of time such as 10s or 1m30s. It stays text until it is used, because the schema
                            takes any string, and one typing error must not make the whole object unreadable.
                          type: string
                        podsFingerprinting:
                          description: PodsFingerprintingMode says which pods the
                            published fingerprint covers.
                          enum:
                          - Disabled
                          - Enabled
                          - EnabledExclusiveResources
                          type: string
                      type: object
                    name:
                      type: string
                  required:
                  - name
                  type: object
                type: array
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
