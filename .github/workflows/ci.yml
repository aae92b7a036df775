name: CI
on:
  push: {branches: [main]}
  pull_request:
permissions: {contents: read}
env:
  PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
jobs:
  check:
    strategy:
      fail-fast: false
      matrix: {script: [.ci/run, scripts/try_wheel.sh]}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false, fetch-depth: 0}
      - uses: actions/setup-python@v6
        with: {python-version: "3.11", cache: pip, cache-dependency-path: constraints.txt}
      - uses: mamba-org/setup-micromamba@v2  # for the servers that the tests use
        with: {init-shell: none}
      - run: ${{ matrix.script }}
