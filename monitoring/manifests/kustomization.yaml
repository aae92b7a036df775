apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [volume.yaml, collector.yaml, dashboard.yaml]
configMapGenerator:
  - name: textcnn
    options: {disableNameSuffixHash: true}
    literals: [REGISTRY=pvc://textcnn/registry]  # or s3://BUCKET/PATH, with the Secret textcnn-s3
images:  # Name the registry that you pushed to.
  - {name: textcnn-monitor, newName: textcnn-monitor}
