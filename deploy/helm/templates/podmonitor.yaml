{{- with .Values.prometheus.podMonitor }}
{{- if .enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{ include "kubelog.metadata" (dict "root" $ "labels" .additionalLabels) }}
spec:
  selector:
    matchLabels: {{- include "kubelog.selectorLabels" $ | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .interval }}
      scheme: {{ .scheme }}
      {{- with .tlsConfig }}
      tlsConfig: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .basicAuth }}
      basicAuth: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- /* Nothing of a pod's name or address is left, so its successor continues its series. */}}
      relabelings:
        - action: replace
          targetLabel: job
          replacement: kubelog-exporter
        {{- range list "instance" "node" }}
        - action: replace
          targetLabel: {{ . }}
          sourceLabels: [__meta_kubernetes_pod_node_name]
        {{- end }}
        - action: labeldrop
          regex: pod|container|endpoint
        {{- with .relabelings }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with .metricRelabelings }}
      metricRelabelings: {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
{{- end }}
