package release_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
)

type fixture struct {
	*WithT
	*sim.Releases
	access release.Access
	image  string
}

func setup(t *testing.T) fixture {
	t.Helper()
	f := fixture{WithT: NewWithT(t), Releases: sim.StartReleases()}
	t.Cleanup(f.Close)
	var err error
	f.image, err = f.Publish(sim.Version)
	f.Expect(err).NotTo(HaveOccurred())
	f.access = release.Access{PullSecret: f.PullSecret(), TrustBundle: f.TrustBundle()}
	return f
}

func TestAReleaseIsReadOnceAndOnlyWithThePullSecretAndTrustBundle(t *testing.T) {
	f, registry := setup(t), release.NewRegistry()
	facts, err := registry.Read(t.Context(), f.image, f.access)
	f.Expect(err).NotTo(HaveOccurred())
	f.Expect(facts.Version).To(Equal(sim.Version))
	f.Expect(facts.Component(release.HAProxyComponent)).To(Equal(sim.ComponentImage(sim.Version, "haproxy-router")))
	f.Expect(facts.BootImages(sim.Region)).To(Equal(map[string]string{"amd64": sim.AMI(sim.Version, "x86_64"), "arm64": sim.AMI(sim.Version, "arm64")}))
	f.Expect(facts.BootImages("eu-south-9")).Error().To(MatchError(ContainSubstring("no AMI in region eu-south-9")))
	f.Expect(registry.Read(t.Context(), f.Host()+"/ocp/release:"+sim.Version, f.access)).To(BeIdenticalTo(facts))

	// Another cluster does not get it from the cache on this one's credentials.
	for phrase, access := range map[string]release.Access{
		"401":                      {PullSecret: []byte(`{"auths": {"other.example": {"auth": "YTpi"}}}`), TrustBundle: f.TrustBundle()},
		"not a Docker config.json": {PullSecret: []byte(`{"auths": secret}`), TrustBundle: f.TrustBundle()},
		"unknown authority":        {PullSecret: f.PullSecret()},
		"holds no certificate":     {PullSecret: f.PullSecret(), TrustBundle: "text"},
	} {
		f.Expect(registry.Read(t.Context(), f.image, access)).Error().To(MatchError(ContainSubstring(phrase)))
	}
}

func TestAMirrorServesWhenTheSourceAndAnotherMirrorAreDown(t *testing.T) {
	f, down := setup(t), setup(t)
	down.RegistryDown.Store(true)
	f.access.Mirrors = []release.Mirror{{Source: down.Host() + "/gone", Mirror: down.Host() + "/ocp"}, {Source: down.Host() + "/gone", Mirror: f.Host() + "/ocp"}}
	image := strings.Replace(f.image, f.Host()+"/ocp", down.Host()+"/gone", 1)
	f.Expect(release.NewRegistry().Read(t.Context(), image, f.access)).To(HaveField("Version", sim.Version))
}

func TestOddImages(t *testing.T) {
	f := setup(t)
	read := func(layers ...map[string]string) (*release.Facts, error) {
		image, err := f.Push("odd", layers...)
		f.Expect(err).NotTo(HaveOccurred())
		return release.NewRegistry().Read(t.Context(), image, f.access)
	}
	over := func(name, content string) (*release.Facts, error) {
		return read(sim.ReleaseFiles(sim.Version), map[string]string{"./" + name: content})
	}
	f.Expect(over(release.BootImagesFile, `data: {stream: "{}", streams: '{"rhel-10": {}, "rhel-9": `+
		`{"architectures": {"aarch64": {"images": {"aws": {"regions": {"r": {"image": "ami-9"}}}}}}}}'}`)).
		To(HaveField("AMIs", map[string]map[string]string{"r": {"arm64": "ami-9"}}))
	f.Expect(over(release.BootImagesFile, "data: {}")).Error().To(MatchError(ContainSubstring("no stream rhel-9")))
	f.Expect(over(release.ImageReferencesFile, "metadata: {name: latest}")).Error().To(MatchError(ContainSubstring("not a semantic version")))
	f.Expect(over(release.ImageReferencesFile, strings.Repeat(" ", 9<<20))).Error().To(MatchError(ContainSubstring("more to read than a release needs")))
	f.Expect(read(map[string]string{"etc/os-release": "base"})).Error().To(MatchError(ContainSubstring("not an OpenShift release")))
}

func TestTheUpdateGraphIsAskedForTheVersionsChannelUnlessTheClusterHasOne(t *testing.T) {
	f := setup(t)
	query := release.Query{Service: f.UpdateService(), Version: sim.Version}
	f.Expect(release.Resolve(t.Context(), query, f.access)).To(Equal(f.image))
	query.Channel = "x&channel=fast-4.21"
	f.Expect(release.Resolve(t.Context(), query, f.access)).Error().To(MatchError("channel x&channel=fast-4.21 has no release " + sim.Version))
	query.Service = strings.Replace(query.Service, "https", "http", 1)
	f.Expect(release.Resolve(t.Context(), query, f.access)).Error().To(MatchError(ContainSubstring("only HTTPS")))
}
