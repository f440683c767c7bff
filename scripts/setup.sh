#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that are missing, builds histo, and counts the samples in data/.
# CUDA is used if it is there, and never installed. Machine code is made for the GPUs that are here; any other
# compiles the PTX on first use. -DHISTO_GPUS=all makes it for every family.
#
# Usage: [BUILD_DIR=build] scripts/setup.sh [CMAKE_OPTION...]

source "$(dirname "$0")/common.sh"

install_missing "${BUILD_PACKAGES[@]}"

heading "Building $BUILD_DIR/histo"
configure -DHISTO_TESTS=OFF -DHISTO_GPUS=local -DHISTO_UNITY=ON "$@"
build --target histo

heading "$BUILD_DIR/histo data/samples"
"$BUILD_DIR/histo" data/samples
