#!/usr/bin/env bash
# Each remedy that is printed for a folder of flamegraph-record is typed as it stands, and must cure the fault.
# shellcheck source=tests/cli/record_lib.sh
. "$(dirname "$0")/record_lib.sh"

# Sets $advised to the options that follow "with flamegraph-record" in the message that matches.
take_advice() {
	assert_has err "$1.* with flamegraph-record -"
	read -ra advised <<<"$(grep -E -m1 "$1" err | sed -E 's/.* with flamegraph-record (-[^,]*).*/\1/')"
}

test_a_deep_stack() {
	service srv real
	run 0 flamegraph-record --no-stitch -- ./srv 100 deep
	assert_has err 'deeper than the 32768 bytes.*, or leave out --no-stitch$'
	run 0 collapse-stacks profile
	assert_lacks err 'stitch|call-graph'
	take_advice 'deeper than the 32768 bytes'
	run 0 flamegraph-record "${advised[@]}" -- ./srv 100 deep
	assert_named profile 'descend;real'
}

test_a_stack_that_is_deeper_than_the_largest_copy() {
	service srv real -fno-omit-frame-pointer -DBALLAST=70000
	run 0 flamegraph-record --stack-size 65528 -- ./srv 100 deep
	take_advice 'deeper than the 65528 bytes'
	run 0 flamegraph-record --stack-size 65528 "${advised[@]}" -- ./srv 100 deep
	assert_lacks err 'deeper than'
	collapse profile
	assert_has folded ';main;serve;'
}

test_another_event() {
	service srv real
	run 0 flamegraph-record -e cpu-clock -e task-clock -- ./srv 100
	assert_has err 'showing cpu-clock; on this folder, flamegraph --event can choose task-clock '
	run 0 flamegraph --event task-clock profile
	assert_has out '<title>real '
}

# The advice is followed without a JVM, so it must only get past the check of the options.
test_another_profiler_is_advised_only_if_it_takes_the_options() {
	local options count=0
	for options in '' '-F 99' '--stack-size 8192' --perf-option=-v '-e page-faults' '--unwind fp'; do
		# shellcheck disable=SC2086 # It is a list of words.
		run 1 env PATH=/nonexistent "$build/bin/flamegraph-record" $options -- /bin/true
		grep -q 'by --profiler jfr$' err || continue
		count=$((count + 1))
		# shellcheck disable=SC2086
		flamegraph-record $options --profiler jfr -- /bin/true 2>err || [ $? = 1 ] || fail "$(cat err)"
	done
	assert_eq $count 2
}

test_lost_samples() {
	need pgrep
	service srv real
	start 1 ./srv 600000
	local mode perf
	for mode in dwarf,128K fp,4K; do
		begin_recording -p "$pid" --unwind "${mode%,*}" -F 2000 "--perf-option=-m${mode#*,}"
		perf=$(pgrep -P "$recorder")
		kill -STOP "$perf"
		let_run 30 "$pid"
		kill -CONT "$perf"
		# The kernel tells of a loss with the next sample that it has room for.
		await has_lost
		end_recording
		take_advice 'were lost'
		[[ $(id -u) = 0 || $mode == dwarf* ]] || continue
		run 0 flamegraph-record -o advised --unwind "${mode%,*}" "${advised[@]}" -- ./srv 50
		assert_lacks err 'were lost'
		rm -r profile
	done
}

has_lost() {
	[[ $(collapse-stacks --no-inline profile 2>&1 >/dev/null || true) == *'were lost'* ]]
}

test_perf_timing_out_on_the_mappings() {
	service srv real
	start 1 ./srv 600000 maps
	record_services -p "$pid" --perf-option=--proc-map-timeout=1
	take_advice 'perf timed out'
	record_services -p "$pid" --perf-option=--proc-map-timeout=1 "${advised[@]}"
	assert_named profile real
}

test_what_was_not_recorded() {
	need_perf context-switches:k
	service srv real
	run 0 flamegraph-record --unwind fp -- ./srv 50
	run 1 collapse-stacks --unwind dwarf profile
	take_advice 'no stack copies'
	run 0 flamegraph-record -o copies "${advised[@]}" -- ./srv 50
	assert_named copies real --unwind dwarf
	run 1 collapse-stacks --wall profile/profile.flame
	take_advice 'no samples of context switches'
	run 1 collapse-stacks --off-cpu profile
	take_advice 'no samples of context switches'
	run 0 flamegraph-record "${advised[@]}" -- ./srv 50
	assert_named profile real --wall
}

test_a_file_that_is_missing_from_the_folder() {
	service srv real
	run 0 flamegraph-record -- ./srv 100
	mkdir -p "copy$PWD"
	mv srv "copy$PWD"
	rm profile/binary-* profile/profile.flame
	run 0 collapse-stacks profile
	assert_has err 'srv: its file was not found; put a copy under --symfs$'
	assert_named profile real --symfs copy
}

run_tests
