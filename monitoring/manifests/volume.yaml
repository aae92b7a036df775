# Shared by the pipelines, the collector and the dashboard: registry/, traffic/ and workspace/.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: textcnn
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Gi}
---
# A new volume belongs to root, and every textcnn pod runs as 10001. Pipeline steps cannot be given
# an fsGroup, and most shared volumes ignore one, so this hands the volume over once.
apiVersion: batch/v1
kind: Job
metadata:
  name: textcnn-prepare-volume
spec:
  ttlSecondsAfterFinished: 600
  template:
    spec:
      restartPolicy: OnFailure
      automountServiceAccountToken: false
      securityContext: {runAsUser: 0, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: prepare
          image: textcnn-monitor:0.3.0
          workingDir: /mnt/pvc/textcnn
          command: [install, --directory, --owner=10001, --group=10001, --mode=0775, ., registry, traffic, workspace]
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL], add: [CHOWN, DAC_OVERRIDE, FOWNER]}
          volumeMounts:
            - {name: shared, mountPath: /mnt/pvc/textcnn}
      volumes:
        - {name: shared, persistentVolumeClaim: {claimName: textcnn}}
