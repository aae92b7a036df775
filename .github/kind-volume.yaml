# The claim that the manifests name, backed by a folder on kind's one node.
apiVersion: v1
kind: PersistentVolume
metadata: {name: textcnn}
spec:
  storageClassName: manual
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteMany]
  hostPath: {path: /store}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: textcnn}
spec:
  storageClassName: manual
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
