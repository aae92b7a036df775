name: Deploy to kind
on:
  workflow_dispatch:
permissions: {contents: read}
env:
  KSERVE: https://github.com/kserve/kserve/releases/download/v0.20.0
  CERT_MANAGER: https://github.com/cert-manager/cert-manager/releases/download/v1.17.0
  KFP: github.com/kubeflow/pipelines/manifests/kustomize
  KFP_VERSION: 2.18.0
jobs:
  whole-way:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: helm/kind-action@v1
        with: {cluster_name: kind}
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - name: Install KServe
        run: |
          kubectl apply -f "$CERT_MANAGER/cert-manager.yaml"
          kubectl -n cert-manager wait --for=condition=Available --timeout=5m deployment --all
          kubectl create namespace kserve
          # The release holds objects of its own kinds, so their definitions must be there first.
          kubectl apply --server-side -f "$KSERVE/kserve-crds.yaml"
          kubectl wait --for=condition=Established --timeout=2m crd --all
          kubectl apply --server-side -f "$KSERVE/kserve.yaml"
          kubectl -n kserve rollout status --timeout=5m deployment/kserve-controller-manager
      - name: Let KServe do without Istio and an ingress
        run: |
          kubectl -n kserve get configmap inferenceservice-config -o json \
            | jq '.data.ingress |= (fromjson | .disableIngressCreation = true | tojson)
                | .data.deploy = "{\"defaultDeploymentMode\": \"Standard\"}"' \
            | kubectl replace -f -
      - name: Install Kubeflow Pipelines, and let volumes be shared
        run: |
          kubectl apply -k "$KFP/cluster-scoped-resources?ref=$KFP_VERSION"
          kubectl wait --for=condition=Established --timeout=2m crd --all
          kubectl apply -k "$KFP/env/platform-agnostic?ref=$KFP_VERSION"
          kubectl -n kubeflow wait --for=condition=Available --timeout=15m deployment --all
          kubectl patch -n local-path-storage configmap local-path-config --patch-file .github/kind-volume.yaml
          kubectl -n local-path-storage rollout restart deployment
      - name: Load the images
        run: |
          version=$(sed -n 's/^__version__ = "\(.*\)"/\1/p' model/textcnn/__init__.py)
          for target in kserve torchserve monitor pipeline; do
            docker build --target "$target" --tag "textcnn-$target:$version" .
            kind load docker-image "textcnn-$target:$version"
          done
      - name: Go the whole way
        env: {PIP_EXTRA_INDEX_URL: "https://download.pytorch.org/whl/cpu"}
        run: |
          kubectl -n kubeflow port-forward service/ml-pipeline 8888 &
          make test-cluster KUBECONFIG="$HOME/.kube/config" HOST=http://127.0.0.1:8888 NAMESPACE=kubeflow
      - if: failure()
        run: kubectl -n kubeflow describe inferenceservices,pods
