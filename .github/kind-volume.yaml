# kind's own storage class gives folders on its one node, and may share them if it is told a path.
apiVersion: v1
kind: ConfigMap
metadata: {name: local-path-config, namespace: local-path-storage}
data:
  config.json: '{"sharedFileSystemPath": "/var/local-path-provisioner"}'
