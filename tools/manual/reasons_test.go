package manual

import (
	"go/ast"
	"go/constant"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	markdown "github.com/yuin/goldmark/ast"
	table "github.com/yuin/goldmark/extension/ast"
	"golang.org/x/tools/go/packages"
	"k8s.io/apimachinery/pkg/util/sets"
)

const project = "github.com/nodeworks-operators/nodeworks/"

// sections are those of the troubleshooting page, by anchor.
var sections = map[string]struct {
	code string
	// computed are the reasons that the code makes of something else.
	computed []string
}{
	"machineset":     {code: "operators/machineset"},
	"kube-scheduler": {code: "operators/kube-scheduler"},
	"karpenter":      {code: "operators/karpenter"},
	// A condition's type stands in for a reason.
	"numa-resources": {"operators/numaresources", []string{
		"Available", "Upgradeable", "Progressing", "Degraded",
		"MachineConfigPoolPaused", "NodeTopologyUsable", "LegacyPolicyRetained", "DedicatedInformerActive",
	}},
	// The phases of a pool, and the stages of a NodeClaim.
	"the-plugins-own": {"tools/kubectl-nodeworks/internal/status", []string{"Degraded", "Updating", "NotLaunched", "NotRegistered", "NotInitialized"}},
}

func TestTroubleshootingListsTheReasonsInTheCode(t *testing.T) {
	g := NewWithT(t)
	var patterns []string
	for _, section := range sections {
		patterns = append(patterns, project+section.code+"/...")
	}
	loaded, err := packages.Load(&packages.Config{Context: t.Context(), Dir: root, Mode: packages.LoadSyntax}, patterns...)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(packages.PrintErrors(loaded)).To(BeZero())

	listed := listedReasons(readPage(t, filepath.Join(root, "docs/troubleshooting.md")))
	for anchor, section := range sections {
		inCode := sets.New(section.computed...)
		for _, pkg := range loaded {
			if strings.HasPrefix(pkg.PkgPath, project+section.code) && !slices.Contains(strings.Split(pkg.PkgPath, "/"), "sim") {
				inCode.Insert(reasonsIn(pkg, project+section.code)...)
			}
		}
		for _, reason := range sets.List(inCode.Difference(listed[anchor])) {
			t.Errorf("%s has the reason %s; give it a row in docs/troubleshooting.md#%s", section.code, reason, anchor)
		}
		for _, reason := range sets.List(listed[anchor].Difference(inCode)) {
			t.Errorf("docs/troubleshooting.md#%s has the reason %s, which %s lacks", anchor, reason, section.code)
		}
	}
}

// listedReasons returns, for each section, what the first column of its tables has in backticks.
func listedReasons(p page) map[string]sets.Set[string] {
	listed := map[string]sets.Set[string]{}
	var anchor string
	for block := p.tree.FirstChild(); block != nil; block = block.NextSibling() {
		if heading, ok := block.(*markdown.Heading); ok {
			anchor = anchorOf(heading)
			listed[anchor] = sets.New[string]()
		}
		for _, row := range within[*table.TableRow](block) {
			for _, span := range within[*markdown.CodeSpan](row.FirstChild()) {
				listed[anchor].Insert(string(span.FirstChild().(*markdown.Text).Value(p.source)))
			}
		}
	}
	return listed
}

var (
	reasonName = regexp.MustCompile(`^[Rr]eason([A-Z]|$)|Reason$`)
	// reasonValue leaves out the fields of that name that hold prose.
	reasonValue = regexp.MustCompile(`^[A-Z][A-Za-z0-9]+$`)
)

// reasonsIn returns the constants that a package uses as reasons, less those that belong to another section.
func reasonsIn(pkg *packages.Package, section string) []string {
	var reasons []string
	for _, file := range pkg.Syntax {
		for node := range ast.Preorder(file) {
			for name, value := range namedValues(pkg.TypesInfo, node) {
				text := constantText(pkg.TypesInfo, value, section)
				if reasonName.MatchString(name) && reasonValue.MatchString(text) {
					reasons = append(reasons, text)
				}
			}
		}
	}
	return reasons
}

// namedValues returns the values in a node, by the name of the constant that each is, or of the field,
// variable or parameter that it goes to.
func namedValues(info *types.Info, node ast.Node) map[string]ast.Expr {
	values := map[string]ast.Expr{}
	switch node := node.(type) {
	case *ast.Ident:
		values[node.Name] = node
	case *ast.KeyValueExpr:
		values[lastName(node.Key).String()] = node.Value
	case *ast.AssignStmt:
		for i, value := range node.Rhs {
			values[lastName(node.Lhs[i]).String()] = value
		}
	case *ast.CompositeLit:
		if fields, ok := info.TypeOf(node).Underlying().(*types.Struct); ok {
			for i, value := range node.Elts[:min(len(node.Elts), fields.NumFields())] {
				values[fields.Field(i).Name()] = value
			}
		}
	case *ast.CallExpr:
		if signature, ok := info.TypeOf(node.Fun).(*types.Signature); ok {
			for i, value := range node.Args[:min(len(node.Args), signature.Params().Len())] {
				values[signature.Params().At(i).Name()] = value
			}
		}
	}
	return values
}

// constantText returns the value of a constant string, or "" if it is none, or is declared by another section's operator.
func constantText(info *types.Info, expr ast.Expr, section string) string {
	value := info.Types[expr].Value
	if declared, ok := info.Uses[lastName(expr)].(*types.Const); ok && declared.Pkg() != nil {
		if path := declared.Pkg().Path(); strings.HasPrefix(path, project+"operators/") && !strings.HasPrefix(path, section) {
			return ""
		}
		value = declared.Val()
	}
	if value == nil || value.Kind() != constant.String {
		return ""
	}
	return constant.StringVal(value)
}

// lastName returns the b of a.b or of b, and nil for any other expression.
func lastName(expr ast.Expr) *ast.Ident {
	if selector, ok := expr.(*ast.SelectorExpr); ok {
		return selector.Sel
	}
	name, _ := expr.(*ast.Ident)
	return name
}
