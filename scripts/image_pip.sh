#!/bin/sh
# pip inside an image build: `torch`, `extras LIST`, or any pip command.
set -eu
# A network that inspects TLS needs its certificates: --secret id=ca,src=FILE
if [ -s /run/secrets/ca ]; then export PIP_CERT=/run/secrets/ca; fi
case "$1" in
  torch) exec pip install -c constraints.txt ${TORCH_INDEX_URL:+--index-url "$TORCH_INDEX_URL"} torch ;;
  extras) exec pip install -c constraints.txt "$(echo /wheel/*.whl)[$2]" ;;
  *) exec pip "$@" ;;
esac
