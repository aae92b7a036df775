# Written by `make compile`, from the source of `textcnn cluster manifests`.
# Shared by the name's pipelines, collector and dashboard: registry/, traffic/ and workspace/.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: "textcnn"
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Gi}
