// Package workload reads Deployments: their containers, their rollouts, and the settings that they give our programs.
package workload

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
)

// Replicas returns how many pods a Deployment asks for.
func Replicas(deployment *appsv1.Deployment) int32 { return ptr.Deref(deployment.Spec.Replicas, 1) }

// Updated reports whether a Deployment has as many pods as it asks for, and all of its present spec. They need not be ready.
func Updated(deployment *appsv1.Deployment) bool {
	wanted, status := Replicas(deployment), deployment.Status
	return status.ObservedGeneration >= deployment.Generation && status.Replicas == wanted && status.UpdatedReplicas == wanted
}

// Our manifests and bundles give each operator's Deployment this label.
const (
	PartOfLabel = "app.kubernetes.io/part-of"
	Project     = "nodeworks"
)

// IsFromOurManifests tells an operator that a user installed from one that HyperShift runs.
func IsFromOurManifests(deployment *appsv1.Deployment) bool {
	return deployment.Labels[PartOfLabel] == Project
}
