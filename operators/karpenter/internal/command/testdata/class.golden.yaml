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
  config: sha256:fceec478dfd7b2a23e3faed1afa471f5f6059d5e04d6fd6f78630fdf693cdf60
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
  config: sha256:1dd6218d10136095bcede338fac157226807da0492b809ba4a761cbb0d08a5bd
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
