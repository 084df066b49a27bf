---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app: karpenter
  name: karpenter
  namespace: clusters-demo
  ownerReferences:
  - apiVersion: hypershift.openshift.io/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: HostedControlPlane
    name: demo
    uid: ""
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app: karpenter
  name: karpenter
  namespace: clusters-demo
  ownerReferences:
  - apiVersion: hypershift.openshift.io/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: HostedControlPlane
    name: demo
    uid: ""
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - watch
  - create
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - karpenter-leader-election
  resources:
  - leases
  verbs:
  - patch
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app: karpenter
  name: karpenter
  namespace: clusters-demo
  ownerReferences:
  - apiVersion: hypershift.openshift.io/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: HostedControlPlane
    name: demo
    uid: ""
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: karpenter
subjects:
- kind: ServiceAccount
  name: karpenter
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app: karpenter
  name: karpenter
  namespace: clusters-demo
  ownerReferences:
  - apiVersion: hypershift.openshift.io/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: HostedControlPlane
    name: demo
    uid: ""
spec:
  replicas: 1
  revisionHistoryLimit: 2
  selector:
    matchLabels:
      app: karpenter
  strategy: {}
  template:
    metadata:
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: serviceaccount-token
        hypershift.openshift.io/release-image: mirror.example/ocp/release:4.21.3
        karpenter.nodeworks.io/inputs: bfe6b0f7b5b6daf0
      labels:
        app: karpenter
        hypershift.openshift.io/control-plane-component: karpenter
        hypershift.openshift.io/hosted-control-plane: clusters-demo
        hypershift.openshift.io/need-management-kas-access: "true"
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - preference:
              matchExpressions:
              - key: hypershift.openshift.io/control-plane
                operator: In
                values:
                - "true"
            weight: 50
          - preference:
              matchExpressions:
              - key: hypershift.openshift.io/cluster
                operator: In
                values:
                - clusters-demo
            weight: 100
        podAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  hypershift.openshift.io/hosted-control-plane: clusters-demo
              topologyKey: kubernetes.io/hostname
            weight: 100
      containers:
      - env:
        - name: KUBECONFIG
          value: /mnt/kubeconfig/target-kubeconfig
        - name: SYSTEM_NAMESPACE
          value: clusters-demo
        - name: CLUSTER_NAME
          value: demo
        - name: CLUSTER_ENDPOINT
          value: https://unused.invalid
        - name: AWS_REGION
          value: us-west-2
        - name: AWS_SHARED_CREDENTIALS_FILE
          value: /etc/provider/credentials
        - name: AWS_SDK_LOAD_CONFIG
          value: "true"
        - name: DISABLE_WEBHOOK
          value: "true"
        - name: DISABLE_LEADER_ELECTION
          value: "true"
        - name: FEATURE_GATES
          value: Drift=true
        - name: HEALTH_PROBE_PORT
          value: "8081"
        image: mirror.example/release/aws-karpenter-provider-aws:4.21.3
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 5
          httpGet:
            path: /healthz
            port: http
          initialDelaySeconds: 60
          periodSeconds: 60
          timeoutSeconds: 5
        name: karpenter
        ports:
        - containerPort: 8080
          name: metrics
          protocol: TCP
        - containerPort: 8081
          name: http
          protocol: TCP
        readinessProbe:
          httpGet:
            path: /readyz
            port: http
          periodSeconds: 10
          timeoutSeconds: 5
        resources:
          requests:
            cpu: 10m
            memory: 60Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          seccompProfile:
            type: RuntimeDefault
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /mnt/kubeconfig
          name: target-kubeconfig
        - mountPath: /etc/provider
          name: provider-creds
        - mountPath: /var/run/secrets/openshift/serviceaccount
          name: serviceaccount-token
      initContainers:
      - args:
        - --kubeconfig=/mnt/kubeconfig/target-kubeconfig
        - --required-api=karpenter.sh,v1,NodeClaim
        - --required-api=karpenter.sh,v1,NodePool
        - --required-api=karpenter.k8s.aws,v1,EC2NodeClass
        command:
        - /usr/bin/control-plane-operator
        - availability-prober
        - --target
        - https://kube-apiserver:6443/readyz
        image: mirror.example/control-plane-operator
        imagePullPolicy: IfNotPresent
        name: availability-prober
        resources: {}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          seccompProfile:
            type: RuntimeDefault
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /mnt/kubeconfig
          name: target-kubeconfig
      - args:
        - --service-account-namespace=kube-system
        - --service-account-name=karpenter
        - --token-file=/var/run/secrets/openshift/serviceaccount/token
        - --kubeconfig=/mnt/kubeconfig/target-kubeconfig
        command:
        - /usr/bin/control-plane-operator
        - token-minter
        image: mirror.example/control-plane-operator
        imagePullPolicy: IfNotPresent
        name: token-minter
        resources:
          requests:
            cpu: 10m
            memory: 30Mi
        restartPolicy: Always
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          seccompProfile:
            type: RuntimeDefault
        startupProbe:
          exec:
            command:
            - cat
            - /var/run/secrets/openshift/serviceaccount/token
          failureThreshold: 50
          periodSeconds: 2
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /mnt/kubeconfig
          name: target-kubeconfig
        - mountPath: /var/run/secrets/openshift/serviceaccount
          name: serviceaccount-token
      priorityClassName: hypershift-control-plane
      serviceAccountName: karpenter
      terminationGracePeriodSeconds: 10
      tolerations:
      - effect: NoSchedule
        key: hypershift.openshift.io/control-plane
        operator: Equal
        value: "true"
      - effect: NoSchedule
        key: hypershift.openshift.io/cluster
        operator: Equal
        value: clusters-demo
      volumes:
      - name: target-kubeconfig
        secret:
          defaultMode: 416
          items:
          - key: value
            path: target-kubeconfig
          secretName: demo-kubeconfig
      - emptyDir: {}
        name: serviceaccount-token
      - name: provider-creds
        secret:
          secretName: karpenter-credentials
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  labels:
    app: karpenter
  name: karpenter
  namespace: clusters-demo
  ownerReferences:
  - apiVersion: hypershift.openshift.io/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: HostedControlPlane
    name: demo
    uid: ""
spec:
  podMetricsEndpoints:
  - interval: 30s
    metricRelabelings:
    - action: replace
      replacement: 6f1d3c1e-8a54-4c0b-9d3e-2b7a5f0c9e11
      targetLabel: _id
    path: /metrics
    port: metrics
    relabelings:
    - action: replace
      replacement: 6f1d3c1e-8a54-4c0b-9d3e-2b7a5f0c9e11
      targetLabel: _id
    scheme: http
  selector:
    matchLabels:
      app: karpenter
---
apiVersion: hypershift.openshift.io/v1beta1
kind: ControlPlaneComponent
metadata:
  labels:
    app: karpenter
  name: karpenter
  namespace: clusters-demo
  ownerReferences:
  - apiVersion: hypershift.openshift.io/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: HostedControlPlane
    name: demo
    uid: ""
spec: {}
---
apiVersion: v1
data:
  config: |-
    apiVersion: machineconfiguration.openshift.io/v1
    kind: KubeletConfig
    metadata:
      name: set-karpenter-taint
    spec:
      kubeletConfig:
        registerWithTaints:
        - effect: NoExecute
          key: karpenter.sh/unregistered
          value: "true"
kind: ConfigMap
metadata:
  name: set-karpenter-taint
  namespace: clusters-demo
  ownerReferences:
  - apiVersion: hypershift.openshift.io/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: HostedControlPlane
    name: demo
    uid: ""
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: karpenter.ec2nodeclass.hypershift.io
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: request.userInfo.username != 'system:hosted-cluster-config'
    name: not-the-operator
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - apiGroups:
      - karpenter.k8s.aws
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      - DELETE
      resources:
      - ec2nodeclasses
      scope: '*'
  validations:
  - expression: request.operation == 'UPDATE' && object.spec == oldObject.spec
    message: the Karpenter operator writes EC2NodeClasses; create, edit or delete
      the OpenshiftEC2NodeClass of this name instead
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: karpenter-binding.ec2nodeclass.hypershift.io
spec:
  policyName: karpenter.ec2nodeclass.hypershift.io
  validationActions:
  - Deny
---
apiVersion: karpenter.hypershift.openshift.io/v1
kind: OpenshiftEC2NodeClass
metadata:
  name: default
spec:
  securityGroupSelectorTerms:
  - tags:
      karpenter.sh/discovery: demo
  subnetSelectorTerms:
  - tags:
      kubernetes.io/cluster/demo: '*'
      kubernetes.io/role/internal-elb: "1"
---
apiVersion: v1
data:
  additional-trust-bundle-hash: ODExYzlkYzU=
  config: SDRzSUFBQUFBQUFBLzh4WFMzUHlPTmJlNTFlbzNzMjMrYmpZRG5UQlZCWkFnakVCcDNHQ2IxTzlrR1JoQzJUTFpja0dNelAvZmNvMkZ5ZVRucmVyTjlNN09KZm5QT2VpSXhtbTFDYVpvRHdaZ3hqaWlDWUU4MlJId3p5RGt2S2t5MU9TaUlqdVpKZnlYcUU4SEdnU2pNRnJqZ2dqY2xhYlBzUkV3Z0JLT0g0QUlJRXhHUU5CWk9jQXM1UWtrbVFkQ1draUgwUktjR1Z4YVB0V0FnQXlFbEloU2VaUUdYMVV4cUtSZHdEWjdRaVdZMkR5bHhQQnVTUzFISUFES2NmZ0ZxRXJvbDZlWEZGSWNERXFJTXZKR1B5UVdVNStQSUJyZ2sza1h6bG43NFFSTEhuV1JJdWh4TkVLSXNJdTRjRWZLRW1NZVFmbGxNa09UY2JneDQrSGgwNm44L0FueTdwdUUveFVWdGFpOVhQQWpETXlCa2VlSFVoMjY0bmE3OENVQ3BJVkpPdEVNTTM0cWJ3MUJiZTZRY09FVnBqWElyUjFUYmRTQmpHNUN3QW9TRVozRk5kVXh1QWYvN3FvNmhpdC80TGdQS095dkx0S0pscDZTV1BDYzlrV0ZkY3lhbDIxMjYrRktSVGlHTnhzaE9RWkRHOTBkcFNSVy84NkZYbEpiZ04xb2NIekRKTXhxSXNyeVVuMlVnWnA4amNFQlJrKy9yL25UbE03dGt1c3NnTHRlUmpzWDE2aHluTC9tWWRiZlhTWXhRb0w5UG5CYzYzb0xlU2hvWjhpTDdZRlB2TlhZellKRFYwODRsS0o4R0l5TkhTcGVQRldWcGhZdGNzZ3RzdVZPeTJSRmcxbWRCS2llQzc5RHg1Q3phYit1eEpobloxOWQ2bjZyaUh4WWxtUXhlSFZtRTF6ejFFWTFxYVJwMjV2bUZoajUwQzM1U3d4ajc2ekhsWjRuanJLQTMyZW9vcC93MGNhdWxrZ1I0bFF2S2x0R2xrVTNmRXJXVDljT2Q3OXQyYWZNUjBKcEpvUm1vMVlvSzhMcU0rUE9CNDlrZzJ2TUVMb0tKRmY4MUZTbkN3TFRBZU02SE9KOVJOYmFVdUdkRHZDNnZidTk2NlVTTFA3dm1zTXpkbGp1WDUvUERkOHBnSzZQa094ZmNiS3RFVHFrdFYxcmJsTWViQ3dqcFpxOSsreXFzWlJnYlhOMEhoKzBkYjBzVnpQSG8rci9jdnJUVCtiSGozWDRtOTBVZ1RYWHJiOUY5TUNKNVcvMXplZjEyMi9zNmRHRERuYm9mRVNiZTM1OU9OU3M5RFFXUTVkSy9XYzA0dnZuQ0ppbTZ5cXQ3OVlWenpLOWVURytlaTd5eFNwMW9mdm1BV0tyZk1iblp6Vys4bGxQZ1pSamYrMUJ6VW42M3pOYy9VKzNTTjEwUGNjbHZ2dWNvTzBaZitOVGxUemVYTytjNnJxWVAyTzdocG5mb1N1eVhEaU0zeXZhOVdUUGxMTkFqM3owSDR4TjVkZWxMNXJGb0c3M1B2dWVuakRXaXdaZG0yR3RUdS9Kb1o1REQ1NHVQNHc1YzEyTmdtUlkwdWtMUWRWM3VaQlNTL1laOTh4RlJ5elB0bWFCVW9zUmhhYmRnd0ZIZVpudStLNnJ6QW54L1ZsMW9KNEpBSkhZUi9PU0VHZmF5U1JadWZCZkJvRmVqZzBaaU1GYTBhQjlOSGVjNDZGNzFyN2xmcDExdS9ucnU1ZnpKS0tBOVJINStCbHdJSkZVT0JZREkyRlZRYk85cldwRlNzdXZJWG5tdWVQaS8vMURLNmNRZUhyVytscHl6VFFXUlc3OGxPUmVsS1FZMS80OXBzWUY2NzN2Ry9jbTNOVzdRSjNtZnV1eFhBNSttNG55RGJ2NjM1NG8vVzh4TkRCcjFpem9tQmhuOS9vOUpmZGhqLzlmRmNERUdZOFR6OUpZaDZRTVhoVSt6Y0pMMGgyektna1kxRGRxamQ1Q21VMEJqMGljYSs2MzdPRVNDSjZNVXpvamdncGFtSHIrcWt2aG00SlkzWkR5QVhKV3NILzFPYjIxVlBoeFhOUmIxWjlsQmdMcysvckl5V1lUV09rTGFYbmJrSWN6elZEUHhXZU9oZnIyVFJIbXBWNmF0MWw2YmxSVmNIY2VNYkg5ZlBrZFJhZlVxeFpETkZwaFBWNkUwdWtXc3hZV0hzOHFUZC80WmZUQk9ramV1azRoYzdnOEdVckRjMzlwcjgrOHZvVUJZdGw2cnZyc1BsdnBjaXhpOERkMUpPSVluc2Z6Q2FuOWFMYVNOTStkQlJXYlV4RE53VjA3THpXNmYzUHVzWGxaTk52ZERjL0pZYk9ZMmk2NjkveC9hUy9UbHN6cmJwOXFEZkkrK0RnTzBxeGlxTUIxcXVOR3FWK3Nza3ZKMjFZYjU3dzZYODBhVjlHcTlPOFdYcVhaMDRYNzhMdkIwMlVRcEk0dU01WW5sRDUzZU1CL0xPVjF0KzNDWlcvdFFUUFJPQ01wbFdhVHl1T0lRTXdDRElpQk9BN0lDTUNJaTRrQ1FCbWVmVSsvVDhCSnI4YW9PSGJnbkZnSXNWVFFtVDFjT3Z3aE5HRWRDWE1RaUpiVnBPZEpObnZXTFZKdnBPc29KaTBlWDZVS1huaUNSRVJieU5hSklZMHFYRmZUbFErbFVTMHROVzcrMTNDVEQ3MWNwSDFCS0pKajZhM0RDK1BRYUQ4b25iVmZyZmZWWHFhQ2dKU0FNYUJ3RHh0c3Y4V3NQTUpNZU81Skg4RWo5SGtBRVNHV3piL0FjL1RiOUdENnN2amUvQ2ZRMXhUL204ZzdRNFlpWkNRc2QrK3RKZ0UwL0lwenBta25Xb1V2M2FZSkJBeEVueVordVlKZjU5eW1uWkYwK0MvN2dlSDF1L3NhQ3IrdWdSSG8wNGo2UWdSUGZ3N0FBRC8vNEhEcWlZTER3QUE=
  hc-configuration-hash: YzBmZmVlMDA=
  os-stream: cmhlbC05
  pull-secret-hash: ODI5Yjk5N2I=
  release: bWlycm9yLmV4YW1wbGUvb2NwL3JlbGVhc2U6NC4yMS4z
  release-version: NC4yMS4z
  token: VARIES
kind: Secret
metadata:
  annotations:
    hypershift.openshift.io/cluster: clusters-demo/demo
    hypershift.openshift.io/ignition-config: "true"
    hypershift.openshift.io/last-token-generation-time: VARIES
    hypershift.openshift.io/nodePool: clusters-demo/default-karpenter
    karpenter.nodeworks.io/fingerprint: 1:2abb5b7d1899911ffb027bb99a9d64ec05519b96f55d98ab9e3a7b9738725081
    karpenter.nodeworks.io/own-hash: "true"
  labels:
    hypershift.openshift.io/managed-by-karpenter: "true"
  name: token-default-karpenter-0fb2d7da
  namespace: clusters-demo
  ownerReferences:
  - apiVersion: hypershift.openshift.io/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: HostedControlPlane
    name: demo
    uid: ""
---
apiVersion: v1
data:
  disableTemplating: ZEhKMVpRPT0=
  value: VARIES
kind: Secret
metadata:
  annotations:
    hypershift.openshift.io/nodePool: clusters-demo/default-karpenter
    karpenter.nodeworks.io/fingerprint: 1:2abb5b7d1899911ffb027bb99a9d64ec05519b96f55d98ab9e3a7b9738725081
  labels:
    hypershift.openshift.io/ami: ami-8604213
    hypershift.openshift.io/ami-arm64: ami-a6404213
    hypershift.openshift.io/managed-by-karpenter: "true"
  name: user-data-default-karpenter-0fb2d7da
  namespace: clusters-demo
  ownerReferences:
  - apiVersion: hypershift.openshift.io/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: HostedControlPlane
    name: demo
    uid: ""
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: default
  ownerReferences:
  - apiVersion: karpenter.hypershift.openshift.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: OpenshiftEC2NodeClass
    name: default
    uid: ""
spec:
  amiFamily: Custom
  amiSelectorTerms:
  - id: ami-8604213
  - id: ami-a6404213
  blockDeviceMappings:
  - deviceName: /dev/xvda
    ebs:
      encrypted: true
      volumeSize: 120Gi
      volumeType: gp3
  securityGroupSelectorTerms:
  - tags:
      karpenter.sh/discovery: demo
  subnetSelectorTerms:
  - tags:
      kubernetes.io/cluster/demo: '*'
      kubernetes.io/role/internal-elb: "1"
  userData: '{"ignition":{"config":{"merge":[{"httpHeaders":[{"name":"Authorization","value":"Bearer
    VARIES},{"name":"NodePool","value":"clusters-demo/default-karpenter"},{"name":"TargetConfigVersionHash","value":"0fb2d7da"}],"source":"https://ignition.example.com/ignition","verification":{}}],"replace":{"verification":{}}},"proxy":{},"security":{"tls":{"certificateAuthorities":[{"source":"data:text/plain;base64,YXV0aG9yaXR5","verification":{}}]}},"timeouts":{},"version":"3.2.0"},"passwd":{},"storage":{},"systemd":{}}'
---
apiVersion: v1
data:
  config: |-
    apiVersion: machineconfiguration.openshift.io/v1
    kind: KubeletConfig
    metadata:
      name: karpenter-kubelet-workers
    spec:
      kubeletConfig:
        maxPods: 120
        podPidsLimit: 4096
        registerWithTaints:
        - effect: NoExecute
          key: karpenter.sh/unregistered
          value: "true"
        systemReserved:
          cpu: 250m
          memory: 1Gi
kind: ConfigMap
metadata:
  labels:
    hypershift.openshift.io/karpenter-nodeclass-kubelet-config: "true"
  name: karpenter-kubelet-workers
  namespace: clusters-demo
  ownerReferences:
  - apiVersion: hypershift.openshift.io/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: HostedControlPlane
    name: demo
    uid: ""
---
apiVersion: v1
data:
  additional-trust-bundle-hash: ODExYzlkYzU=
  config: SDRzSUFBQUFBQUFBLzh4WFM1ZXF5aFdlOTYrb2RTYVp4QWZRZXBkbTlVRHRGckdWYzZSYlhsbDNVRldVVUZwUUxLcEFNY2wvendKUjZVNmZuS3c3eVhVaysvSFZ0eCsxMmNDVTJpUVRsQ2RqRUVNYzBZUmdudXhvbUdkUVVwNTBlVW9TRWRHZDdGTGVLNVNIQTAyQ01Yak5FV0ZFem1yVGg1aElHRUFKeHc4QUpEQW1ZM0NBV1VvU1NiTE80V0xaT2ZMc1FETHhJRktDSzd0REc2RVNBQkREMHc4ZWlERlExSDR0U0hud2d3WmlSV01xeCtDeFB4clc0b3lFVkVpU09WUkc3NUFtVWx6OE80RHNkZ1RMTVRENXk0bmdYSkphRHNDQmxDMU9YUkgxOHVTS1FvTEdxSUFzSjJQd1RXWTUrVmJMUkNra2lTMGlTRmFRWU56WTRUUWZBM1hRajV2bm1NUThLOGRBMGVrRHVDYnhFdGNQenRrYllRUkxubDFqbERoYVFVU1l1T0w5T3UweDVoMlVVeVk3TkJtRGI5OGVIanFkenNNZkxOMjZUZkJENlZpTDFxOEJNODdJR0Z6S2VxdTcydS9BbE5iNXlqb1JURE4rS204bHg2MWEwekNoRmVZdHFTM2RwY1lwZzVqY0JRQVVKS003aW1zcVkvQ1BmeldxK296V3N5QTR6NmdzNzY2U2laWmUwcGp3WExaRnhUV05XbGZ0TnEwSGhUZ0dOeHNoZVFiREc1MGRaZVJXdjA1RlhwSmJHelkwZUo1aE1nWjFjaVU1eVY3S0lFMytocUFndzhlL2V1NDB0V083eENvcjBKNkh3ZjdsRmFvczk1OTV1TlZIaDFtc3NFQ2ZIenpYaXI2SFBEVDBVK1RGdHNCbi9tck1KcUdoaTBkY0toRmVUSWFHTGhVdjNzb0tFNnQyR2NSMnVYS25KZEtpd1l4T1FoVFBwZi9PUTZqWjFIOVRJcXl6cys4dVZkODFKRjRzQzdJNHZCcXphZTQ1Q3NQYU5QTFU3UTBUYSt3YzZMYWNKZWJSZDliRENzOVRSM21nejFOVThiL3drWVp1RnNoUkloUnZhcHVMTElydStKV3NINjRjNy81ZnM4K1lqZ1JTelFqTlJpelExd1hVNTBjY2p4N0pobGNZSVhTVXlLLzVLQ2xPbGdXbUEwYjB1Y1Q2aWEyMEpVTzZIV0YxZS9kN1UwcWsyWDNmTllibTdMRmN2ejJlTDN5bUFybytRN0Y5eHNxMFJPcVMxWG10dVV4NXNMQ09sbXIzNzdJcXgxR0J0YzNRZUg3UjF2U3hYTThlajZ2OXkrdE5QNXNlUGRmaTMrbWtDSzYxYlBzdnBnVk9Lbit2Yno2djIzNW5UNDBZY3JaRDR5WGEydlBwZTVPejBOQlpEbDByOVp6VGkrK2NJbUtick1xM3YxaFhQTXIxNU1iNTZMdkxGS25XdSsrWUJZcXQ4M2M2T2EzM2s2WS9CbEdOLzdrR05TZnJmSTF6OVRiZEkzWFE5eHlXKys1eWc3UmwvenVkcU9iejVuem5WT1hCK29udWVzNzhDRjJUNGNSbitKN1hxaVo5cEpvRmV1YWgvV0p1bWxxVXZtc1dnYnZjKys1NmVNTmFMQmwyYllhMU83L0xHZVl4ZU9maCt0MlVOOXZaSkVTT0xaRzJIRlJ4bXdjbGJiRFB2bU1xT0daOXNqVUxsRmlNTERidE14UjBtSi90aXV1K3dwd2MxMDJ2QmZGSUJJN0MzcDJSZ2o3bVNDTE56b1A1TkFyMGNHak1SZ3JXakFMcG83M25IQXZmdGZZcjlYT3YzKzlkWGIrWUpSVUhxSS9Pd2N1QUJZdWd3TEVZR2d1ckRKenQ2eVZYckdoNEM4ODF6KytOLy9VT3JweEI0ZXRiNlduTE5OQlpkWGJscHlMMXBDREhidmoyTDJjMFhPOXgzN2hmN2xrMUM5eGw3cnNXdytYb3E1a2cyN3l2OCtFN3Jmc2xoZzUreFpvVkJRdjcvSjFPZjl0dCtOT3ZaelVBWWNiejlJTWs1Z0VaZzhmbWxWLzllRUd5WTBZbEdZUHFYWHlUcDFCR1k5QWpFdmVxN1NGTGlDU2lGOE9FN29pUW9oYTJYai8xaTZGYndwamRFSEpCc3RiaGYyaHkrK3FwOE9LNXFDZXJQa3FNaGRuMzlaRVN6S1l4MHBiU2N6Y2hqdWVhb1o4S1Q1Mkw5V3lhSTgxS1BiV3VzdlRjcU1wZ2Jqemo0L3A1OGpxTFR5bldMSWJvTk1KNlBZa2xVaTFtTEt3OW50U1R2L0RMYVlMMEVXMHFUcUV6T0h5YVNrTnp2K212ajd5K1JjRmltZnJ1T3J3OFd5bHk3Q0p3TjNVbm90amVCN1BKYWIyb0p0SzBEeDJGVlJQVDBFMEJIVHV2ZFhyL28yN1IzR3o2aGU3bXA4VFFlUXhOZC8wVDN3LzZhN2RkdWxXM0QvVUVlUnNjZkVjcFZuRTB3SG8xVWFQVVR6WjVjOU9HOWVRSm4vNVBuZmFwdFRxWG5hWFhyRGxkdkF1L2JyVExHbm5iSC9PRXlxK1dCL0RQVmxoLzN5WlUvdDRTUEJPQk01cFdZVDZ0T0lZTXdDRElpQkNBNzRDTUNJaTRrQ1FBbU9YVlZ2c1hBU1kvREhEaDI0SnhZQ0xGVTBKa3RiaDFlTUpvUXJvU1ppR1JMYXZKVHBMc0oxWnRrbThrS3lnbWJaN3ZaVXFlZUVKRXhOdUlGb2toVFdyY2x4T1ZUeVVSTFcyMXJiOUptTW1uWGk2eW5rQTA2ZEgwRm1HekRBTGxON1dyOXJ2OXJ0TFRWQkNRQWpBT0JPYnBKZm92QVRzZkVET2VTL0svNERHYUhJREljTXZtUCtCNStpVjZVSDNYZkEzK2E0aHJ5UDhOcEYwQkl4RVNNdmI3cHhLVFlGbyt4VG1UdEZPMTR1Y0trd1FpUm9KUFhYOVo0ZTlkVHRPdXVCVDR6L3ZCb2ZVN081cUtQeS9CMGFqNTlPMElFVDM4T3dBQS8vOWlwanJKYnc4QUFBPT0=
  hc-configuration-hash: YzBmZmVlMDA=
  os-stream: cmhlbC05
  pull-secret-hash: ODI5Yjk5N2I=
  release: bWlycm9yLmV4YW1wbGUvb2NwL3JlbGVhc2U6NC4yMS4z
  release-version: NC4yMS4z
  token: VARIES
kind: Secret
metadata:
  annotations:
    hypershift.openshift.io/cluster: clusters-demo/demo
    hypershift.openshift.io/ignition-config: "true"
    hypershift.openshift.io/last-token-generation-time: VARIES
    hypershift.openshift.io/nodePool: clusters-demo/workers-karpenter
    karpenter.nodeworks.io/fingerprint: 1:52340ca8f01dad3ba93fc02869a0f2cc1d0c6538fdab7ad319c6f5d4db6bea39
    karpenter.nodeworks.io/own-hash: "true"
  labels:
    hypershift.openshift.io/managed-by-karpenter: "true"
  name: token-workers-karpenter-31e88791
  namespace: clusters-demo
  ownerReferences:
  - apiVersion: hypershift.openshift.io/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: HostedControlPlane
    name: demo
    uid: ""
---
apiVersion: v1
data:
  disableTemplating: ZEhKMVpRPT0=
  value: VARIES
kind: Secret
metadata:
  annotations:
    hypershift.openshift.io/nodePool: clusters-demo/workers-karpenter
    karpenter.nodeworks.io/fingerprint: 1:52340ca8f01dad3ba93fc02869a0f2cc1d0c6538fdab7ad319c6f5d4db6bea39
  labels:
    hypershift.openshift.io/ami: ami-8604213
    hypershift.openshift.io/ami-arm64: ami-a6404213
    hypershift.openshift.io/managed-by-karpenter: "true"
  name: user-data-workers-karpenter-31e88791
  namespace: clusters-demo
  ownerReferences:
  - apiVersion: hypershift.openshift.io/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: HostedControlPlane
    name: demo
    uid: ""
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: workers
  ownerReferences:
  - apiVersion: karpenter.hypershift.openshift.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: OpenshiftEC2NodeClass
    name: workers
    uid: ""
spec:
  amiFamily: Custom
  amiSelectorTerms:
  - id: ami-8604213
  - id: ami-a6404213
  blockDeviceMappings:
  - deviceName: /dev/xvda
    ebs:
      encrypted: true
      volumeSize: 200Gi
      volumeType: gp3
    rootVolume: true
  kubelet:
    maxPods: 120
    systemReserved:
      cpu: 250m
      memory: 1Gi
  securityGroupSelectorTerms:
  - tags:
      karpenter.sh/discovery: demo
  subnetSelectorTerms:
  - tags:
      kubernetes.io/cluster/demo: '*'
      kubernetes.io/role/internal-elb: "1"
  tags:
    team: payments
  userData: '{"ignition":{"config":{"merge":[{"httpHeaders":[{"name":"Authorization","value":"Bearer
    VARIES},{"name":"NodePool","value":"clusters-demo/workers-karpenter"},{"name":"TargetConfigVersionHash","value":"31e88791"}],"source":"https://ignition.example.com/ignition","verification":{}}],"replace":{"verification":{}}},"proxy":{},"security":{"tls":{"certificateAuthorities":[{"source":"data:text/plain;base64,YXV0aG9yaXR5","verification":{}}]}},"timeouts":{},"version":"3.2.0"},"passwd":{},"storage":{},"systemd":{}}'
