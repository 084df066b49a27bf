package v1

import (
	"fmt"
	"time"
)

// LogLevel says how much a program logs.
// +kubebuilder:validation:Enum="";Normal;Debug;Trace;TraceAll
type LogLevel string

// The log levels, from least to most.
const (
	LogLevelNormal   LogLevel = "Normal"
	LogLevelDebug    LogLevel = "Debug"
	LogLevelTrace    LogLevel = "Trace"
	LogLevelTraceAll LogLevel = "TraceAll"
)

// Verbosity returns the value of -v for the level.
func (l LogLevel) Verbosity() int {
	switch l {
	case LogLevelDebug:
		return 4
	case LogLevelTrace:
		return 6
	case LogLevelTraceAll:
		return 8
	default:
		return 2
	}
}

// Duration is a length of time such as 10s or 1m30s. It stays text until it is used, because the schema
// takes any string, and one typing error must not make the whole object unreadable.
type Duration string

// Parse returns the length of time, which may not be negative.
func (d Duration) Parse() (time.Duration, error) {
	parsed, err := time.ParseDuration(string(d))
	if err != nil || parsed < 0 {
		return 0, fmt.Errorf("%q is not a length of time; write it like 10s or 1m30s", string(d))
	}
	return parsed, nil
}

// NamespacedName points at an object in a namespace.
type NamespacedName struct {
	// namespace is the namespace of the object.
	Namespace string `json:"namespace,omitempty"`
	// name is the name of the object.
	Name string `json:"name,omitempty"`
}

// RelatedObject points at one object, or at all of a resource, for tools that gather diagnostics.
type RelatedObject struct {
	// group is the API group; empty for the core group.
	Group string `json:"group"`
	// resource is the plural, lower-case name of the kind.
	Resource string `json:"resource"`
	// namespace is set for a namespaced object.
	Namespace string `json:"namespace,omitempty"`
	// name is empty when every object of the resource is meant.
	Name string `json:"name"`
}
