apiVersion: apps/v1
kind: Deployment
metadata:
  name: karpenter-operator
spec:
  # No node can join while it is away, so a second one stands by.
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: karpenter-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: karpenter-operator
      annotations:
        openshift.io/required-scc: restricted-v2
    spec:
      serviceAccountName: karpenter-operator
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: karpenter-operator
      containers:
        - name: karpenter-operator
          image: localhost/nodeworks/karpenter
          command: [/usr/bin/karpenter-operator]
          args:
            - --metrics-secure
            - --metrics-cert-dir=/etc/nodeworks/metrics
            - --service-monitor=karpenter-operator-metrics
          env:
            - name: MY_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: MY_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 20
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 100Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: metrics-certificate, mountPath: /etc/nodeworks/metrics, readOnly: true}
      volumes:
        # OpenShift's service CA fills it; elsewhere the certificate is self-signed.
        - name: metrics-certificate
          secret: {secretName: karpenter-operator-metrics, optional: true}
