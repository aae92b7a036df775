# Written by `make compile`, from the source of `textcnn cluster manifests`.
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
    securityContext:
      runAsNonRoot: true
      runAsUser: 10001
      seccompProfile:
        type: RuntimeDefault
    logger:
      mode: all
      url: http://textcnn-collector:8090
      metadataHeaders:
      - Authorization
    model:
      modelFormat:
        name: textcnn-torchserve
      runtime: textcnn-torchserve
      storageUri: pvc://textcnn/registry/versions/VERSION
