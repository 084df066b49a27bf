{{/* For crd-ref-docs. It lists fields by their path in YAML, since users never meet the Go types' names. */}}

{{- define "gvList" -}}
<!-- Written by `make generate` from the comments of the Go types. Edit those. -->
{{- range $group := . }}

# API reference: {{ .GroupVersionString }}
{{- range .SortedKinds }}
{{- $kind := $group.TypeForKind . }}
{{- $resource := first (index $kind.Markers "kubebuilder:resource") }}

## {{ . }}

{{ $kind.Doc | replace "\n" " " }}

{{ default "Namespaced" $resource.Scope | replace "Cluster" "Cluster-scoped" }}. Short name: `{{ first $resource.ShortName }}`.
{{- range index $kind.Markers "kubebuilder:validation:XValidation" }} Rule: {{ .Message }}.{{ end }}
{{- $listed := dict }}
{{- range $kind.Members }}

| Field | Type | Meaning |{{ if eq .Name "spec" }} Limits |{{ end }}
|---|---|---|{{ if eq .Name "spec" }}---|{{ end }}
{{- template "field" dict "field" . "path" .Name "listed" $listed }}
{{- end }}
{{- end }}
{{- end }}
{{ end -}}

{{/* A row for the field, then rows for its own fields, unless they are Kubernetes', or many and listed already. */}}
{{- define "field" -}}
{{- $type := .field.Type }}
{{- $inner := ternary (print .path "[]") .path (hasPrefix "[]" $type.String) }}
{{- $earlier := get .listed $type.Name }}
| `{{ .path }}` | {{ template "type" $type }} | {{ template "meaning" .field }}
{{- if and .field.Default (not $type.Members) }} Default: {{ .field.Default }}.{{ end }}
{{- with $earlier }} It has the fields of `{{ . }}`.{{ end }} |
{{- if hasPrefix "spec" .path }}{{ template "limits" .field }} |{{ end }}
{{- if and $type.Members (not $earlier) (not (hasPrefix "k8s.io/" $type.Package)) }}
{{- if gt (len $type.Members) 2 }}{{ $_ := set .listed $type.Name $inner }}{{ end }}
{{- range $type.Members }}
{{- template "field" dict "field" . "path" (print $inner "." .Name) "listed" $.listed }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "type" -}}
{{- if hasPrefix "[]" .String }}list of {{ template "type" .UnderlyingType }}
{{- else if .ValueType }}map of {{ template "type" .ValueType }}
{{- else if hasPrefix "k8s.io/" .Package }}{{ .Name }}
{{- else if .UnderlyingType }}{{ template "type" .UnderlyingType }}
{{- else if .Members }}object
{{- else }}{{ markdownRenderTypeLink . }}
{{- end }}
{{- end -}}

{{- define "limits" -}}
{{- if index .Markers "required" }} Required.{{ end }}
{{- with index .Markers "kubebuilder:validation:Enum" }} One of `{{ first . | compact | join "`, `" }}`.{{ end }}
{{- with index .Markers "kubebuilder:validation:Minimum" }} From {{ first . }}{{ end }}
{{- with index .Markers "kubebuilder:validation:Maximum" }} to {{ first . }}.{{ end }}
{{- with index .Markers "kubebuilder:validation:MaxLength" }} Up to {{ first . }} characters.{{ end }}
{{- with index .Markers "kubebuilder:validation:MaxItems" }} Up to {{ first . }} items.{{ end }}
{{- with index .Markers "kubebuilder:validation:MaxProperties" }} Up to {{ first . }} keys.{{ end }}
{{- range $i, $rule := index .Markers "kubebuilder:validation:XValidation" }}{{ if $i }};{{ else }} Rules:{{ end }} {{ $rule.Message }}{{ end }}
{{- end -}}

{{/* A comment starts with the field's name, which the row has already. */}}
{{- define "meaning" -}}
{{- if not .Doc }}{{ fail (print "field " .Name " has no comment") }}{{ end }}
{{- $text := regexReplaceAll (print "^" .Name ",? (is |are )?") (replace "\n" " " .Doc) "" }}
{{- print (substr 0 1 $text | upper) (substr 1 -1 $text) | replace "|" "\\|" | replace "<" "\\<" }}
{{- end -}}
