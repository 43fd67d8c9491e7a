#!/usr/bin/env bash
# Makes the large PTX files that the benchmarks read, in DIR/candle and DIR/npp.
# They are other projects' code, so they are built here and never committed.
# Needs the tools of tools/toolkit.sh on PATH, and micromamba.
set -euo pipefail
mkdir -p "${1:?usage: make.sh DIR}"/{candle,npp}
out=$(cd "$1" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cargo new -q --lib "$scratch/fetch"
cargo add -q --manifest-path "$scratch/fetch/Cargo.toml" candle-kernels@=0.11.1
cargo vendor -q --manifest-path "$scratch/fetch/Cargo.toml" "$scratch/vendor" >/dev/null
for name in affine binary cast conv fill indexing quantized reduce sort ternary unary; do
  nvcc -ptx -arch=sm_80 -std=c++17 -O3 --expt-relaxed-constexpr \
    "$scratch/vendor/candle-kernels/src/$name.cu" -o "$out/candle/$name.ptx"
done

micromamba create -y -q -p "$scratch/npp" -c conda-forge libnpp=13.0
cd "$out/npp"
cuobjdump -xptx all "$scratch/npp/lib/libnppial.so.13" >/dev/null
