#!/usr/bin/env bash
# The viewer, in headless Chromium.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/browser/lib.sh
. "$top/tests/browser/lib.sh"

test_the_viewer_in_a_browser() {
	browser_test viewer
}

run_tests
