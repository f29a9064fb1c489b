#!/usr/bin/env bash
# What flamegraph-record records, and for how long: trees of processes, sleeping threads and other events.
# shellcheck disable=SC2016 # The recorded shells expand what is in single quotes.
# shellcheck source=tests/cli/record_lib.sh
. "$(dirname "$0")/record_lib.sh"

test_descendants_and_several_pids_are_recorded() {
	service srv real
	start 3 sh -c './srv 600000 & (./srv 600000 & wait) & ./srv 600000 & wait'
	local parent=$pid
	start 1 ./srv 600000
	local other=$pid
	start 1 ./srv 600000
	record_services -p "$parent,$other" -p "$other"
	collapse profile --pid --comm '^srv'
	assert_eq "$(cut -d';' -f1 folded | sort -u | wc -l)" 4
	assert_lacks folded "^srv-$pid;"
	assert_has profile/flamegraph.svg "srv-$other"
}

# As with a server that forks for each request: whichever worker is listed, it is gone when perf looks.
test_workers_that_end_as_perf_attaches_do_not_stop_it() {
	service srv real
	start 1 sh -c './srv 600000 & while :; do sh -c "echo \$\$ >>workers; exec sleep 600"; done 2>/dev/null'
	await test -s workers
	mkdir mock
	cat >mock/perf <<-END
		#!/bin/sh
		for listed; do :; done
		worker=\$(tail -n 1 workers)
		case ,\$listed, in *,\$worker,*)
			kill \$worker
			while [ \$(tail -n 1 workers) = \$worker ]; do sleep 0.01; done
		esac
		exec $(command -v perf) "\$@"
	END
	chmod +x mock/perf
	PATH=$PWD/mock:$PATH record_services -p "$pid"
	assert_named profile real
	assert_has err 'descendants that started while perf attached are not recorded \(1\)'
}

# A worker that is forked just before perf enables its events inherits them, but perf tells neither of
# the fork nor of the mappings. The first perf here is as silent about every process.
test_a_process_that_is_sampled_without_its_mappings_counts_as_missed() {
	need_perf_with --synth
	service srv real
	start 1 ./srv 600000
	mkdir mock
	printf '#!/bin/sh\nmkdir tried 2>/dev/null && set -- "$@" --synth=no\nexec %s "$@"\n' "$(command -v perf)" >mock/perf
	chmod +x mock/perf
	PATH=$PWD/mock:$PATH record_services -p "$pid"
	assert_named profile real
}

test_the_graph_of_a_plain_process_starts_with_its_thread() {
	service srv real
	start 1 ./srv 600000
	record_services -p "$pid"
	assert_has profile/flamegraph.svg '<title>srv '
	assert_lacks profile/flamegraph.svg "<title>(\[container|$(uname -n) )"
}

test_a_process_with_very_many_mappings_has_whole_stacks() {
	service srv real
	start 1 ./srv 600000 maps
	record_services -p "$pid"
	assert_lacks err 'timed out'
	assert_named profile real
}

test_without_a_duration_it_ends_with_the_last_descendant() {
	need pgrep
	service srv real
	mkfifo go
	start 1 sh -c 'echo $$ >ready; read -r line <go; ./srv 600000 &'
	begin_recording -p "$pid"
	assert_has err 'Ctrl-C ends it'
	# The parent is gone, and a perf that lags has not yet told of the child.
	local perf
	perf=$(pgrep -P "$recorder")
	kill -STOP "$perf"
	echo >go
	await are_ready 2
	sleep 1.2
	kill -CONT "$perf"
	let_run 10 "$(tail -n 1 ready)"
	kill -0 "$recorder"
	kill -KILL -- "-$pid"
	wait "$recorder"
	assert_named profile real
}

test_a_duration_ends_a_command_without_failure_and_spares_a_service() {
	need jq
	service srv real
	run 0 flamegraph-record --duration 0.3 -- ./srv 600000
	assert_lacks err 'left running'
	assert_between "$(jq '.monotonic_ns | .[1] - .[0]' profile/recording.json)" 0.3e9 100e9
	start 1 ./srv 600000
	run 0 flamegraph-record --duration 0.2 -p "$pid" -o attached
	assert_between "$(jq '.monotonic_ns | .[1] - .[0]' attached/recording.json)" 0.2e9 100e9
	kill -0 "$pid"
}

test_threads_that_sleep_throughout_count_with_their_stacks() {
	need_perf context-switches:k
	[ "$(uname -m)" = x86_64 ] || skip "/proc does not show the link register"
	service srv real
	start 1 ./srv 600000 threads
	cat "/proc/$pid/syscall" >/dev/null 2>&1 || skip "the registers of another process may not be read here"
	local mode
	for mode in dwarf fp; do
		await are_in_state S 2
		run 0 flamegraph-record --off-cpu --unwind $mode -p "$pid" --duration 0.5
		collapse profile --off-cpu
		assert_between "$(weight folded '^srv;[^[].*;nap;.*\[blocked\]')" 0.5e9 60e9
		assert_eq "$(weight folded ';listen_in;.*\[blocked\]')" "$(weight folded ';nap;')"
	done
	# A process that does not run at all leaves perf nothing to record.
	kill -STOP "$pid"
	await are_in_state T 3
	run 0 flamegraph-record --off-cpu -p "$pid" --duration 0.2
	collapse profile --off-cpu --tid
	assert_eq "$(cut -d';' -f1 folded | sort -u | wc -l)" 3
}

test_events_and_words_for_perf_are_passed_on() {
	service srv real
	run 0 flamegraph-record -e task-clock -e page-faults --perf-option=-c --perf-option 1000000 -- ./srv 100
	collapse-stacks --list-events profile >events
	assert_has events 'task-clock'
	assert_lacks events 'cpu-clock'
	assert_named profile real
	assert_eq "$(($(weight folded) % 1000000))" 0
}

run_tests
