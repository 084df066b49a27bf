apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata:
  name: nodeworks
  namespace: openshift-marketplace # olm, on plain Kubernetes
spec:
  displayName: Nodeworks
  sourceType: grpc
  image: localhost/nodeworks/catalog:0.0.0-devel
  grpcPodConfig:
    securityContextConfig: restricted
