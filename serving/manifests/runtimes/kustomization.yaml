apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [kserve.yaml, torchserve.yaml]
images:  # Name the registry that you pushed to.
  - {name: textcnn-kserve, newName: textcnn-kserve}
  - {name: textcnn-torchserve, newName: textcnn-torchserve}
