#!/usr/bin/env bash
# Builds a wheel in dist/ that carries its libraries, for hosts with this machine's glibc or a newer one.
# It has machine code for every family of GPUs.
#
# Usage: [PYTHON=python3.12] scripts/wheel.sh [-DCMAKE_OPTION=VALUE...]

source "$(dirname "$0")/common.sh"

install_missing "${BUILD_PACKAGES[@]}" python3-venv python3-dev

python=${PYTHON:-python3}
tag=$("$python" -c 'import sys; print(sys.implementation.cache_tag)')
folder=build-wheel-$tag
tools=$PWD/$folder/tools/bin
[[ -x $tools/auditwheel ]] || {
  "$python" -m venv "$folder/tools"
  "$tools/pip" install --quiet --disable-pip-version-check auditwheel patchelf
}

heading "Building a wheel for $tag"
rm -f "$folder"/*.whl
CMAKE_ARGS="$*" "$tools/pip" wheel --disable-pip-version-check --no-deps -C "build-dir=$folder" -w "$folder" .
PATH=$tools:$PATH auditwheel repair -w dist "$folder"/*.whl
