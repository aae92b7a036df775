name: Images
on:
  push: {tags: ["v*"]}
permissions: {}
jobs:
  push:
    permissions: {contents: read, packages: write}
    strategy:
      matrix: {target: [pipeline, pipeline-cuda, kserve, torchserve, monitor]}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - env: {TARGET: "${{ matrix.target }}", TOKEN: "${{ github.token }}"}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/textcnn-$TARGET:${GITHUB_REF_NAME#v}"
          docker build --target "$TARGET" --build-arg "CODE_REVISION=$GITHUB_SHA" --tag "$image" .
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          docker push "$image"
