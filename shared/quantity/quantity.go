// Package quantity keeps amounts such as 1e-2000000000 from apimachinery, which would work out each
// of their digits: that takes hours and gigabytes, and cannot be stopped.
package quantity

import (
	"bytes"
	"errors"

	"k8s.io/apimachinery/pkg/api/resource"
)

// ErrHugeExponent is why such an amount is refused.
var ErrHugeExponent = errors.New("a number has an exponent of more than three digits")

const maxExponentDigits = 3

// Parse is resource.ParseQuantity for text that users wrote.
func Parse(text string) (resource.Quantity, error) {
	if HasHugeExponent([]byte(text)) {
		return resource.Quantity{}, ErrHugeExponent
	}
	return resource.ParseQuantity(text)
}

// HasHugeExponent reports whether such an amount stands in text, which may be JSON, as a word of its own.
func HasHugeExponent(text []byte) bool { return indexOfHugeExponent(text) >= 0 }

// Defuse returns JSON in which each such amount is plain text, which a field for text takes and one for an amount refuses.
// It is for finding out whether the original can be decoded.
func Defuse(text []byte) []byte {
	text = bytes.Clone(text)
	for rest := text; ; {
		i := indexOfHugeExponent(rest)
		if i < 0 {
			return text
		}
		rest[i], rest = 'x', rest[i:]
	}
}

// indexOfHugeExponent finds the e. Every watched custom resource passes through here, and a regexp would cost more than decoding it.
func indexOfHugeExponent(text []byte) int {
	for i := range len(text) - 1 {
		// The number before the e may be missing, and is then 0.
		if next := text[i+1]; (text[i] != 'e' && text[i] != 'E') || (!isDigit(next) && next != '+' && next != '-') {
			continue
		}
		before, exponent := bytes.TrimRight(text[:i], "0123456789."), bytes.TrimLeft(text[i+1:], "+-")
		before, after := bytes.TrimRight(before, "+-"), bytes.TrimLeft(exponent, "0123456789")
		if len(exponent)-len(after) > maxExponentDigits &&
			(len(before) == 0 || !inWord(before[len(before)-1])) && (len(after) == 0 || !inWord(after[0])) {
			return i
		}
	}
	return -1
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// inWord tells a piece of a UID or a digest from an amount.
func inWord(c byte) bool { return isDigit(c) || 'a' <= c && c <= 'z' || c == '-' }
