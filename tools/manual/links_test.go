package manual

import (
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/yuin/goldmark/ast"
)

func TestLinksBetweenPagesResolve(t *testing.T) {
	for _, path := range append(filesUnder(t, "docs", ".md"), filepath.Join(root, "README.md")) {
		for _, link := range within[*ast.Link](readPage(t, path).tree) {
			checkLink(t, path, filepath.Dir(path), string(link.Destination))
		}
	}
}

// Bundles, alerts and samples send users to the manual too.
func TestLinksInManifestsResolve(t *testing.T) {
	link := regexp.MustCompile(`\bdocs/[\w/-]+\.md(#[\w-]+)?`)
	for _, path := range filesUnder(t, "manifests", ".yaml") {
		content, err := os.ReadFile(path)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		for _, destination := range link.FindAllString(string(content), -1) {
			checkLink(t, path, root, destination)
		}
	}
}

func checkLink(t *testing.T, from, base, destination string) {
	t.Helper()
	link, err := url.Parse(destination)
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), from)
	if link.IsAbs() {
		return
	}
	target := from
	if link.Path != "" {
		target = filepath.Join(base, link.Path)
	}
	if _, err := os.Stat(target); err != nil {
		t.Errorf("%s links to %s: %v", from, destination, err)
		return
	}
	isTarget := func(heading *ast.Heading) bool { return anchorOf(heading) == link.Fragment }
	if link.Fragment != "" && !slices.ContainsFunc(within[*ast.Heading](readPage(t, target).tree), isTarget) {
		t.Errorf("%s links to %s, which has no such heading", from, destination)
	}
}

func filesUnder(t *testing.T, folder, extension string) []string {
	t.Helper()
	g := NewWithT(t)
	var paths []string
	g.Expect(filepath.WalkDir(filepath.Join(root, folder), func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == extension {
			paths = append(paths, path)
		}
		return err
	})).To(Succeed())
	g.Expect(paths).NotTo(BeEmpty())
	return paths
}
