# Written by `make compile`, from the source of `textcnn cluster manifests`.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: textcnn-collector
spec:
  replicas: 1  # A request and its answer must reach the same collector.
  selector:
    matchLabels: {app: textcnn-collector}
  template:
    metadata:
      labels: {app: textcnn-collector}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8090", prometheus.io/path: /metrics}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      imagePullSecrets: []
      volumes:
        - {name: shared, persistentVolumeClaim: {claimName: "textcnn"}}
        - {name: scratch, emptyDir: {sizeLimit: 1Gi}}
      containers:
        - name: collector
          image: textcnn-monitor:0.3.0
          args: [collect, --name=textcnn, "--registry=$(REGISTRY)", --log=/mnt/pvc/textcnn/traffic, --host=0.0.0.0, --port=8090]
          envFrom:
            - configMapRef: {name: "textcnn"}
            - secretRef: {name: textcnn-s3, optional: true}
          env:
            - name: TEXTCNN_API_KEY
              valueFrom: {secretKeyRef: {name: textcnn-keys, key: TEXTCNN_API_KEY, optional: true}}
            - name: TEXTCNN_ID_KEY
              valueFrom: {secretKeyRef: {name: textcnn-keys, key: TEXTCNN_ID_KEY, optional: true}}
          ports:
            - {containerPort: 8090}
          readinessProbe:
            httpGet: {path: /healthz, port: 8090}
            timeoutSeconds: 10
          resources:
            requests: {cpu: 200m, memory: 512Mi}
            limits: {memory: 2Gi}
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
  name: textcnn-collector
spec:
  selector: {app: textcnn-collector}
  ports:
    - {port: 8090}
---
# Only the name's own predictors, pipeline steps and toolbox reach its collector.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: textcnn-collector
spec:
  podSelector:
    matchLabels: {app: textcnn-collector}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - {port: 8090}
      from:
        - podSelector: {matchLabels: {serving.kserve.io/inferenceservice: "textcnn"}}
        - podSelector: {matchLabels: {textcnn/client-of: "textcnn"}}
