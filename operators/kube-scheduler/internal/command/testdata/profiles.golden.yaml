---
apiVersion: v1
data:
  config.json: '{"kind":"KubeSchedulerConfiguration","apiVersion":"kubescheduler.config.k8s.io/v1","leaderElection":{"leaderElect":true,"leaseDuration":"2m17s","renewDeadline":"1m47s","retryPeriod":"26s","resourceNamespace":"openshift-kube-scheduler"},"clientConnection":{"kubeconfig":"/etc/kubernetes/kubeconfig/kubeconfig","qps":500,"burst":1000},"profiles":[{"schedulerName":"pack-gpus","plugins":{"score":{"enabled":[{"name":"NodeResourcesFit","weight":5}],"disabled":[{"name":"NodeResourcesBalancedAllocation"}]}},"pluginConfig":[{"name":"NodeResourcesFit","args":{"scoringStrategy":{"type":"MostAllocated","resources":[{"name":"cpu","weight":1},{"name":"memory","weight":1},{"name":"nvidia.com/gpu","weight":10}]}}}]},{"schedulerName":"spread"}]}'
kind: ConfigMap
metadata:
  labels:
    app: nodeworks-scheduler
    app.kubernetes.io/managed-by: kube-scheduler-operator
  name: nodeworks-scheduler
  namespace: clusters-demo
  ownerReferences:
  - apiVersion: scheduler.nodeworks.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: HostedScheduler
    name: cluster
    uid: ""
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    scheduler.nodeworks.io/spec: '{"mode":"Secondary","profiles":[{"name":"spread","preset":"LowNodeUtilization"},{"name":"pack-gpus","preset":"HighNodeUtilization","scoringStrategy":{"resources":[{"name":"nvidia.com/gpu","weight":10},{"name":"cpu","weight":1},{"name":"memory","weight":1}]}}],"clientConnection":{"qps":500}}'
  labels:
    app: nodeworks-scheduler
    app.kubernetes.io/managed-by: kube-scheduler-operator
  name: nodeworks-scheduler
  namespace: clusters-demo
  ownerReferences:
  - apiVersion: scheduler.nodeworks.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: HostedScheduler
    name: cluster
    uid: ""
spec:
  replicas: 2
  revisionHistoryLimit: 2
  selector:
    matchLabels:
      app: nodeworks-scheduler
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
    type: RollingUpdate
  template:
    metadata:
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: tmp-dir
        hypershift.openshift.io/release-image: mirror.example/release:4.23.0
        hypershift.openshift.io/scheduler-config-hash: 56c066cbd3684fc4
      labels:
        app: nodeworks-scheduler
        hypershift.openshift.io/control-plane-component: nodeworks-scheduler
        hypershift.openshift.io/hosted-control-plane: clusters-demo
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
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels:
                app: nodeworks-scheduler
                hypershift.openshift.io/control-plane-component: nodeworks-scheduler
                hypershift.openshift.io/hosted-control-plane: clusters-demo
            topologyKey: topology.kubernetes.io/zone
          - labelSelector:
              matchLabels:
                app: nodeworks-scheduler
                hypershift.openshift.io/control-plane-component: nodeworks-scheduler
                hypershift.openshift.io/hosted-control-plane: clusters-demo
            topologyKey: kubernetes.io/hostname
      automountServiceAccountToken: false
      containers:
      - args:
        - --config=/etc/kubernetes/config/config.json
        - --tls-cert-file=/etc/kubernetes/certs/tls.crt
        - --tls-private-key-file=/etc/kubernetes/certs/tls.key
        - --secure-port=10259
        - --authentication-kubeconfig=/etc/kubernetes/kubeconfig/kubeconfig
        - --authorization-kubeconfig=/etc/kubernetes/kubeconfig/kubeconfig
        - -v=2
        - --tls-min-version=VersionTLS12
        - --tls-cipher-suites=TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256,TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256
        - --feature-gates=Example=false
        command:
        - hyperkube
        - kube-scheduler
        image: mirror.example/release/hyperkube:4.23
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 5
          httpGet:
            path: /livez
            port: 10259
            scheme: HTTPS
          initialDelaySeconds: 60
          periodSeconds: 60
          successThreshold: 1
          timeoutSeconds: 5
        name: kube-scheduler
        ports:
        - containerPort: 10259
          name: client
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /readyz
            port: 10259
            scheme: HTTPS
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 5
        resources:
          requests:
            cpu: 25m
            memory: 150Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/kubernetes/config
          name: scheduler-config
        - mountPath: /etc/kubernetes/certs
          name: serving-cert
        - mountPath: /etc/kubernetes/kubeconfig
          name: kubeconfig
        - mountPath: /tmp
          name: tmp-dir
      initContainers:
      - command:
        - /usr/bin/control-plane-operator
        - availability-prober
        - --target
        - https://kube-apiserver:6443/readyz
        image: mirror.example/release/control-plane-operator:4.23
        imagePullPolicy: IfNotPresent
        name: availability-prober
        resources: {}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
      priorityClassName: hypershift-control-plane
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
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
      - configMap:
          defaultMode: 420
          name: nodeworks-scheduler
        name: scheduler-config
      - name: serving-cert
        secret:
          defaultMode: 416
          secretName: scheduler-server
      - name: kubeconfig
        secret:
          defaultMode: 416
          secretName: kube-scheduler-kubeconfig
      - emptyDir: {}
        name: tmp-dir
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    app: nodeworks-scheduler
    app.kubernetes.io/managed-by: kube-scheduler-operator
  name: nodeworks-scheduler
  namespace: clusters-demo
  ownerReferences:
  - apiVersion: scheduler.nodeworks.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: HostedScheduler
    name: cluster
    uid: ""
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: nodeworks-scheduler
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app: nodeworks-scheduler
    app.kubernetes.io/managed-by: kube-scheduler-operator
  name: nodeworks-scheduler
  namespace: clusters-demo
  ownerReferences:
  - apiVersion: scheduler.nodeworks.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: HostedScheduler
    name: cluster
    uid: ""
spec:
  ipFamilyPolicy: PreferDualStack
  ports:
  - name: client
    port: 10259
    protocol: TCP
    targetPort: client
  selector:
    app: nodeworks-scheduler
  type: ClusterIP
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  labels:
    app: nodeworks-scheduler
    app.kubernetes.io/managed-by: kube-scheduler-operator
  name: nodeworks-scheduler
  namespace: clusters-demo
  ownerReferences:
  - apiVersion: scheduler.nodeworks.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: HostedScheduler
    name: cluster
    uid: ""
spec:
  endpoints:
  - metricRelabelings:
    - action: replace
      replacement: 6f1d3c1e-8a54-4c0b-9d3e-2b7a5f0c9e11
      targetLabel: _id
    path: /metrics
    port: client
    relabelings:
    - action: replace
      replacement: 6f1d3c1e-8a54-4c0b-9d3e-2b7a5f0c9e11
      targetLabel: _id
    scheme: https
    tlsConfig:
      ca:
        configMap:
          key: ca.crt
          name: root-ca
      cert:
        secret:
          key: tls.crt
          name: metrics-client
      keySecret:
        key: tls.key
        name: metrics-client
      serverName: kube-scheduler
  - metricRelabelings:
    - action: replace
      replacement: 6f1d3c1e-8a54-4c0b-9d3e-2b7a5f0c9e11
      targetLabel: _id
    path: /metrics/resources
    port: client
    relabelings:
    - action: replace
      replacement: 6f1d3c1e-8a54-4c0b-9d3e-2b7a5f0c9e11
      targetLabel: _id
    scheme: https
    tlsConfig:
      ca:
        configMap:
          key: ca.crt
          name: root-ca
      cert:
        secret:
          key: tls.crt
          name: metrics-client
      keySecret:
        key: tls.key
        name: metrics-client
      serverName: kube-scheduler
  selector:
    matchLabels:
      app: nodeworks-scheduler
