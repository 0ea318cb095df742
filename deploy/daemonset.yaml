# For kubectl apply. Put your image in both containers.
# Written by deploy/tools/render.py from the chart. Do not edit.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: kubelog-exporter
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: kubelog-exporter
    app.kubernetes.io/name: kubelog-exporter
    app.kubernetes.io/version: 0.1.0
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: kubelog-exporter
      app.kubernetes.io/instance: kubelog-exporter
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 1
    type: RollingUpdate
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: kubelog-exporter
        app.kubernetes.io/name: kubelog-exporter
        app.kubernetes.io/version: 0.1.0
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      priorityClassName: system-node-critical
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: node-role.kubernetes.io/control-plane
                operator: Exists
            - matchExpressions:
              - key: node-role.kubernetes.io/master
                operator: Exists
            - matchExpressions:
              - key: node-role.kubernetes.io/etcd
                operator: Exists
            - matchExpressions:
              - key: node.kubernetes.io/microk8s-controlplane
                operator: Exists
      tolerations:
      - operator: Exists
      securityContext:
        runAsGroup: 0
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile:
          type: RuntimeDefault
      initContainers:
      - name: init-state
        image: localhost/kubelog-exporter:0.1.0
        imagePullPolicy: IfNotPresent
        args:
        - init-state
        - /var/lib/kubelog-exporter
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsNonRoot: false
          runAsUser: 0
        resources:
          limits:
            memory: 64Mi
          requests:
            cpu: 5m
            memory: 16Mi
        volumeMounts:
        - name: state
          mountPath: /var/lib/kubelog-exporter
      containers:
      - name: exporter
        image: localhost/kubelog-exporter:0.1.0
        imagePullPolicy: IfNotPresent
        args:
        - --web.listen-address=:10291
        - --path.state=/var/lib/kubelog-exporter
        - --path.pod-logs=/var/log/pods
        ports:
        - name: metrics
          containerPort: 10291
        livenessProbe:
          httpGet:
            port: metrics
            path: /-/healthy
          timeoutSeconds: 5
        readinessProbe:
          httpGet:
            port: metrics
            path: /-/ready
          timeoutSeconds: 5
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        resources:
          limits:
            memory: 64Mi
          requests:
            cpu: 5m
            memory: 16Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - name: state
          mountPath: /var/lib/kubelog-exporter
        - name: pod-logs
          mountPath: /var/log/pods
          readOnly: true
      volumes:
      - name: state
        hostPath:
          path: /var/lib/kubelog-exporter
          type: DirectoryOrCreate
      - name: pod-logs
        hostPath:
          path: /var/log/pods
          type: Directory
