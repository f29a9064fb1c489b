#!/usr/bin/env bash
# --time with times of day.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# By the JDK's "jfr print", its 78 samples lie between 10:15:27.060 and 10:15:28.575 UTC on
# 2026-12-25. 33 come before 10:15:28, and 20 before 10:15:27.78.
jfr=$top/tests/data/jfr/jdk17-exec.jfr.gz
early=33 late=45

# kept ZONE RANGE...: how many samples the ranges keep.
kept() {
	local ranges=("${@:2}")
	{ TZ=$1 collapse-stacks "${ranges[@]/#/--time=}" "$jfr" 2>/dev/null || true; } | weight -
}

test_times_are_local() {
	assert_eq "$(kept UTC 10:15:27,10:15:28)" $early
	assert_eq "$(kept UTC 10:15,10:15:27.78)" 20
	assert_eq "$(kept UTC 9:00,11:00)" 78
	assert_eq "$(kept UTC 10:15:28,)" $late
	assert_eq "$(kept UTC ,10:15:28)" $early
	assert_eq "$(kept UTC 1:00,)" 78
	assert_eq "$(kept UTC 23:00,)" 0
	assert_eq "$(kept UTC 10:15:28, ,0.001)" $((late + 1))
	assert_eq "$(kept IST-5:30 15:45:28,15:46)" $late
	assert_eq "$(kept IST-5:30 10:15,10:16)" 0
}

test_midnight_may_fall_within_a_range_or_a_recording() {
	local zone=ABC-13:44:32
	assert_eq "$(kept $zone 23:59,0:01)" 78
	assert_eq "$(kept $zone 23:59,00:00)" $early
	assert_eq "$(kept $zone 00:00,00:01)" $late
	assert_eq "$(kept $zone 00:00,)" $late
	assert_eq "$(kept ABC-13:45 23:59,0:00:28)" $early
}

# Summer time ends at 10:15:28 UTC, when these clocks go back from 11:15:28 to 10:15:28.
test_the_clocks_may_go_back() {
	local zone=STD0DST,J1/0,J359/11:15:28
	assert_eq "$(kept $zone 11:15,11:15:27.78)" 20
	assert_eq "$(kept $zone 10:15:28,10:16)" $late
}

test_a_date_chooses_the_day() {
	assert_eq "$(kept UTC '2026-12-25 10:15:28,2026-12-26T00:00')" $late
	assert_eq "$(kept UTC 2026-12-25T10:15,10:15:28)" $early
	assert_eq "$(kept UTC 2026-12-24T10:15,10:16)" 0
}

test_a_miss_tells_when_the_samples_were_taken() {
	TZ=UTC run 1 collapse-stacks --time 3:00,3:01 "$jfr"
	assert_has err 'which span 1\.514 s: 2026-12-25 10:15:27\.060 to 10:15:28\.574 UTC'
}

test_bad_ranges_and_inputs_without_a_clock_are_refused() {
	local range
	for range in '24:00,' '10:60,' '10:15:60,' '10:,' '10:15:,' '2026-02-30T10:00,' '2026-12-25,' -1,2; do
		run 2 collapse-stacks --time "$range" "$jfr"
		assert_has err 'is not FROM,TO'
	done
	run 2 collapse-stacks --time 10:15,30 "$jfr"
	assert_has err 'mixes seconds and a time of day'
	run 2 collapse-stacks --time 10:16,10:15 "$jfr"
	assert_has err 'ends before it begins'
	printf 'app 1 1.000000: 1 cycles:\n\t10 f (/a)\n' >text
	run 1 collapse-stacks --time 0:00,0:01 text
	assert_has err 'does not tell the time of day'
}

run_tests
