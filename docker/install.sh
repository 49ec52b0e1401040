#!/bin/sh
# Installs Caltrop from the current folder into PREFIX/caltrop, and with `gpu` vLLM into PREFIX/vllm.
# Usage: docker/install.sh PREFIX cpu|gpu
set -eu
prefix=$1
extras=study,cluster,domains
if [ "$2" = gpu ]; then extras=$extras,4bit; fi

python3 -m venv "$prefix/caltrop"
"$prefix/caltrop/bin/pip" install --no-cache-dir --constraint constraints.txt ".[$extras]"
if [ "$2" = gpu ]; then
  python3 -m venv "$prefix/vllm"
  "$prefix/vllm/bin/pip" install --no-cache-dir ".[vllm]"
fi
