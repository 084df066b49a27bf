apiVersion: apps/v1
kind: Deployment
metadata:
  name: machineset-operator
spec:
  # The second replica takes the Lease when the first lets go, before a stock controller can.
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: machineset-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: machineset-operator
      annotations:
        openshift.io/required-scc: restricted-v2
        target.workload.openshift.io/management: '{"effect": "PreferredDuringScheduling"}'
    spec:
      serviceAccountName: machineset-operator
      priorityClassName: system-cluster-critical
      # Long enough for writes under way to end before the Lease is given up.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      # It must keep running when every worker is gone, since it makes the workers.
      tolerations:
        - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
        - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchExpressions:
                  - {key: node-role.kubernetes.io/control-plane, operator: Exists}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: machineset-operator
      containers:
        - name: operator
          image: localhost/nodeworks/machineset
          command: [/usr/bin/machineset-operator]
          args:
            - --metrics-secure
            - --metrics-cert-dir=/etc/nodeworks/metrics
            - --service-monitor=machineset-operator-metrics
          ports:
            - {name: metrics, containerPort: 8082}
            - {name: health, containerPort: 9441}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 20
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 50Mi}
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
          secret: {secretName: machineset-operator-metrics, optional: true}
