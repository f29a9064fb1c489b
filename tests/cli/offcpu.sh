#!/usr/bin/env bash
# --off-cpu and --wall on real recordings of a program that sleeps and spins by known amounts.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

switches=context-switches/period=1/

# record_waits MODE OPTION...: leaves the time that the program took to sleep in the file "slept".
# perf is given the program's clock, as its own may run faster.
record_waits() {
	need gcc
	need_perf cpu-clock:k -m 16M
	gcc -O1 -g "$top/tests/programs/waits.c" -o waits
	perf record --quiet --no-buildid-cache --no-bpf-event --call-graph dwarf -m 16M -k CLOCK_MONOTONIC -o perf.data \
		"${@:2}" -- ./waits "$1" >slept
}

# Checks that the waits in the sleeps come to between LEAST and what the program timed. A thread
# that is preempted on its way to sleep spends some of the time so.
assert_slept() {
	assert_between "$(weight out '^waits;_start;.*;main;sleeper;.*nanosleep')" "$1" "$(cat slept)"
}

# The nanoseconds from each switch that perf script shows as no preemption to the switch back.
blocked_by_perf() {
	perf script --ns --show-switch-events -G -F time 2>/dev/null | awk -F '[.:]' '
		NR == 1 { first = $1 }
		{ now = ($1 - first) * 1e9 + $2 }
		/SWITCH OUT/ { left = now; is_blocked = !/preempt/ }
		/SWITCH IN/ && is_blocked { sum += now - left; is_blocked = 0 }
		END { printf "%.0f\n", sum }'
}

test_ten_sleeps_by_the_software_event() {
	record_waits ten -e $switches --switch-events
	run 0 collapse-stacks --off-cpu perf.data
	assert_slept 475e6
	assert_eq "$(weight out ';\[blocked\] ')" "$(blocked_by_perf)"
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

test_wall_time_is_the_waits_and_the_ticks_of_the_clock() {
	record_waits half -e cpu-clock/freq=199/ -e $switches --switch-events
	run 0 collapse-stacks --off-cpu perf.data
	assert_slept 475e6
	grep -E ';\[(blocked|preempted)\] ' out >waits.folded
	run 0 collapse-stacks --wall perf.data
	grep -E ';\[(blocked|preempted)\] ' out | cmp - waits.folded
	grep -vE ';\[(blocked|preempted)\] ' out >running
	# A hypervisor's steal time counts on the sampling clock but not on the program's, so perf tells how long it ran.
	perf script -G -F period,event 2>/dev/null | awk '/cpu-clock/ { print "tick", $1 }' >ticks
	assert_eq "$(weight running)" "$(weight ticks)"
	assert_between "$(share running ';main;spinner')" 50 100
}

test_the_suggested_command_works() {
	record_waits once -e cpu-clock
	run 1 collapse-stacks --wall perf.data
	local command
	command=$(sed -n 's/.*record with: \(perf record .*\) -- COMMAND$/\1/p' err)
	$command --quiet --no-buildid-cache --no-bpf-event -k CLOCK_MONOTONIC -o - -- sh -c './waits once >slept' >pipe.data
	run 0 collapse-stacks --wall - <pipe.data
	assert_between "$(weight out '^waits;.*nanosleep.*;\[(blocked|preempted)\] ')" 45e6 "$(cat slept)"
}

test_the_tracepoint_of_one_process_is_not_enough() {
	need_perf sched:sched_switch
	record_waits once -e sched:sched_switch
	run 1 collapse-stacks --off-cpu perf.data
	assert_has err 'record with: perf record .*--switch-events'
}

run_tests
