#!/usr/bin/env bash
# Put the real servers that the tests use into build/servers/bin: Kubernetes' API server and
# controllers, etcd, MinIO and llama.cpp from conda-forge, and promtool from Debian.
# Needs micromamba and apt.
set -euo pipefail
prefix=$(cd "$(dirname "$0")/.." && pwd)/build/servers
if [ ! -x "$prefix/bin/kube-apiserver" ]; then
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge \
    kubernetes-server kubernetes-client etcd minio-server actionlint
fi
if [ ! -x "$prefix/bin/llama-server" ]; then
  micromamba create --yes --quiet --prefix "$prefix-llama" --channel conda-forge 'llama.cpp=*=cpu*'
  ln -sf ../../servers-llama/bin/llama-server "$prefix/bin/"
fi
if [ ! -x "$prefix/bin/promtool" ]; then
  # Unpacked, not installed: installing the package would start Prometheus.
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  chmod 777 "$work"
  (cd "$work" && apt-get download -qq prometheus && dpkg --extract prometheus_*.deb .)
  cp "$work/usr/bin/promtool" "$prefix/bin/"
fi
