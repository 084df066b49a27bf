package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/operator-framework/api/pkg/manifests"
	"github.com/operator-framework/api/pkg/validation"
	interfaces "github.com/operator-framework/api/pkg/validation/interfaces"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/release/internal/sources"
)

func eachOperator(t *testing.T, test func(t *testing.T, name string)) {
	t.Helper()
	names, err := sources.Names(testenv.RepoFile("manifests"))
	if err != nil || len(names) == 0 {
		t.Fatalf("no operator was found: %v", err)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) { test(t, name) })
	}
}

// release writes everything for a version into a new folder.
func release(t *testing.T, version, digests string) string {
	t.Helper()
	dir := t.TempDir()
	o := options{sources: testenv.RepoFile("manifests"), registry: "example.com:5000/team", version: version, digests: digests, bundles: dir, installs: dir}
	NewWithT(t).Expect(o.run()).To(Succeed())
	return dir
}

func TestBundlesPassOLMsValidators(t *testing.T) {
	dir := release(t, "1.2.3", "")
	// Not the one for image architectures, which pulls them.
	validators := append(interfaces.Validators{
		validation.OperatorHubV2Validator, validation.StandardCapabilitiesValidator, validation.StandardCategoriesValidator,
		validation.ObjectValidator, validation.AlphaDeprecatedAPIsValidator, validation.GoodPracticesValidator,
	}, validation.DefaultBundleValidators...)
	eachOperator(t, func(t *testing.T, name string) {
		t.Helper()
		g := NewWithT(t)
		bundle, err := manifests.GetBundleFromDir(filepath.Join(dir, name, "bundle"))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(validators.Validate(bundle.ObjectsToValidate()...)).To(HaveEach(HaveField("Errors", BeEmpty())))
		for _, object := range bundle.Objects {
			g.Expect(object.GetKind()).To(BeElementOf("ClusterServiceVersion", "CustomResourceDefinition", "Service", "ClusterRole", "Role", "RoleBinding"))
			g.Expect(object.GetNamespace()).To(BeEmpty())
		}
	})
}

func TestPushedImagesAreNamedByDigestEverywhere(t *testing.T) {
	g, digests, digest := NewWithT(t), t.TempDir(), "sha256:"+strings.Repeat("a", 64)
	for _, image := range []string{"numaresources", "numaresources-bundle"} {
		g.Expect(os.WriteFile(filepath.Join(digests, image), []byte(digest+"\n"), 0o600)).To(Succeed())
	}
	dir := release(t, "1.2.3", digests)
	for _, file := range []string{
		"nodeworks-numaresources.yaml",
		"numaresources/bundle/manifests/nodeworks-numaresources.clusterserviceversion.yaml",
		"catalog/configs/nodeworks-numaresources/catalog.yaml",
	} {
		content, err := os.ReadFile(filepath.Join(dir, file))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(string(content)).To(And(ContainSubstring("image: example.com:5000/team/numaresources@"+digest), Not(MatchRegexp(`localhost|:1\.2\.3`))), file)
	}
	g.Expect(os.ReadFile(filepath.Join(dir, "nodeworks-numaresources.yaml"))).To(ContainSubstring("app.kubernetes.io/version: 1.2.3"))
}

func TestAVersionThatOLMOrARegistryWouldRefuseIsNamed(t *testing.T) {
	for _, version := range []string{"", "v1.2.3", "1.2", "1.2.3+build"} {
		NewWithT(t).Expect(options{version: version}.run()).To(MatchError(ContainSubstring("must be like 1.2.3")))
	}
}
