# Written by `make compile`, from the source of `textcnn cluster manifests`.
apiVersion: serving.kserve.io/v1alpha1
kind: ServingRuntime
metadata:
  name: textcnn-torchserve
spec:
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: "8080"
    prometheus.io/path: /predictions/textcnn/1.0/metrics
  supportedModelFormats:
    - name: textcnn-torchserve
      autoSelect: true
  protocolVersions: [v1, v2]
  imagePullSecrets: []
  containers:
    - name: kserve-container
      image: textcnn-torchserve:0.3.0
      args: [serve, /mnt/models, "--name={{.Name}}", --host=0.0.0.0, --port=8080, --runtime=torchserve, "--feedback-to=http://textcnn-collector:8090"]
      env:
        - name: TEXTCNN_API_KEY
          valueFrom: {secretKeyRef: {name: textcnn-keys, key: TEXTCNN_API_KEY, optional: true}}
      terminationMessagePolicy: FallbackToLogsOnError
      ports:
        - {containerPort: 8080, protocol: TCP}
      startupProbe:
        httpGet: {path: "/predictions/{{.Name}}/1.0/ready", port: 8080}
        periodSeconds: 3
        timeoutSeconds: 3
        failureThreshold: 100
      # This probe waits in the model's queue, where the largest request takes about a second.
      readinessProbe:
        httpGet: {path: "/predictions/{{.Name}}/1.0/ready", port: 8080}
        periodSeconds: 15
        timeoutSeconds: 15
      livenessProbe:
        httpGet: {path: /ping, port: 8080}
        periodSeconds: 20
        timeoutSeconds: 5
      resources:
        requests: {cpu: 500m, memory: 1Gi}
        limits: {cpu: "2", memory: 2Gi}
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
