#!/usr/bin/env bash
# The timeline in the still picture, and what it adds to the file. viewer.sh tests its use.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# samples COUNT MICROSECONDS PROGRAM: perf script text of a sample every so often. The awk PROGRAM
# sets "leaf" from the sample's number "i", and may change "tid" or "period", or skip it by "continue".
samples() {
	awk -v count="$1" -v step="$2" 'BEGIN {
		srand(1)
		for (i = 0; i < count; i++) {
			tid = 7; period = step * 1000
			'"$3"'
			printf "app 7/%d %.6f: %d cpu-clock:\n\t1 %s (/bin/app)\n\t2 main (/bin/app)\n\n",
				tid, 100 + i * step / 1e6, period, leaf
		}
	}' >in
}

# runs PATTERN: the tenths of a second at which the strip's layer that matches rises and falls.
runs() {
	local columns
	columns=$(sed -n 's/.*id="activity" viewBox="0 -40 \([0-9]*\) .*/\1/p' out)
	grep -a "^<path $1.* d=\"M0 0h" out | grep -o 'h[0-9]*V[0-9]*' |
		awk -F '[hV]' -v columns="$columns" '{
			at += $2
			if (($3 >= 20) != high) printf "%s%.0f", (n++ ? " " : ""), at / columns * 40
			high = $3 >= 20
		}'
}

test_a_busy_stall_is_marked_as_a_burst() {
	samples 4000 1000 'leaf = i % 1000 >= 600 && i % 1000 < 700 ? "compact" : "step" int(rand() * 9)'
	run 0 flamegraph in
	assert_eq "$(runs 'class="burst"')" "6 7 16 17 26 27 36 37"
	assert_eq "$(grep -ao '>bursts of [^<]*<' out)" ">bursts of compact<"
	need xmllint
	xmllint --noout out
}

test_a_stall_is_found_in_one_of_many_threads() {
	samples 32000 125 'tid = i % 8; period = 1e6
		leaf = tid == 3 && i % 8000 < 800 ? "compact" : "step" int(rand() * 9)'
	run 0 flamegraph in
	assert_eq "$(grep -ao '>bursts of [^<]*<' out)" ">bursts of compact<"
}

test_one_stall_is_a_burst_if_the_same_work_goes_on() {
	samples 4000 1000 'leaf = i >= 2600 && i < 2700 ? "compact" : "step" int(rand() * 9)'
	run 0 flamegraph in
	assert_eq "$(runs 'class="burst"')" "26 27"
}

test_a_stall_between_two_steps_of_a_loop_is_a_burst() {
	samples 8000 1000 'leaf = i % 1000 < 450 ? "update" : i % 1000 < 550 ? "compact" : "render"'
	run 0 flamegraph in
	assert_eq "$(grep -ao '>bursts of [^<]*<' out)" ">bursts of compact<"
}

test_phases_are_no_bursts() {
	local program
	for program in 'leaf = "phase" int(i / 400)' \
		'leaf = i < 200 ? "start" : i >= 3800 ? "finish" : "step" int(rand() * 9)' \
		'leaf = i >= 1500 && i < 2500 ? "long" : "step" int(rand() * 9)'; do
		samples 4000 1000 "$program"
		run 0 flamegraph in
		assert_lacks out '>bursts of [^<]*<'
	done
}

test_an_idle_stall_is_a_gap() {
	samples 4000 1000 'leaf = "step" int(rand() * 9); if (i % 1000 >= 600 && i % 1000 < 700) continue'
	run 0 flamegraph in
	assert_eq "$(runs fill)" "0 6 7 16 17 26 27 36 37 40"
	assert_lacks out '>bursts of [^<]*<'
}

test_the_axis_counts_as_the_time_option_does() {
	samples 4000 1000 'leaf = "work"'
	run 0 flamegraph --time 2,3 --width 520 in
	assert_eq "$(sed -n 's/.*<text x="\([0-9]*\)".*>\([0-9.]*\) s<.*/\2@\1/p' out | xargs)" \
		"2@13 2.2@113 2.4@213 2.6@313 2.8@413"
}

test_inputs_without_one_course_in_time_have_no_timeline() {
	local arguments
	samples 100 1000 'leaf = "work"'
	echo 'a 1' >folded
	for arguments in folded 'in in' '--diff in in' '--no-timeline in' '--flamechart in in'; do
		# shellcheck disable=SC2086
		run 0 flamegraph $arguments
		assert_lacks out 'id="activity"'
	done
}

test_a_chart_says_which_threads_it_leaves_out() {
	samples 4000 1000 'leaf = "work"; tid = 100 + i % 40'
	run 0 flamegraph --flamechart in
	assert_eq "$(grep -ac '<title>thread 1[0-9][0-9] app (100 samples' out)" 32
	assert_has out '>Not drawn: the least busy 8 of 40 threads, with 20.00%<'
}

test_it_adds_at_most_four_bytes_a_sample() {
	samples 60000 1000 'leaf = "f" int(rand() * 20000); tid = int(rand() * 16)'
	assert_between $(($(flamegraph in | wc -c) - $(flamegraph --no-timeline in | wc -c))) 1 240000
}

run_tests
