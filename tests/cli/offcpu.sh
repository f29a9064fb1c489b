#!/usr/bin/env bash
# --off-cpu and --wall on real recordings of a program that sleeps and spins by known amounts.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

switches=context-switches/period=1/

# record_waits MODE OPTION...: leaves the time that the program took to sleep in the file "slept".
record_waits() {
	need gcc
	need_perf cpu-clock:k -m 16M
	gcc -O1 -g "$top/tests/programs/waits.c" -o waits
	perf record --quiet --no-buildid-cache --no-bpf-event --call-graph dwarf -m 16M -o perf.data \
		"${@:2}" -- ./waits "$1" >slept
}

# Checks that the waits under the sleeping stack come to between LEAST and what the program timed.
assert_slept() {
	assert_between "$(weight out '^waits;_start;.*;main;sleeper;.*;\[blocked\] ')" "$1" "$(cat slept)"
}

test_ten_sleeps_by_the_software_event() {
	record_waits ten -e $switches --switch-events
	run 0 collapse-stacks --off-cpu perf.data
	assert_slept 475e6
	assert_eq "$(grep -cvE ';\[(blocked|preempted)\] [0-9]+$' out || true)" 0
	mv out plain
	run 0 collapse-stacks --off-cpu --stitch perf.data
	assert_eq "$(weight out)" "$(weight plain)"
	run 0 flamegraph --off-cpu perf.data
	assert_has out '\[blocked\]'
}

test_ten_sleeps_by_the_tracepoint() {
	need_perf sched:sched_switch
	record_waits ten -e sched:sched_switch --switch-events
	run 0 collapse-stacks --off-cpu perf.data
	assert_slept 475e6
}

test_sleeping_and_spinning_are_half_and_half() {
	record_waits half -e cpu-clock/freq=199/ -e $switches --switch-events
	run 0 collapse-stacks --wall --exclude '^\[preempted\]$' perf.data
	assert_slept 950e6
	# A hypervisor's steal time counts on the sampling clock, but not on the program's.
	assert_between "$(weight out ';main;spinner')" 850e6 1500e6
	run 0 collapse-stacks --off-cpu --exclude '^\[preempted\]$' perf.data
	assert_between "$(weight out ';main;spinner')" 0 100e6
}

test_the_suggested_command_works() {
	record_waits once -e cpu-clock
	run 1 collapse-stacks --wall perf.data
	local command
	command=$(sed -n 's/.*record with: \(perf record .*\) -- COMMAND$/\1/p' err)
	$command --quiet --no-buildid-cache --no-bpf-event -o - -- sh -c './waits once >slept' >pipe.data
	run 0 collapse-stacks --wall - <pipe.data
	assert_between "$(weight out '^waits;.*nanosleep.*;\[blocked\] ')" 45e6 "$(cat slept)"
}

test_the_tracepoint_of_one_process_is_not_enough() {
	need_perf sched:sched_switch
	record_waits once -e sched:sched_switch
	run 1 collapse-stacks --off-cpu perf.data
	assert_has err 'record with: perf record .*--switch-events'
}

run_tests
