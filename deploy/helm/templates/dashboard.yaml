{{- with .Values.dashboard }}
{{- if .enabled }}
{{- $name := print (include "kubelog.fullname" $) "-dashboard" }}
{{- $labels := merge (dict) .additionalLabels (dict "grafana_dashboard" "1") }}
apiVersion: v1
kind: ConfigMap
{{ include "kubelog.metadata" (dict "root" $ "name" $name "labels" $labels "annotations" .annotations) }}
data:
  kubelog-exporter.json: | {{- $.Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
{{- end }}
