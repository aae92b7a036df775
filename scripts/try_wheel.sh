#!/usr/bin/env bash
# Install the wheel, and then the Git URL, in new environments outside the checkout; train and predict.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
pip_in() { "$1/bin/pip" "$2" --quiet --disable-pip-version-check -c "$root/constraints.txt" "${@:3}"; }
predicts() { "$1/bin/textcnn" predict m.textcnn 快递还没到 | grep 物流; }

python3 -m venv wheel
pip_in wheel wheel --no-deps --wheel-dir dist "$root"
cp "$root/tests/fixtures/format-1.textcnn" m.textcnn
pip_in wheel install dist/*.whl
predicts wheel  # The base install, without torch.
pip_in wheel download --only-binary :all: --dest arm --platform manylinux2014_aarch64 \
  --platform manylinux_2_27_aarch64 --platform manylinux_2_28_aarch64 dist/*.whl
pip_in wheel install "$(echo dist/*.whl)[train]"

python3 -m venv url
pip_in url install "textcnn-mlops[train] @ git+file://localhost$root"
for environment in wheel url; do
  "$environment/bin/textcnn" train "$root/examples/feedback.csv" -o m.textcnn 2>/dev/null
  predicts "$environment"
done
