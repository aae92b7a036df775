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
      matrix: {runtime: [kserve, torchserve]}
    env: {RUNTIME: "${{ matrix.runtime }}"}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: helm/kind-action@v1
        with: {cluster_name: kind}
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
      - name: Load the images, and set the namespace up
        run: |
          version=$(sed -n 's/^__version__ = "\(.*\)"/\1/p' model/textcnn/__init__.py)
          for target in "$RUNTIME" monitor pipeline; do
            docker build --target "$target" --tag "textcnn-$target:$version" .
            kind load docker-image "textcnn-$target:$version"
          done
          kubectl apply -f .github/kind-volume.yaml
          kubectl apply -k pipelines/manifests
          kubectl wait --for=condition=Complete --timeout=5m job/textcnn-prepare-volume
          kubectl wait --for=condition=Available --timeout=5m deployment --all
      - name: A good rollout, a broken one, and a rollback
        run: |
          toolbox() { kubectl exec -i deployment/textcnn-toolbox -- "$@"; }
          toolbox tee /tmp/rows.csv < examples/feedback.csv > /dev/null
          toolbox python - "$RUNTIME" < scripts/try_rollouts.py
      - if: failure()
        run: kubectl describe inferenceservices,pods
