apiVersion: hypershift.openshift.io/v1beta1
kind: HostedControlPlane
metadata:
  name: demo
  uid: 0b0e2d9c-3f7a-4c55-8f0d-6a1c9e7b2d44
spec:
  releaseImage: mirror.example/release:4.23.0
  clusterID: 6f1d3c1e-8a54-4c0b-9d3e-2b7a5f0c9e11
  configuration:
    scheduler:
      policy:
        name: old-policy
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kube-scheduler
spec:
  template:
    spec:
      initContainers:
        - name: availability-prober
          image: mirror.example/release/control-plane-operator:4.23
      containers:
        - name: kube-scheduler
          image: mirror.example/release/hyperkube:4.23
          args: [--feature-gates=Example=false]
          livenessProbe:
            httpGet: {path: /livez, port: 10259}
      volumes:
        - name: serving-cert
          secret: {secretName: scheduler-server}
