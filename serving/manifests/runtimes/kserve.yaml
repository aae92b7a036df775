# Written by `make compile`, from the source of `textcnn cluster manifests`.
apiVersion: serving.kserve.io/v1alpha1
kind: ServingRuntime
metadata:
  name: textcnn-kserve
spec:
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: "8080"
    prometheus.io/path: /metrics
  supportedModelFormats:
    - name: textcnn-kserve
      autoSelect: true
  protocolVersions: [v1, v2]
  imagePullSecrets: []
  containers:
    - name: kserve-container
      image: textcnn-kserve:0.3.0
      args: [serve, /mnt/models, "--name={{.Name}}", --host=0.0.0.0, --port=8080, --grpc-port=8081, "--feedback-to=http://textcnn-collector:8090"]
      env:
        - name: TEXTCNN_API_KEY
          valueFrom: {secretKeyRef: {name: textcnn-keys, key: TEXTCNN_API_KEY, optional: true}}
      terminationMessagePolicy: FallbackToLogsOnError
      ports:
        - {containerPort: 8080, protocol: TCP}
      startupProbe:
        httpGet: {path: "/v2/models/{{.Name}}/ready", port: 8080}
        periodSeconds: 3
        timeoutSeconds: 3
        failureThreshold: 100
      readinessProbe:
        httpGet: {path: "/v2/models/{{.Name}}/ready", port: 8080}
        periodSeconds: 10
        timeoutSeconds: 5
      livenessProbe:
        httpGet: {path: /v2/health/live, port: 8080}
        periodSeconds: 20
        timeoutSeconds: 5
      resources:
        requests: {cpu: 500m, memory: 512Mi}
        limits: {cpu: "2", memory: 1Gi}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}
      volumeMounts:
        - {name: scratch, mountPath: /tmp}
  volumes:
    - name: scratch
      emptyDir: {sizeLimit: 256Mi}
