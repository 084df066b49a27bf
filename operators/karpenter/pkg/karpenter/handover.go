package karpenter

// GuestKubeconfigSecret lies beside a HostedControlPlane. It holds the identity that the admission policy lets write
// EC2NodeClasses. A cluster that is handed over is not served without it.
const GuestKubeconfigSecret = "hcco-kubeconfig"
