// Package manual generates the API references under docs/api. Its tests hold the other pages to the code.
package manual

//go:generate -command reference crd-ref-docs --config=reference.yaml --templates-dir=. --renderer=markdown --max-depth=20 --log-level=warn
//go:generate reference --source-path=../../operators/karpenter/api/v1 --output-path=../../docs/api/karpenter.md
//go:generate reference --source-path=../../operators/kube-scheduler/api/v1alpha1 --output-path=../../docs/api/kube-scheduler.md
//go:generate reference --source-path=../../operators/numaresources/api/v1 --output-path=../../docs/api/numaresources.md
