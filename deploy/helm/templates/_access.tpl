{{/* What the pod may read on its node, and as whom. */}}

{{/* "true" if any source can lie outside the pod logs. */}}
{{- define "kubelog.readsHostLogs" -}}
{{- if or (include "kubelog.preset" .) .Values.journal.units .Values.config.sources }}true{{ end }}
{{- end }}

{{/*
Folders beside the pod logs, by volume name, each mounted read-only at its own path.
The journal's parents are mounted: a runtime creates a missing hostPath, and journald takes the
existence of /var/log/journal as an order to log to disk.
*/}}
{{- define "kubelog.hostLogFolders" -}}
{{- $preset := include "kubelog.preset" . }}
{{- if include "kubelog.readsHostLogs" . }}
var-log: /var/log
{{- if ne $preset "talos" }}
run-log: /run/log
{{- end }}
{{- end }}
{{- if eq $preset "rke2" }}
rke2-logs: /var/lib/rancher/rke2/agent/logs
{{- end }}
{{- end }}

{{- define "kubelog.podSecurityContext" -}}
{{- $context := dict "runAsUser" (.Values.runAsRoot | ternary 0 65534) "runAsNonRoot" (not .Values.runAsRoot) }}
{{- if eq (include "kubelog.preset" .) "openshift" }}
{{- $_ := set $context "seLinuxOptions" (dict "type" "spc_t") }}
{{- end }}
{{- range $key, $value := .Values.securityContext }}
{{- $_ := set $context $key $value }}
{{- end }}
{{- if include "kubelog.readsHostLogs" . }}
{{- $_ := set $context "supplementalGroups" (concat ($context.supplementalGroups | default list) .Values.journal.groups) }}
{{- end }}
{{- toYaml $context }}
{{- end }}
