{{- define "kubelog.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "kubelog.fullname" -}}
{{- $name := include "kubelog.name" . }}
{{- $joined := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) }}
{{- .Values.fullnameOverride | default $joined | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "kubelog.namespace" -}}
{{ .Values.namespaceOverride | default .Release.Namespace }}
{{- end }}

{{- define "kubelog.serviceAccountName" -}}
{{- $account := .Values.serviceAccount }}
{{- $account.name | default ($account.create | ternary (include "kubelog.fullname" .) "default") }}
{{- end }}

{{- define "kubelog.selectorLabels" -}}
app.kubernetes.io/name: {{ include "kubelog.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The labels of every object, with those of `labels` on top. Takes a dict with `root`. */}}
{{- define "kubelog.labels" -}}
{{- $chart := .root.Chart }}
{{- $selector := include "kubelog.selectorLabels" .root | fromYaml }}
{{- $standard := dict
  "app.kubernetes.io/version" $chart.AppVersion
  "app.kubernetes.io/managed-by" .root.Release.Service
  "helm.sh/chart" (printf "%s-%s" $chart.Name $chart.Version | replace "+" "_") }}
{{- merge $selector (.labels | default dict) .root.Values.commonLabels $standard | toYaml }}
{{- end }}

{{/* An object's metadata. Takes a dict with `root` and any of `name`, `labels`, `annotations`. */}}
{{- define "kubelog.metadata" -}}
metadata:
  name: {{ .name | default (include "kubelog.fullname" .root) | quote }}
  namespace: {{ include "kubelog.namespace" .root | quote }}
  labels: {{- include "kubelog.labels" . | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{- define "kubelog.image" -}}
{{- $image := .Values.image }}
{{- $repository := required "Set image.repository: no image is published. docs/install.md shows how to build one." $image.repository }}
{{- list $image.registry $repository | compact | join "/" }}
{{- if $image.digest }}@{{ $image.digest }}{{ else }}:{{ $image.tag | default .Chart.AppVersion }}{{ end }}
{{- end }}

{{/* The preset in force, which may also be named in the configuration file. */}}
{{- define "kubelog.preset" -}}
{{ .Values.preset | default .Values.config.preset | default "" }}
{{- end }}
