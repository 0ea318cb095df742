{{- if .Values.config }}
apiVersion: v1
kind: ConfigMap
{{ include "kubelog.metadata" (dict "root" .) }}
data:
  config.yaml: | {{- toYaml .Values.config | nindent 4 }}
{{- end }}
