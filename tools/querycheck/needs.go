package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/prometheus/prometheus/promql/parser"
)

// need is a series that a query reads, with the labels that it groups by, joins on or shows.
type need struct {
	selector *parser.VectorSelector
	labels   []string
}

func (q query) needs() ([]need, error) {
	var needs []need
	expr, err := promQL.ParseExpr(q.text)
	if err == nil {
		needs, err = needsOf(expr, q.shown)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", q.title, err)
	}
	return needs, nil
}

// needsOf follows the labels that are wanted of a node's result down to the selectors that must supply them.
func needsOf(node parser.Node, wanted []string) ([]need, error) {
	switch node := node.(type) {
	case *parser.VectorSelector:
		return []need{{node, wanted}}, nil
	case *parser.AggregateExpr:
		if node.Op == parser.TOPK || node.Op == parser.BOTTOMK {
			return needsOf(node.Expr, slices.Concat(wanted, node.Grouping))
		}
		for _, label := range wanted {
			if slices.Contains(node.Grouping, label) == node.Without {
				return nil, fmt.Errorf("label %s is used, but %s drops it", label, node.ShortString())
			}
		}
		return needsOf(node.Expr, slices.Concat(wanted, node.Grouping))
	case *parser.BinaryExpr:
		ofLeft, ofRight := wanted, wanted
		if matching := node.VectorMatching; matching != nil && matching.On {
			if ofLeft, ofRight = slices.Concat(wanted, matching.MatchingLabels), matching.MatchingLabels; node.Op == parser.LOR {
				ofRight = ofLeft
			}
		}
		left, leftErr := needsOf(node.LHS, ofLeft)
		right, rightErr := needsOf(node.RHS, ofRight)
		return append(left, right...), errors.Join(leftErr, rightErr)
	case *parser.Call:
		if node.Func.Name == "histogram_quantile" {
			wanted = slices.Concat(wanted, []string{"le"})
		}
	}
	var needs []need
	for child := range parser.ChildrenIter(node) {
		found, err := needsOf(child, wanted)
		if err != nil {
			return nil, err
		}
		needs = append(needs, found...)
	}
	return needs, nil
}
