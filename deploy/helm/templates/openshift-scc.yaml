{{- /* No narrower built-in SCC allows hostPath together with spc_t and a seccomp profile. */}}
{{- if eq (include "kubelog.preset" .) "openshift" }}
{{- $account := include "kubelog.serviceAccountName" . }}
{{- if eq $account "default" }}
{{- fail "preset=openshift needs a service account of its own: other pods use `default`." }}
{{- end }}
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "kubelog.metadata" (dict "root" .) }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: system:openshift:scc:privileged
subjects:
  - kind: ServiceAccount
    name: {{ quote $account }}
    namespace: {{ include "kubelog.namespace" . | quote }}
{{- end }}
