# Sends every request and answer to the collector in monitoring/manifests.
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: textcnn
spec:
  predictor:
    logger:
      mode: all
      url: http://textcnn-collector:8090
