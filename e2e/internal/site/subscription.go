package site

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	olmv1 "github.com/operator-framework/api/pkg/operators/v1"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/yaml"
)

// subscription installs through OLM. Each operator has a CatalogSource of its own, so that it can be upgraded alone.
type subscription struct{ *Operator }

func (s subscription) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.Namespace(), Name: s.Namespace()}
}

func (s subscription) csv() *olm.ClusterServiceVersion {
	return &olm.ClusterServiceVersion{Namespace: s.Namespace(), Name: s.Namespace() + ".v" + s.version}
}

func (s subscription) install(ctx context.Context) error {
	namespace, err := s.suggestedNamespace()
	if err != nil {
		return err
	}
	return errors.Join(
		client.IgnoreAlreadyExists(s.site.Client.Create(ctx, namespace)),
		client.IgnoreAlreadyExists(s.site.Client.Create(ctx, &olmv1.OperatorGroup{ObjectMeta: s.meta()})),
		s.upgrade(ctx), s.configure(ctx))
}

// suggestedNamespace returns what OpenShift's console would create.
func (s subscription) suggestedNamespace() (*corev1.Namespace, error) {
	var csv olm.ClusterServiceVersion
	namespace := &corev1.Namespace{}
	text, err := os.ReadFile(filepath.Join(s.site.releaseDir(s.version), s.Name, "bundle", "manifests", s.Namespace()+".clusterserviceversion.yaml"))
	if err := errors.Join(err, yaml.Unmarshal(text, &csv)); err != nil {
		return nil, err
	}
	return namespace, json.Unmarshal([]byte(csv.Annotations["operatorframework.io/suggested-namespace-template"]), namespace)
}

func (s subscription) configure(ctx context.Context) error {
	object := &olm.Subscription{ObjectMeta: s.meta()}
	_, err := controllerutil.CreateOrPatch(ctx, s.site.Client, object, func() error {
		object.Spec = &olm.SubscriptionSpec{
			CatalogSource: s.Namespace(), CatalogSourceNamespace: s.Namespace(), Package: s.Namespace(), Channel: "stable", Config: &olm.SubscriptionConfig{Env: s.env},
		}
		return nil
	})
	return err
}

func (s subscription) upgrade(ctx context.Context) error {
	source := &olm.CatalogSource{ObjectMeta: s.meta()}
	_, err := controllerutil.CreateOrPatch(ctx, s.site.Client, source, func() error {
		source.Spec = olm.CatalogSourceSpec{SourceType: olm.SourceTypeGrpc, Address: s.site.catalogs[s.version]}
		if !s.site.IsLocal() {
			source.Spec.Image = s.site.options.Registry + "/catalog:" + s.version
			source.Spec.GrpcPodConfig = &olm.GrpcPodConfig{SecurityContextConfig: olm.Restricted}
		}
		return nil
	})
	return err
}

func (s subscription) settled(ctx context.Context) error {
	csv := s.csv()
	if err := s.site.Client.Get(ctx, client.ObjectKeyFromObject(csv), csv); err != nil {
		return err
	}
	if csv.Status.Phase != olm.CSVPhaseSucceeded {
		return fmt.Errorf("%s is %s: %s", csv.Name, csv.Status.Phase, csv.Status.Message)
	}
	return nil
}

func (s subscription) remove(ctx context.Context) error {
	return errors.Join(s.site.Client.Delete(ctx, &olm.Subscription{ObjectMeta: s.meta()}), s.site.Client.Delete(ctx, s.csv()))
}
