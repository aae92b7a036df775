name: Deploy to kind
on:
  workflow_dispatch:
permissions: {contents: read}
env:
  KSERVE: https://github.com/kserve/kserve/releases/download/v0.20.0
  CERT_MANAGER: https://github.com/cert-manager/cert-manager/releases/download/v1.17.0
jobs:
  predict:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {target: kserve, folder: base}
          - {target: torchserve, folder: overlays/torchserve}
    env: {TARGET: "${{ matrix.target }}", FOLDER: "${{ matrix.folder }}"}
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - uses: helm/kind-action@v1
        with: {cluster_name: kind}
      - name: Install KServe
        run: |
          kubectl apply -f "$CERT_MANAGER/cert-manager.yaml"
          kubectl -n cert-manager wait --for=condition=Available --timeout=5m deployment --all
          kubectl create namespace kserve
          kubectl apply --server-side -f "$KSERVE/kserve.yaml"
          kubectl -n kserve rollout status --timeout=5m deployment/kserve-controller-manager
      - name: Load the image and a model
        run: |
          pip install -c constraints.txt .
          image="textcnn-$TARGET:$(textcnn --version)"
          docker build --target "$TARGET" --tag "$image" .
          kind load docker-image "$image"
          textcnn export tests/fixtures/format-1.textcnn --format mar -o store/registry/versions/VERSION
          docker cp store kind-control-plane:/store
          kubectl apply -f .github/kind-volume.yaml
      - name: Deploy, and send predictions
        run: |
          kubectl apply -k "serving/manifests/$FOLDER"
          kubectl wait --for=condition=Ready --timeout=10m inferenceservice/textcnn
          kubectl port-forward deployment/textcnn-predictor 8080:8080 &
          sleep 5
          textcnn check tests/fixtures/format-1.textcnn http://127.0.0.1:8080
      - if: failure()
        run: kubectl describe inferenceservices,pods
