package nodeclass

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"
	"sigs.k8s.io/yaml"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/quantity"
)

// maxName leaves room for the rest of a Secret's name.
const maxName = validation.DNS1123SubdomainMaxLength - len("user-data--karpenter-12345678")

// validate refuses what the CRD lets through, but would give nodes whose kubelet does not start.
func validate(class *v1.OpenshiftEC2NodeClass) error {
	var errs field.ErrorList
	if len(class.Name) > maxName {
		errs = append(errs, field.TooLong(field.NewPath("metadata", "name"), class.Name, maxName))
	}
	kubelet, path := class.Spec.Kubelet, field.NewPath("spec", "kubelet")
	const amount, threshold = "write an amount, such as 500m or 1Gi", "write an amount or a percentage, such as 1Gi or 10%"
	errs = slices.Concat(errs,
		checkValues(kubelet.SystemReserved, path.Child("systemReserved"), isAmount, amount),
		checkValues(kubelet.KubeReserved, path.Child("kubeReserved"), isAmount, amount),
		checkValues(kubelet.EvictionHard, path.Child("evictionHard"), isThreshold, threshold),
		checkValues(kubelet.EvictionSoft, path.Child("evictionSoft"), isThreshold, threshold),
		checkValues(kubelet.EvictionSoftGracePeriod, path.Child("evictionSoftGracePeriod"), isPeriod, "write a duration, such as 1m30s"),
	)
	for key, value := range kubelet.Other {
		// A field that is unknown here may be known to the nodes' release.
		text, err := json.Marshal(map[string]json.RawMessage{key: value})
		if err = cmp.Or(err, kjson.Unmarshal(quantity.Defuse(text), &kubeletv1beta1.KubeletConfiguration{})); err != nil {
			errs = append(errs, field.Invalid(path.Child(key), field.OmitValueType{}, "the kubelet cannot read it: "+err.Error()))
		} else if !survivesYAML(text) {
			errs = append(errs, field.Invalid(path.Child(key), field.OmitValueType{}, "YAML, in which it goes to nodes, would change it: remove any key << and any control character"))
		}
	}
	if len(errs) == 0 {
		return nil
	}
	// The errors come out of maps, and the message must not flap.
	slices.SortFunc(errs, func(a, b *field.Error) int { return cmp.Compare(a.Error(), b.Error()) })
	return condition.Refuse(v1.ReasonInvalidInput, "%v", errs.ToAggregate())
}

// survivesYAML reports whether JSON means the same as YAML, where the key << brings in fields that nothing has checked.
func survivesYAML(text []byte) bool {
	var written, read any
	converted, err := yaml.JSONToYAML(text)
	return err == nil && json.Unmarshal(text, &written) == nil && yaml.Unmarshal(converted, &read) == nil && reflect.DeepEqual(written, read)
}

func checkValues[V ~string](values map[string]V, path *field.Path, valid func(string) bool, fix string) field.ErrorList {
	var errs field.ErrorList
	for key, value := range values {
		if !valid(string(value)) {
			errs = append(errs, field.Invalid(path.Key(key), string(value), fix))
		}
	}
	return errs
}

func isAmount(text string) bool {
	amount, err := quantity.Parse(text)
	return err == nil && amount.Sign() >= 0
}

func isThreshold(text string) bool {
	number, isPercentage := strings.CutSuffix(text, "%")
	if !isPercentage {
		return isAmount(text)
	}
	percent, err := strconv.ParseFloat(number, 64)
	return err == nil && percent >= 0 && percent <= 100
}

func isPeriod(text string) bool {
	period, err := time.ParseDuration(text)
	return err == nil && period >= 0
}
