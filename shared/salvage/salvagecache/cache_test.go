package salvagecache_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/salvage/salvagecache"
)

func TestItAsksForWhatAPlainCacheWould(t *testing.T) {
	label, field := labels.SelectorFromSet(labels.Set{"a": "b"}), fields.OneTermEqualSelector("metadata.name", "c")
	namespace := map[string]cache.Config{"d": {}}
	own := func(settings cache.ByObject) map[client.Object]cache.ByObject {
		return map[client.Object]cache.ByObject{&mcfgv1.KubeletConfig{}: settings}
	}
	for _, c := range []struct {
		scope   meta.RESTScope
		options cache.Options
	}{
		{meta.RESTScopeNamespace, cache.Options{}},
		{meta.RESTScopeNamespace, cache.Options{DefaultNamespaces: namespace, DefaultFieldSelector: field}},
		{meta.RESTScopeNamespace, cache.Options{ByObject: own(cache.ByObject{Namespaces: namespace, Label: label})}},
		{meta.RESTScopeNamespace, cache.Options{DefaultNamespaces: map[string]cache.Config{"e": {LabelSelector: label}}, ByObject: own(cache.ByObject{Field: field})}},
		{meta.RESTScopeRoot, cache.Options{DefaultNamespaces: namespace, ByObject: own(cache.ByObject{Field: field})}},
	} {
		NewWithT(t).Expect(firstRequest(t, salvagecache.New, c.scope, c.options)).To(Equal(firstRequest(t, cache.New, c.scope, c.options)))
	}
}

func firstRequest(t *testing.T, newCache cache.NewCacheFunc, scope meta.RESTScope, options cache.Options) string {
	t.Helper()
	g, requests := NewWithT(t), make(chan *url.URL, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		requests <- request.URL
		<-request.Context().Done()
	}))
	t.Cleanup(server.Close)
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(mcfgv1.GroupVersion.WithKind("KubeletConfig"), scope)
	options.HTTPClient, options.Scheme, options.Mapper = server.Client(), runtime.NewScheme(), mapper
	g.Expect(mcfgv1.Install(options.Scheme)).To(Succeed())
	objects, err := newCache(&rest.Config{Host: server.URL}, options)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(objects.GetInformer(t.Context(), &mcfgv1.KubeletConfig{})).Error().NotTo(HaveOccurred())
	go func() { _ = objects.Start(t.Context()) }()
	request := <-requests
	query := request.Query()
	query.Del("timeout") // Both are random.
	query.Del("timeoutSeconds")
	return request.Path + "?" + query.Encode()
}
