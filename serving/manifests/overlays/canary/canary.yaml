# The newest storageUri gets a tenth of the traffic. Only Knative mode can split it.
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: textcnn
  annotations:
    serving.kserve.io/deploymentMode: Knative
spec:
  predictor:
    canaryTrafficPercent: 10
    scaleMetric: concurrency
    scaleTarget: 20
