#!/usr/bin/env bash
# Installs what the tests need, builds them, and runs them: GoogleTest through ctest, then pytest.
# Tests that need a GPU are listed as skipped where there is none.
#
# Usage: [BUILD_DIR=build] scripts/test.sh [--slow] [CMAKE_OPTION...]
#   --slow  also runs the tests of huge inputs

source "$(dirname "$0")/common.sh"

selection=(-m "not slow")
if [[ ${1:-} == --slow ]]; then
  selection=()
  shift
fi

install_missing "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
install_python scripts/requirements-test.txt

heading "Building in $BUILD_DIR"
configure -DHISTO_TESTS=ON "$@"
build

status=0
heading "ctest"
ctest --test-dir "$BUILD_DIR" --parallel "$(nproc)" --output-on-failure --no-tests=error --timeout 900 || status=1
heading "pytest"
HISTO=$(realpath "$BUILD_DIR/histo") .venv/bin/python -m pytest "${selection[@]}" || status=1
exit $status
