# Everything that a namespace needs before its first pipeline run. docs/kubernetes.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../serving/manifests/runtimes, ../../monitoring/manifests, rbac.yaml, toolbox.yaml]
images:  # Name the registry that you pushed to.
  - {name: textcnn-kserve, newName: textcnn-kserve}
  - {name: textcnn-torchserve, newName: textcnn-torchserve}
  - {name: textcnn-monitor, newName: textcnn-monitor}
  - {name: textcnn-pipeline, newName: textcnn-pipeline}
