# For karpenter-operator render --releases: the facts of each release image, so that no registry is needed.
mirror.example/ocp/release:4.21.3:
  version: 4.21.3
  components:
    aws-karpenter-provider-aws: mirror.example/release/aws-karpenter-provider-aws:4.21.3
    haproxy-router: mirror.example/release/haproxy-router:4.21.3
  amis:
    us-west-2: {amd64: ami-8604213, arm64: ami-a6404213}
