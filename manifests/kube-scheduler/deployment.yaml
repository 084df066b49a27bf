apiVersion: apps/v1
kind: Deployment
metadata:
  name: kube-scheduler-operator
spec:
  # The schedulers keep running while it is away.
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: kube-scheduler-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kube-scheduler-operator
      annotations:
        openshift.io/required-scc: restricted-v2
    spec:
      serviceAccountName: kube-scheduler-operator
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: localhost/nodeworks/kube-scheduler
          command: [/usr/bin/kube-scheduler-operator]
          args:
            - --metrics-secure
            - --metrics-cert-dir=/etc/nodeworks/metrics
            - --service-monitor=kube-scheduler-operator-metrics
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
          secret: {secretName: kube-scheduler-operator-metrics, optional: true}
