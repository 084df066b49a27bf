// Package alerts joins an operator's alerts with the common ones, and writes them for Prometheus and for its operator.
package alerts

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/shared/monitoring"
	"github.com/nodeworks-operators/nodeworks/tools/release/internal/generated"
	"github.com/nodeworks-operators/nodeworks/tools/release/internal/sources"
)

type ruleFile struct {
	Groups []group `json:"groups"`
}

type group struct {
	Name  string `json:"name"`
	Rules []rule `json:"rules"`
}

type rule struct {
	Alert       string            `json:"alert"`
	Expr        string            `json:"expr"`
	For         string            `json:"for"`
	Labels      map[string]string `json:"labels"`
	Annotations struct {
		Summary     string `json:"summary"`
		Description string `json:"description"`
		RunbookURL  string `json:"runbook_url"`
	} `json:"annotations"`
}

type prometheusRule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec ruleFile `json:"spec"`
}

// Write reads alerts/ in one folder, and writes the operator's file of rules/ and of prometheusrules/ in another.
func Write(from, to, operator string) error {
	var rules ruleFile
	for _, name := range []string{"common", operator} {
		groups, err := read(filepath.Join(from, "alerts", name+".yaml"), operator)
		if err != nil {
			return err
		}
		rules.Groups = append(rules.Groups, groups...)
	}
	name := "nodeworks-" + operator
	plain, plainErr := yaml.Marshal(rules)
	object, objectErr := yaml.Marshal(prometheusRule{
		APIVersion: monitoring.GroupVersion.String(), Kind: "PrometheusRule", Namespace: name, Name: name,
		Labels: map[string]string{"app.kubernetes.io/name": operator + "-operator", "app.kubernetes.io/part-of": "nodeworks"},
		Spec:   rules,
	})
	return errors.Join(plainErr, objectErr,
		generated.Write(to, "rules/"+operator+".yaml", string(plain)),
		generated.Write(to, "prometheusrules/"+operator+".yaml", string(object)))
}

func read(path, operator string) ([]group, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file ruleFile
	if err := yaml.UnmarshalStrict([]byte(strings.ReplaceAll(string(content), "OPERATOR", operator)), &file); err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	for _, group := range file.Groups {
		for i := range group.Rules {
			group.Rules[i].Annotations.RunbookURL = sources.Repository + "/blob/main/docs/monitoring.md#" + strings.ToLower(group.Rules[i].Alert)
		}
	}
	return file.Groups, nil
}
