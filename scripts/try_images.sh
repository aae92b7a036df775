#!/usr/bin/env bash
# Build each image with buildah, and run real work inside it as its own user.
#   TARGETS      which images; all of them unless set
#   BUILD_FLAGS  more flags for `buildah build`, such as --build-arg BASE_IMAGE=...
set -euo pipefail
cd "$(dirname "$0")/.."
export BUILDAH_ISOLATION=${BUILDAH_ISOLATION:-chroot}
work=$(mktemp -d)
container=
trap '[ -z "$container" ] || buildah rm "$container" >/dev/null; rm -rf "$work"' EXIT
chmod 777 "$work"
cp examples/feedback.csv scripts/inside_image.py pipelines/compiled/training.yaml "$work"
cp tests/fixtures/format-1.textcnn "$work/model.textcnn"
chmod 666 "$work"/*
version=$(textcnn --version)

for target in ${TARGETS:-pipeline kserve torchserve monitor pipeline-cuda}; do
  # shellcheck disable=SC2086
  buildah build --layers --quiet --target "$target" --tag "textcnn-$target:$version" \
    --build-arg "CODE_REVISION=$(git rev-parse HEAD)" ${BUILD_FLAGS:-} .
  container=$(buildah from --pull-never "textcnn-$target:$version")
  buildah run --volume "$work:/trial" "$container" -- python /trial/inside_image.py "$target"
  buildah rm "$container" >/dev/null
  container=
  echo "textcnn-$target:$version works"
done
