# Written by `make compile`, from the source of `textcnn cluster manifests`.
# A pod that has the volume, the keys and the Role, to run commands in:
#   kubectl exec deployment/textcnn-toolbox -- textcnn registry list --registry pvc://textcnn/registry
apiVersion: v1
kind: ServiceAccount
metadata:
  name: textcnn-toolbox
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: textcnn-toolbox
spec:
  replicas: 1
  selector:
    matchLabels: {app: textcnn-toolbox}
  template:
    metadata:
      labels: {app: textcnn-toolbox, textcnn/client-of: "textcnn"}
    spec:
      serviceAccountName: textcnn-toolbox
      terminationGracePeriodSeconds: 1
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      imagePullSecrets: []
      volumes:
        - {name: shared, persistentVolumeClaim: {claimName: "textcnn"}}
        - {name: scratch, emptyDir: {sizeLimit: 1Gi}}
      containers:
        - name: toolbox
          image: textcnn-pipeline:0.3.0
          command: [sleep, infinity]
          envFrom:
            - secretRef: {name: textcnn-s3, optional: true}
            - secretRef: {name: textcnn-keys, optional: true}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 2Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: shared, mountPath: /mnt/pvc/textcnn}
            - {name: scratch, mountPath: /tmp}
