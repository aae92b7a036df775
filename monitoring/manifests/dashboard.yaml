# Written by `make compile`, from the source of `textcnn cluster manifests`.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: textcnn-dashboard
spec:
  replicas: 1
  selector:
    matchLabels: {app: textcnn-dashboard}
  template:
    metadata:
      labels: {app: textcnn-dashboard}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8000", prometheus.io/path: /metrics}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      imagePullSecrets: []
      volumes:
        - {name: shared, persistentVolumeClaim: {claimName: "textcnn"}}
        - {name: scratch, emptyDir: {sizeLimit: 1Gi}}
      initContainers:
        - name: folders
          image: textcnn-monitor:0.3.0
          command: [mkdir, -p, /mnt/pvc/textcnn/workspace, /mnt/pvc/textcnn/registry]
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: shared, mountPath: /mnt/pvc/textcnn}
            - {name: scratch, mountPath: /tmp}
      containers:
        - name: dashboard
          image: textcnn-monitor:0.3.0
          args: [dashboard, --workspace=/mnt/pvc/textcnn/workspace, --host=0.0.0.0, --port=8000]
          env:
            - name: TEXTCNN_API_KEY
              valueFrom: {secretKeyRef: {name: textcnn-keys, key: TEXTCNN_API_KEY, optional: true}}
          ports:
            - {containerPort: 8000}
          readinessProbe:
            httpGet: {path: /healthz, port: 8000}
            timeoutSeconds: 10
          resources:
            requests: {cpu: 200m, memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: shared, mountPath: /mnt/pvc/textcnn}
            - {name: scratch, mountPath: /tmp}
---
apiVersion: v1
kind: Service
metadata:
  name: textcnn-dashboard
spec:
  selector: {app: textcnn-dashboard}
  ports:
    - {port: 8000}
