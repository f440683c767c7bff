#!/usr/bin/env bash
# Fuzzes the GPU JPEG decoder's parser and stages on the host, against libjpeg-turbo, under ASan and UBSan.
#
# Usage: scripts/fuzz.sh [SECONDS]
#   Without SECONDS it is a short run from a fixed seed. An input that fails is left in build-fuzz/.

source "$(dirname "$0")/common.sh"

BUILD_DIR=build-fuzz
length=(-seed=1 -runs=20000)
(($# == 0)) || length=("-max_total_time=$1")

install_missing "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" clang-14 libclang-rt-14-dev
configure -DCMAKE_C_COMPILER=clang-14 -DCMAKE_CXX_COMPILER=clang++-14 -DHISTO_CUDA=OFF -DHISTO_SANITIZE=ON \
  "-DCMAKE_CXX_FLAGS=-fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp"
build --target histo_jpeg_seeds histo_jpeg_fuzzer

cd "$BUILD_DIR"
mkdir -p corpus
(cd corpus && ../histo_jpeg_seeds)
./histo_jpeg_fuzzer "${length[@]}" -timeout=20 -max_len=100000 -verbosity=0 -print_final_stats=1 corpus
