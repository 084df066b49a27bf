# For any of the operators: first apply its namespace.yaml, which has the pod security labels that it needs.
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata:
  name: nodeworks
  namespace: nodeworks-machineset
spec: {}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata:
  name: nodeworks-machineset
  namespace: nodeworks-machineset
spec:
  name: nodeworks-machineset
  channel: stable
  source: nodeworks
  sourceNamespace: openshift-marketplace
  config:
    env:
      # Any flag can be set as NODEWORKS_<FLAG>.
      - {name: NODEWORKS_V, value: "0"}
