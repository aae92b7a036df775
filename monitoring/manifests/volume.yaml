# Shared by the pipelines, the collector and the dashboard: registry/, traffic/ and workspace/.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: textcnn
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Gi}
