name: Metrics
on: pull_request
permissions: {contents: read}
env:
  PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
jobs:
  difference:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false, fetch-depth: 0}
      - uses: actions/setup-python@v6
        with: {python-version: "3.11", cache: pip, cache-dependency-path: constraints.txt}
      # Both sides run here, so no DVC remote, and no secret, is needed.
      - name: Reproduce the base
        env: {BASE: "${{ github.event.pull_request.base.sha }}"}
        run: |
          git checkout "$BASE"
          make run
          git update-index --no-assume-unchanged dvc.lock
          git add dvc.lock
          git -c user.name=ci -c user.email=ci@example.invalid commit --allow-empty -m "Base results"
          git tag base-results
      - name: Reproduce the pull request
        run: |
          git checkout "$GITHUB_SHA"
          make run
          .venv/bin/dvc metrics diff base-results --all --md >> "$GITHUB_STEP_SUMMARY"
          .venv/bin/dvc params diff base-results --md >> "$GITHUB_STEP_SUMMARY"
