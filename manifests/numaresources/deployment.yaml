apiVersion: apps/v1
kind: Deployment
metadata:
  name: numaresources-operator
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: numaresources-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: numaresources-operator
      annotations:
        openshift.io/required-scc: restricted-v2
        target.workload.openshift.io/management: '{"effect": "PreferredDuringScheduling"}'
    spec:
      serviceAccountName: numaresources-operator
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
        - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          # The exporters and the scheduler run this image too, with this pull policy.
          image: localhost/nodeworks/numaresources
          imagePullPolicy: IfNotPresent
          command: [/bin/numaresources-operator]
          args:
            - --metrics-bind-address=:8443
            - --metrics-secure
            - --metrics-cert-dir=/etc/nodeworks/metrics
            - --service-monitor=numaresources-operator-metrics
          env:
            - name: PODNAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          ports:
            - {name: metrics, containerPort: 8443}
            - {name: health, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: metrics-certificate, mountPath: /etc/nodeworks/metrics, readOnly: true}
      volumes:
        - name: metrics-certificate
          secret: {secretName: numaresources-operator-metrics, optional: true}
