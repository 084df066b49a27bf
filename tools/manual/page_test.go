package manual

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// root is the repository's.
const root = "../.."

// page is a Markdown file, parsed as GitHub would.
type page struct {
	source []byte
	tree   ast.Node
}

func readPage(t *testing.T, path string) page {
	t.Helper()
	source, err := os.ReadFile(path)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	markdown := goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithParserOptions(parser.WithAutoHeadingID()))
	return page{source, markdown.Parser().Parse(text.NewReader(source))}
}

// within returns the nodes of one type at or below a node.
func within[T ast.Node](node ast.Node) []T {
	var found []T
	if match, ok := node.(T); ok {
		found = append(found, match)
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		found = append(found, within[T](child)...)
	}
	return found
}

func anchorOf(heading *ast.Heading) string {
	id, _ := heading.AttributeString("id")
	return string(id.([]byte))
}
