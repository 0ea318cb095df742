{{- $state := "/var/lib/kubelog-exporter" }}
{{- $hostLogs := include "kubelog.hostLogFolders" . | fromYaml }}
{{- $web := .Values.webConfig }}
apiVersion: apps/v1
kind: DaemonSet
{{ include "kubelog.metadata" (dict "root" .) }}
spec:
  selector:
    matchLabels: {{- include "kubelog.selectorLabels" . | nindent 6 }}
  updateStrategy: {{- toYaml .Values.updateStrategy | nindent 4 }}
  template:
    metadata:
      labels: {{- include "kubelog.labels" (dict "root" . "labels" .Values.podLabels) | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "kubelog.serviceAccountName" . | quote }}
      automountServiceAccountToken: false
      enableServiceLinks: false
      {{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "affinity" "tolerations" }}
      {{- if get $.Values $key }}
      {{- pick $.Values $key | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      securityContext: {{- include "kubelog.podSecurityContext" . | nindent 8 }}
      initContainers:
        {{- /* The kubelet makes the folder root:root 0755, and fsGroup leaves a hostPath alone. */}}
        - name: init-state
          image: {{ include "kubelog.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [init-state, {{ $state }}]
          securityContext:
            {{- $asOwner := dict "runAsUser" 0 "runAsNonRoot" false }}
            {{- mergeOverwrite (deepCopy .Values.containerSecurityContext) $asOwner | toYaml | nindent 12 }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            - name: state
              mountPath: {{ $state }}
      containers:
        - name: exporter
          image: {{ include "kubelog.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --web.listen-address=:{{ .Values.port }}
            - --path.state={{ $state }}
            - {{ print "--path.pod-logs=" .Values.hostPaths.podLogs | quote }}
            {{- with .Values.preset }}
            - --preset={{ . }}
            {{- end }}
            {{- range .Values.journal.units }}
            - {{ print "--journal.unit=" . | quote }}
            {{- end }}
            {{- if .Values.config }}
            - --config.file=/etc/kubelog-exporter/config/config.yaml
            {{- end }}
            {{- if $web.secretName }}
            - --web.config.file=/etc/kubelog-exporter/web/web-config.yaml
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - name: metrics
              containerPort: {{ .Values.port }}
          {{- /* These answer in plain HTTP and without credentials, whatever webConfig says. */}}
          {{- range $probe, $path := dict "livenessProbe" "/-/healthy" "readinessProbe" "/-/ready" }}
          {{ $probe }}:
            httpGet:
              port: metrics
              path: {{ $path }}
            timeoutSeconds: 5
          {{- end }}
          securityContext: {{- toYaml .Values.containerSecurityContext | nindent 12 }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - name: state
              mountPath: {{ $state }}
            {{- range $name, $path := merge (dict "pod-logs" .Values.hostPaths.podLogs) $hostLogs }}
            - name: {{ $name }}
              mountPath: {{ quote $path }}
              readOnly: true
            {{- end }}
            {{- /* Whole folders: the kubelet never updates a subPath. */}}
            {{- if .Values.config }}
            - name: config
              mountPath: /etc/kubelog-exporter/config
              readOnly: true
            {{- end }}
            {{- if $web.secretName }}
            - name: web
              mountPath: /etc/kubelog-exporter/web
              readOnly: true
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: state
          hostPath:
            path: {{ quote .Values.hostPaths.state }}
            type: DirectoryOrCreate
        - name: pod-logs
          hostPath:
            path: {{ quote .Values.hostPaths.podLogs }}
            type: Directory
        {{- range $name, $path := $hostLogs }}
        - name: {{ $name }}
          hostPath:
            path: {{ $path }}
            type: DirectoryOrCreate
        {{- end }}
        {{- if .Values.config }}
        - name: config
          configMap:
            name: {{ include "kubelog.fullname" . | quote }}
        {{- end }}
        {{- if $web.secretName }}
        - name: web
          projected:
            sources:
              {{- range prepend $web.extraSecretNames $web.secretName }}
              - secret:
                  name: {{ quote . }}
              {{- end }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
