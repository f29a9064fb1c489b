#!/usr/bin/env bash
# Whatever happens to flamegraph-record, its folder holds the earlier recording or a whole new one.
# shellcheck disable=SC2016 # The mock's shell expands what is in single quotes.
# shellcheck source=tests/cli/record_lib.sh
. "$(dirname "$0")/record_lib.sh"

earlier() {
	service old earlier_work
	service new later_work
	[ -e "$scratch/earlier" ] || flamegraph-record --unwind fp -o "$scratch/earlier" -- ./old 100 2>/dev/null
	rm -rf profile
	cp -a "$scratch/earlier" profile
}

# Prints "old" or "new", having checked that the recording is whole without the programs.
outcome() {
	local place=profile name
	mkdir -p nothing
	collapse-stacks --strict --no-inline --symfs nothing profile >folded 2>folded.err || fail "$(cat folded.err)"
	[ ! -e profile/.finished/recording.json ] || place=profile/.finished
	name=$(grep -Eo '^(old|new)\b' folded | sort -u | tr -d '\n')
	assert_has "$place/flamegraph.svg" "<title>$name "
	assert_lacks folded.err '/(old|new): its file'
	echo "$name"
}

# The recorder raises the signal itself, as it is about to make the call that marks the stage.
signal_at() {
	[ -e "$scratch/signal_at.so" ] || cc -shared -fPIC -o "$scratch/signal_at.so" "$top/tests/programs/signal_at.c" -ldl
	local status=0 awaited=.
	# The binary is copied at the first sample, and the command stays until then.
	[ "$2" != openat:binary- ] || awaited=signalled
	# Under nohup or in the background, some of the signals would be ignored from the start.
	# The pipe stays open until perf and the command have ended too, which outlive a killed recorder.
	env --default-signal SIGNAL="$(kill -l "$1")" SIGNAL_AT="$2" SERVICE_AWAITS=$awaited LD_PRELOAD="$scratch/signal_at.so" \
		flamegraph-record --unwind fp -j 1 -- ./new 30 2>err 9>&1 | cat || status=$?
	[ -e signalled ] || fail "the stage $2 was not reached (status $status): $(cat err)"
	rm signalled
}

test_any_signal_at_any_stage() {
	! grep -aq __asan_init "$build/bin/flamegraph-record" || skip "nothing can be preloaded under a sanitizer"
	local signal stage found
	# Claiming, starting perf, recording, gathering, drawing, committing, moving up, tidying.
	for stage in mkdirat:.unfinished memfd_create:perf-log openat:binary- openat:vdso.so rename:flamegraph.svg \
		renameat:.finished renameat:perf.data renameat:.unfinished; do
		for signal in INT TERM HUP QUIT PIPE KILL; do
			earlier
			signal_at $signal $stage
			found=$(outcome)
			case $signal,$stage in
			QUIT,* | PIPE,* | *,renameat:perf.data | *,renameat:.unfinished) assert_eq "$signal $stage $found" "$signal $stage new" ;;
			KILL,* | *,mkdirat:* | *,memfd_create:*) assert_eq "$signal $stage $found" "$signal $stage old" ;;
			*,openat:binary-) [[ $found == old || $found == new ]] || fail "$signal $stage: $found" ;;
			*) assert_eq "$signal $stage $found" "$signal $stage new" ;;
			esac
		done
		# After SIGKILL, the next recorder clears up.
		run 0 flamegraph-record --unwind fp -- ./old 30
		assert_eq "$(outcome) $(find profile -name '.?*')" 'old '
	done
}

test_an_early_signal_keeps_the_earlier_recording() {
	! grep -aq __asan_init "$build/bin/flamegraph-record" || skip "nothing can be preloaded under a sanitizer"
	earlier
	signal_at TERM memfd_create:perf-log
	diff -r "$scratch/earlier" profile
}

# Ctrl-\ asks a JVM for a thread dump, and reaches the whole process group.
test_a_quit_signal_to_the_whole_group_does_not_end_it() {
	earlier
	# A shell has what it runs in the background ignore the signal.
	SERVICE_AWAITS=enough start 1 env --default-signal=QUIT flamegraph-record -- sh -c 'trap "" QUIT; exec ./new 50'
	kill -QUIT -- "-$pid"
	touch enough
	wait "$pid"
	assert_eq "$(outcome)" new
}

test_no_output_replaces_a_file_of_the_folder() {
	earlier
	local file
	for file in profile/*; do
		[ "$file" = profile/flamegraph.svg ] || run 1 collapse-stacks -o "$file" profile
	done
	diff -r "$scratch/earlier" profile
}

test_a_run_without_samples_keeps_the_earlier_recording() {
	earlier
	run 0 flamegraph-record -F 1 -- true
	assert_has err 'the earlier recording in profile is kept'
	diff -r "$scratch/earlier" profile
}

test_a_closed_pipe_does_not_end_it() {
	earlier
	flamegraph-record -- ./new 100 2>&1 | true
	assert_eq "$(outcome)" new
}

test_only_the_owner_may_read_memory_binaries_and_kernel_addresses() {
	umask 022
	service app work
	run 0 flamegraph-record --unwind dwarf -- ./app 100
	assert_eq "$(stat -c %a profile/{perf.data,flamegraph.svg} | xargs)" '600 644'
	find profile '(' -name 'binary-*' -o -name kallsyms ')' -printf '%m\n' | sort -u >modes
	assert_eq "$(cat modes)" 600
}

test_a_full_disk_keeps_the_earlier_recording() {
	earlier
	unshare --user --map-root-user --mount mount -t tmpfs none . 2>/dev/null || skip "no file system can be mounted here"
	unshare --user --map-root-user perf record -q -N -B --no-bpf-event -e cpu-clock:u -o trial -- true ||
		skip "perf may not record in a user namespace here"
	mkdir small
	unshare --user --map-root-user --mount sh -c 'mount -t tmpfs -o size=$(($(du -sk profile | cut -f1) + 24))k none small &&
		cp -r profile small && ! flamegraph-record -o small/profile --unwind fp -F 1000 -- ./new 600 2>err &&
		diff -r profile small/profile' || fail "$(cat err)"
	assert_has err 'No space left|disk full'
}

# Puts first on PATH a perf that refuses the options that match the pattern.
perf_without() {
	mkdir -p mock
	printf '#!/bin/sh\nfor word; do case $word in %s) exit 129 ;; esac; done\necho "$*" >words\nexec %s "$@"\n' "$1" "$real_perf" >mock/perf
	chmod +x mock/perf
}

test_each_feature_of_perf_is_found_on_its_own() {
	service srv real
	local real_perf lacking feature
	real_perf=$(command -v perf)
	need_perf cpu-clock --user-callchains -z --buildid-mmap
	for lacking in -z --buildid-mmap --mmap-pages; do
		perf_without "$lacking*"
		PATH=$PWD/mock:$PATH run 0 flamegraph-record -o "profile$lacking" -- ./srv 60
		for feature in -z --buildid-mmap --mmap-pages --control; do
			[ "$feature" = "$lacking" ] || assert_has words " $feature"
		done
	done
	service srv never_ran
	assert_named profile-z real
	assert_named profile--buildid-mmap real
}

# A user's perfs share some locked memory. Past that, each has its own limit, and root has none.
test_another_perf_of_the_user_does_not_stop_it() {
	service srv real
	local unwind
	start 1 perf record -q -N -B --no-bpf-event -e cpu-clock:u -F 1 -o other.data -- ./srv 600000
	ulimit -l $((256 * $(getconf _NPROCESSORS_ONLN))) || skip "too little memory may be locked here"
	for unwind in fp dwarf; do
		run 0 flamegraph-record --unwind "$unwind" -F 200 -o "$unwind" -- ./srv 300
		collapse "$unwind"
		assert_has folded '^srv;.*real'
	done
}

test_perfs_warnings_are_passed_on() {
	service srv real
	mkdir mock
	printf '#!/bin/sh\necho "Lowering default frequency rate\nWARNING: Ignored open failure for pid 1" >&2\nexec %s "$@"\n' "$(command -v perf)" >mock/perf
	chmod +x mock/perf
	PATH=$PWD/mock:$PATH run 0 flamegraph-record -- ./srv 60
	assert_has err 'warning: perf says: Lowering default frequency rate'
	assert_lacks err 'Woken up|Events enabled|open failure'
}

test_progress_shows_only_on_a_terminal() {
	need script
	service srv real
	SERVICE_AWAITS=enough background script -qfec 'flamegraph-record --duration 600 -- ./srv 50 >/dev/null' shown >/dev/null
	await grep -Eqs '[0-9]+ of 600 s, [1-9][0-9]* samples, [0-9.]+ MiB' shown
	touch enough
	wait "$pid"
	run 0 flamegraph-record --duration 0.7 -- sleep 600
	assert_lacks err 'MiB'
}

run_tests
