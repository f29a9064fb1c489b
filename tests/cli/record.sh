#!/usr/bin/env bash
# flamegraph-record with native programs: its folder, its exit statuses, and what it says when it cannot record.
# shellcheck source=tests/cli/record_lib.sh
. "$(dirname "$0")/record_lib.sh"

need_program() {
	need_recorder
	need cc
	[ -e "$scratch/work" ] || cc -O1 -g -fomit-frame-pointer -o "$scratch/work" "$top/tests/programs/spin_sleep.c"
	cp "$scratch/work" .
}

# Puts first on PATH a perf that runs the given shell code.
mock_perf() {
	mkdir mock
	printf '#!/bin/sh\n%s\n' "$1" >mock/perf
	chmod +x mock/perf
	PATH=$PWD/mock:$PATH
}

test_a_native_command_is_unwound_by_dwarf_and_drawn() {
	need_program
	need jq
	mkdir home
	HOME=$PWD/home run 0 flamegraph-record -- ./work 200
	assert_has err 'unwinding by DWARF'
	assert_eq "$(cat out)" ""
	assert_has profile/flamegraph.svg '<title>spin '
	assert_has <(grep -m1 '^ *[0-9.]*% ' err) ' spin$'
	assert_between "$(grep -c '^ *[0-9.]*% ' err)" 1 5
	assert_eq "$(find home -type f)" ""
	assert_eq "$(jq .version profile/recording.json)" 1
	assert_eq "$(jq -r '.files[], "recording.json"' profile/recording.json | sort)" "$(ls profile)"
	# The folder outlasts a move, and the rebuild that comes before a comparison.
	mv profile moved
	cp /bin/true work
	collapse moved
	assert_lacks folded.err '/work[: ]'
	cmp moved/binary-*.elf "$scratch/work"
	assert_between "$(share folded '^work;_start;.*;main;spin' ';spin')" 90 100
}

test_the_folder_has_the_kernel_symbols_that_were_used() {
	need_perf cpu-clock:k
	grep -q '^0*[1-9a-f].* _stext$' /proc/kallsyms || skip "kernel addresses are hidden"
	run 0 flamegraph-record --unwind fp -- dd if=/dev/urandom of=/dev/null bs=1M count=40
	assert_has err 'unwinding by frame pointers'
	assert_between "$(wc -l <profile/kallsyms)" 5 5000
	collapse profile --kernel --kallsyms /proc/kallsyms
	mv folded whole
	collapse profile --kernel --kallsyms profile/kallsyms
	assert_has folded 'read.*_\[k\]'
	cmp folded whole
	# A function without its end would lend its name to those after it, which are not there.
	assert_has profile/kallsyms '^[0-9a-f]+ d '
}

test_the_commands_failing_status_wins() {
	need_program
	run 7 flamegraph-record -- ./work 50 0 7
	[ -s profile/flamegraph.svg ]
	run 127 flamegraph-record -- ./absent
	assert_has err 'cannot run ./absent: No such file'
	run 126 flamegraph-record -- "$top/tests/programs/spin_sleep.c"
	[ -s profile/flamegraph.svg ] || fail "a command that cannot run cost the last recording"
	run 137 flamegraph-record -- sh -c 'kill -KILL $$'
}

test_a_run_too_short_is_only_a_warning() {
	need_recorder
	run 0 flamegraph-record -F 1 -- true
	assert_has err 'warning: no samples'
	[ ! -e profile/flamegraph.svg ]
}

# shellcheck disable=SC2016 # No shell may expand these but the recorded one.
test_the_command_keeps_its_arguments_streams_and_environment() {
	need_recorder
	local options='-Da="b  c" -Dd='\''$(e)'\'
	echo in | JAVA_TOOL_OPTIONS=$options NODE_OPTIONS=--no-warnings PYTHONPERFSUPPORT=0 run 0 flamegraph-record \
		sh -c 'cat; printf "%s\n" "$1" "$PATH" "$JAVA_TOOL_OPTIONS" "$NODE_OPTIONS" "${PYTHON_PERF_JIT_SUPPORT-unset}"' sh '-o $(a); "b'
	mapfile -t lines <out
	assert_eq "${lines[0]} ${lines[1]}" 'in -o $(a); "b'
	assert_eq "${lines[2]}" "$PATH"
	[[ ${lines[3]} == -XX:+UnlockDiagnosticVMOptions*" $options" ]] || fail "${lines[3]}"
	[[ ${lines[4]} == --perf-prof*" --no-warnings" ]] || fail "${lines[4]}"
	assert_eq "${lines[5]}" unset
}

test_an_interrupt_ends_the_recording_and_still_draws() {
	need pgrep
	need_program
	local status=0
	background flamegraph-record -- ./work 100 600000
	await test -e started
	await grep -q '^State:.S' "/proc/$(pgrep -x -P "$pid" work)/status"
	kill -INT "$pid"
	wait "$pid" || status=$?
	assert_eq $status 130
	assert_has profile/flamegraph.svg '<title>spin '
}

test_a_running_process_is_recorded_and_left_alone() {
	need_program
	background ./work 600000
	await test -e started
	services=("$pid")
	record_services -p "$pid"
	collapse profile
	assert_has folded '^work;_start;.*;main;spin'
	run 1 flamegraph-record -p "$pid" --duration 1 --profiler jfr
	assert_has err 'no HotSpot JVM'
	kill -0 "$pid"
}

test_off_cpu_time_is_recorded_and_drawn() {
	need_perf context-switches:k
	need_program
	run 0 flamegraph-record --off-cpu -- ./work 100 300
	assert_has profile/flamegraph.svg '<title>doze '
	assert_has profile/flamegraph.svg '<title>spin '
	collapse profile --off-cpu
	assert_between "$(weight folded ';main;doze')" 290000000 30000000000
}

test_a_wait_that_outlasts_the_recording_counts_to_its_end() {
	need_perf context-switches:k
	need_program
	mkfifo go
	background sh -c 'read -r line <go; exec ./work 0 600000'
	begin_recording --off-cpu -p "$pid" --duration 600
	echo >go
	await test -e started
	await grep -q '^State:.S' "/proc/$pid/status"
	# Asleep, it leaves no record that could tell how long the recording went on.
	sleep 0.3
	end_recording
	collapse profile --off-cpu
	assert_between "$(weight folded ';main;doze')" 250e6 60e9
}

has_spun() {
	collapse-stacks profile 2>/dev/null | grep ';main;spin' >/dev/null
}

# perf can lose the end of a large last write, so it is kept writing small ones.
test_perf_is_kept_writing() {
	need_program
	begin_recording -- ./work 100 600000
	await has_spun
	end_recording 143
}

test_a_refused_run_leaves_the_earlier_recording() {
	need_program
	run 0 flamegraph-record -- ./work 50
	run 0 flamegraph-record -- ./work 50
	assert_eq "$(find profile -name '.?*')" ""
	cp -a profile before
	mock_perf 'echo "No permission" >&2; exit 255'
	run 1 flamegraph-record --off-cpu -- true
	assert_lacks err 'profiler jfr'
	diff -r before profile
}

test_only_a_folder_of_our_own_is_reused() {
	need_recorder
	mkdir theirs
	echo precious >theirs/perf.data
	run 1 flamegraph-record -o theirs -- touch ran
	assert_has err 'neither empty nor a recording'
	echo '{"version": 1}' >theirs/recording.json
	run 1 flamegraph-record -o theirs -- touch ran
	run 1 flamegraph-record -o theirs/perf.data -- touch ran
	assert_eq "$(cat theirs/perf.data)" precious
	[ ! -e ran ]

	run 0 flamegraph-record -o a/b/ -- true
	echo mine | tee a/b/notes.txt >a/b/perf-1.map
	run 1 flamegraph-record -o a/b -- true
	assert_has err 'perf-1.map is not part of the recording'
	rm a/b/perf-1.map
	run 1 flamegraph-record -o a/b -- flamegraph-record -o a/b -- true
	assert_has err 'another flamegraph-record is recording'
	assert_eq "$(cat a/b/notes.txt)" mine
}

test_a_link_in_place_of_a_side_file_is_not_copied() {
	need_program
	echo secret >secret
	# shellcheck disable=SC2016 # The recorded shell expands these.
	run 0 flamegraph-record -- sh -c 'echo $$; ln -sf "$PWD/secret" /tmp/perf-$$.map; exec ./work 50'
	rm "/tmp/perf-$(cat out).map"
	assert_has err 'it is a link'
	[ ! -e "profile/perf-$(cat out).map" ]
}

test_without_perf_it_says_what_to_install() {
	run 1 env PATH=/nonexistent "$build/bin/flamegraph-record" -- /bin/true
	assert_has err 'install linux-perf.*--profiler jfr'
	[ ! -e profile ]
}

test_a_refusal_says_what_to_do_and_runs_nothing() {
	mock_perf 'echo "Consider adjusting /proc/sys/kernel/perf_event_paranoid setting" >&2; exit 255'
	run 1 flamegraph-record -- touch ran
	assert_has err 'not permitted.*sysctl kernel.perf_event_paranoid=1.*--profiler jfr'
	assert_eq "$(ls)" $'err\nmock\nout'
}

test_another_failure_of_perf_is_quoted() {
	mock_perf 'printf "WARNING: perf not found\n  for kernel 9\n" >&2; exit 2'
	run 1 flamegraph-record -- true
	assert_has err 'perf failed with status 2: WARNING: perf not found for kernel 9$'
}

test_an_old_perf_is_given_fewer_options() {
	need_program
	mock_perf "case \"\$*\" in *--buildid-mmap* | *--control* | *' -z '*) exit 129 ;; esac
		shift; exec $(command -v perf) record --no-bpf-event \"\$@\""
	# Such a perf cannot tell when it has begun, so the program runs until it has been sampled.
	begin_recording -- ./work 600000
	await has_spun
	end_recording 143
	assert_has profile/flamegraph.svg '<title>spin '
}

test_without_leave_to_see_the_kernel_it_records_the_rest() {
	need_program
	mock_perf "case \"\$*\" in *--user-callchains*) exec $(command -v perf) \"\$@\" ;; esac
		echo 'perf_event_paranoid setting is 2' >&2; exit 255"
	run 0 flamegraph-record -- ./work 100
	assert_has err 'time in the kernel is left out'
	assert_has profile/flamegraph.svg '<title>spin '
}

test_the_options_suit_the_command() {
	need_recorder
	need_feature JDK
	[ "$(uname -m)" = x86_64 ] || skip "the JVM's stacks are walked only on x86-64"
	printf '#!/bin/sh\nprintenv JAVA_TOOL_OPTIONS\n' >gradlew
	chmod +x gradlew
	run 0 flamegraph-record ./gradlew
	assert_has err 'unwind vm'
	assert_has err 'add --no-daemon'
	assert_has out '\+PreserveFramePointer -agentpath:'
	run 0 flamegraph-record ./gradlew -XX:-PreserveFramePointer
	assert_has err 'unwind vm'
	assert_lacks out 'PreserveFramePointer'
	PERFFLAME_AGENT=absent run 0 flamegraph-record ./gradlew
	assert_has err 'agent was not found'
	assert_has err 'unwind fp'
	assert_lacks out 'agentpath'
	PERFFLAME_AGENT=absent run 1 flamegraph-record --unwind vm ./gradlew
}

test_wrong_usage() {
	local arguments
	for arguments in "" "--duration 1" "-p 1 --duration 1 true" "-p 1 --duration nan" "-p 1,x" "-p 1," "-p 1 -a" \
		"-a --cgroup /" "--stack-size 65529 true" \
		"--profiler jfr -a" "--perf-option --threads true" "--perf-option=-ofile true" \
		"--profiler x true" "--unwind x true" "--profiler jfr --off-cpu true" "-F 0 true"; do
		# shellcheck disable=SC2086 # It is a list of words.
		run 2 flamegraph-record $arguments
	done
	run 1 flamegraph-record -p 5000000 --duration 1
	assert_has err 'no process 5000000'
	[ ! -e profile ]
}

run_tests
