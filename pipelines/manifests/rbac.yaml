# Written by `make compile`, from the source of `textcnn cluster manifests`.
# What a rollout does to the name's one InferenceService, and nothing else.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: textcnn-deployer
rules:
  - apiGroups: [serving.kserve.io]
    resources: [inferenceservices]
    verbs: [create]  # Kubernetes cannot limit this verb by name.
  - apiGroups: [serving.kserve.io]
    resources: [inferenceservices]
    resourceNames: ["textcnn"]
    verbs: [get, patch, delete]  # delete undoes a first rollout that failed
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [textcnn-predictor, textcnn-canary-predictor]
    verbs: [get]  # to see whether the new pods have replaced the old
  - apiGroups: [""]
    resources: [pods, events]
    verbs: [list]  # to say why a rollout failed
  # The lease by which rollouts take turns
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [textcnn-rollout]
    verbs: [get, update]
  # The account through which KServe finds the S3 Secret
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [create]
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: [textcnn-storage]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: textcnn-deployer
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: textcnn-deployer}
subjects:
  # The account that runs pipeline pods. Under multi-user Kubeflow it is default-editor.
  - {kind: ServiceAccount, name: "pipeline-runner"}
  - {kind: ServiceAccount, name: textcnn-toolbox}
