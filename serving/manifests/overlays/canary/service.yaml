# Written by `make compile`, from the source of `textcnn cluster manifests`.
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: textcnn
  annotations:
    serving.kserve.io/deploymentMode: Knative
spec:
  predictor:
    minReplicas: 1
    maxReplicas: 4
    scaleMetric: concurrency
    scaleTarget: 20
    logger:
      mode: all
      url: http://textcnn-collector:8090
      metadataHeaders:
      - Authorization
    model:
      modelFormat:
        name: textcnn-kserve
      runtime: textcnn-kserve
      storageUri: pvc://textcnn/registry/versions/VERSION
    canaryTrafficPercent: 10
