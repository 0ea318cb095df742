{{- /*
files/alerts holds plain rule files of one group each, read as data so that their braces survive.
An alert's threshold is the number that ends its expression, after `>`.
*/}}
{{- $options := .Values.prometheusRule }}
{{- if $options.enabled }}
{{- $unused := deepCopy $options.alerts }}
{{- $groups := list }}
{{- range $_, $file := .Files.Glob "files/alerts/*.yaml" }}
  {{- $group := first (toString $file | fromYaml).groups }}
  {{- $rules := list }}
  {{- range $rule := $group.rules }}
    {{- $changes := get $options.alerts $rule.alert | default dict }}
    {{- $_ := unset $unused $rule.alert }}
    {{- $expr := trim $rule.expr }}
    {{- with $options.selector }}
      {{- $expr = replace `job="kubelog-exporter"` . $expr }}
    {{- end }}
    {{- if hasKey $changes "threshold" }}
      {{- $threshold := `> [0-9]+$` }}
      {{- if not (regexMatch $threshold $expr) }}
        {{- fail (printf "prometheusRule.alerts: %s has no threshold" $rule.alert) }}
      {{- end }}
      {{- $expr = regexReplaceAllLiteral $threshold $expr (print "> " $changes.threshold) }}
    {{- end }}
    {{- $_ := set $rule "expr" $expr }}
    {{- $_ := mergeOverwrite $rule (pick $changes "for") }}
    {{- $_ := mergeOverwrite $rule.labels (pick $changes "severity") }}
    {{- with $options.runbookUrl }}
      {{- $_ := set $rule.annotations "runbook_url" (replace "docs/runbooks.md" . $rule.annotations.runbook_url) }}
    {{- end }}
    {{- if dig "enabled" true $changes }}
      {{- $rules = append $rules $rule }}
    {{- end }}
  {{- end }}
  {{- if $rules }}
    {{- $groups = append $groups (set $group "rules" $rules) }}
  {{- end }}
{{- end }}
{{- with $unused }}
  {{- fail (printf "prometheusRule.alerts: no alert is named %s" (keys . | sortAlpha | join ", ")) }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "kubelog.metadata" (dict "root" . "labels" $options.additionalLabels) }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- end }}
