apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: textcnn
  annotations:
    serving.kserve.io/deploymentMode: Standard
spec:
  predictor:
    minReplicas: 1
    maxReplicas: 4
    scaleMetric: cpu
    scaleTarget: 70
    logger: {mode: all, url: "http://textcnn-collector:8090"}  # from monitoring/manifests
    model:
      modelFormat: {name: textcnn-kserve}
      runtime: textcnn-kserve
      storageUri: pvc://textcnn/registry/versions/VERSION  # a folder from `export --format mar`, or a published version
