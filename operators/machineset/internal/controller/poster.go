package controller

import (
	"context"
	"net/http"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	metainternalscheme "k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
)

// metadataOnly asks for an answer without the spec. Decoding that would be a third of the cost of a create.
const metadataOnly = "application/vnd.kubernetes.protobuf;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"

// poster creates Machines, which controller-runtime's client cannot do with that kind of answer.
type poster struct{ client rest.Interface }

func newPoster(config *rest.Config, httpClient *http.Client) (poster, error) {
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = "/apis", &machinev1.GroupVersion
	config.AcceptContentTypes, config.NegotiatedSerializer = metadataOnly, metainternalscheme.Codecs.WithoutConversion()
	client, err := rest.RESTClientForConfigAndClient(config, httpClient)
	return poster{client}, err
}

// post returns the Machine's metadata as stored.
func (p poster) post(ctx context.Context, machine *unstructured.Unstructured, dryRun bool) (*machinev1.Machine, error) {
	body, err := machine.MarshalJSON()
	if err != nil {
		return nil, err
	}
	request := p.client.Post().Namespace(machine.GetNamespace()).Resource("machines").SetHeader("Content-Type", "application/json").Body(body).
		Param("fieldManager", fieldManager).Param("fieldValidation", metav1.FieldValidationIgnore) // the server has pruned the template already
	if dryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	var stored metav1.PartialObjectMetadata
	if err := request.Do(ctx).Into(&stored); err != nil {
		return nil, err
	}
	return trimMachine(&machinev1.Machine{ObjectMeta: stored.ObjectMeta}), nil
}
