apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [volume.yaml, collector.yaml, dashboard.yaml]
images:  # Name the registry that you pushed to.
  - {name: textcnn-monitor, newName: textcnn-monitor}
