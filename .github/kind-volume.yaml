# A volume for the claim in monitoring/manifests, backed by a folder on kind's one node.
apiVersion: v1
kind: PersistentVolume
metadata: {name: textcnn}
spec:
  storageClassName: standard
  claimRef: {namespace: default, name: textcnn}
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteMany]
  hostPath: {path: /store, type: DirectoryOrCreate}
