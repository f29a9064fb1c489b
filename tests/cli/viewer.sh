#!/usr/bin/env bash
# The viewer, in headless Chromium and Firefox.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/browser/lib.sh
. "$top/tests/browser/lib.sh"

test_the_viewer_in_a_browser() {
	browser_test viewer
}

test_keys_pointer_and_history() {
	browser_test interaction
}

test_functions_and_tiers() {
	browser_test functions
}

test_the_timeline() {
	browser_test timeline
}

test_waits_are_cut_at_the_ends_of_a_range() {
	need gcc
	need_perf cpu-clock:k
	gcc -O1 -fno-omit-frame-pointer "$top/tests/programs/waits.c" -o waits
	record -g -e context-switches/period=1/ --switch-events -o waits.data -- ./waits ten >/dev/null
	browser_test timeline --test-name-pattern 'real recordings'
}

test_the_main_paths_in_firefox() {
	need "${FIREFOX:-firefox-esr}"
	browser_test firefox
}

run_tests
