#!/usr/bin/env bash
# flamegraph-record with services: many processes, containers, and files that change. No frame may get another program's name.
# shellcheck disable=SC2016 # The recorded shells expand what is in single quotes.
# shellcheck source=tests/cli/record_lib.sh
. "$(dirname "$0")/record_lib.sh"

no_id=-Wl,--build-id=none
contain=(unshare --user --map-root-user --mount)

# Makes in/srv, and host/srv as a twin with other names. $inside runs the first at the path of the second.
twins() {
	service in/srv real "$@"
	service host/srv never_ran "$@"
	inside="mount --bind in host && exec $PWD/host/srv"
}

need_containers() {
	"${contain[@]}" --pid --fork true 2>/dev/null || skip "no namespaces can be made here"
}

# assert_named INPUT FUNCTION [OPTION]...
assert_named() {
	collapse-stacks "$1" "${@:3}" >folded 2>folded.err
	assert_lacks folded never_ran
	assert_has folded "^srv;${root-_start};.*;main;serve;$2"
}

# Runs a command as a user who is not root, in a folder that they may write to.
as_user() {
	if [ "$(id -u)" = 0 ]; then setpriv --reuid 65534 --regid 65534 --clear-groups "$@"; else "$@"; fi
}

need_user() {
	need setpriv
	chmod 755 "$scratch"
	chmod 777 .
	cp "$build/bin/flamegraph-record" .
	as_user ./flamegraph-record -o trial -- "${contain[@]}" true 2>/dev/null || skip "another user may not record a container here"
}

test_a_running_containers_program_is_kept() {
	need_containers
	local option
	for option in -g $no_id; do
		twins "$option"
		start 1 "${contain[@]}" sh -c "$inside 600000"
		run 0 flamegraph-record -p "$pid" --duration 0.3
		kill -KILL "$pid"
		rm -r in
		assert_named profile real
	done
}

test_a_user_records_their_own_container() {
	twins
	need_user
	local user=()
	[ "$(id -u)" != 0 ] || user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	start 1 "${user[@]}" "${contain[@]}" sh -c "$inside 600000"
	run 0 as_user ./flamegraph-record -p "$pid" --duration 0.3
	stop_all
	rm -r in
	assert_named profile real
}

test_a_launched_container_gives_its_system_libraries_and_its_map() {
	need_containers
	[ "$(uname -m)" = x86_64 ] || skip "the generated code is x86-64"
	service srv real $no_id
	local libc
	libc=$(realpath "$(ldd srv | awk '/libc\.so/ { print $3 }')")
	cp "$libc" libc
	run 0 flamegraph-record -- "${contain[@]}" --pid --fork sh -c \
		"mount --bind libc $libc && mount -t tmpfs none /tmp && exec ./srv 300 jit"
	assert_named profile generated
	sha256sum profile/binary-* >sums
	assert_has sums "$(sha256sum <libc | cut -c1-64)"
}

test_two_containers_with_one_path_are_told_apart() {
	need_containers
	service a/srv in_a $no_id
	service b/srv in_b $no_id
	service host/srv never_ran $no_id
	start 2 sh -c 'for side in a b; do "$@" sh -c "mount --bind $side host && exec $PWD/host/srv 600000" & done; wait' sh "${contain[@]}"
	run 0 flamegraph-record -p "$pid" --duration 0.4
	stop_all
	assert_has profile/flamegraph.svg 'container mnt:'
	assert_named profile in_a
	assert_named profile in_b
	assert_lacks folded.err 'several files'
	collapse-stacks --container profile >folded 2>/dev/null
	assert_eq "$(sed -En 's/^(\[container mnt:[0-9]+\]);srv;.*;(in_.).*/\1 \2/p' folded | sort -u | cut -d' ' -f2 | sort -u | wc -l)" 2
	assert_eq "$(sed -En 's/^(\[container mnt:[0-9]+\]);srv;.*;(in_.).*/\1 \2/p' folded | sort -u | wc -l)" 2
	collapse-stacks --format profile -o saved.flame profile 2>/dev/null
	collapse-stacks --container saved.flame 2>/dev/null | cmp - folded
}

test_a_program_that_is_deleted_or_rebuilt_keeps_its_names() {
	twins $no_id
	start 1 in/srv 600000
	mv in/srv gone
	rm gone
	cp host/srv in/srv
	run 0 flamegraph-record -p "$pid" --duration 0.3
	stop_all
	assert_named profile real
	twins $no_id
	run 0 flamegraph-record -- in/srv 200
	cp host/srv in/srv
	assert_named profile real
}

test_a_program_overwritten_between_two_runs_gets_no_wrong_name() {
	service first one $no_id
	service second two $no_id
	cp first srv
	run 0 flamegraph-record -- sh -c './srv 150; cat second >srv; ./srv 150'
	assert_has err 'warning: .*/srv of process [0-9]+ could not be kept: it was overwritten'
	collapse profile
	assert_lacks folded ';(one|two)'
}

test_plain_perf_is_doubted_only_where_the_inode_says_so() {
	need_containers
	need_perf
	case $(stat -f -c %T .) in ext2/ext3 | xfs | btrfs | tmpfs) ;; *) skip "inodes cannot be compared on this file system" ;; esac
	# perf files no build id for a library without samples.
	local root='[^;]*'
	twins
	sleep 1
	record --call-graph dwarf -F 199 -- "${contain[@]}" sh -c "$inside 200"
	run 0 collapse-stacks perf.data
	assert_has err 'warning: .*host/srv is not the file that process [0-9]+ ran.*--symfs'
	assert_lacks out never_ran
	mkdir -p "copy$PWD/host"
	cp in/srv "copy$PWD/host"
	assert_named perf.data real --symfs copy
	# As on another machine: the same build under a new inode, and a copy of the recording.
	record --call-graph dwarf -F 199 -- in/srv 200
	sleep 1
	cp -p in/srv new
	mv new in/srv
	cp perf.data moved.data
	assert_named moved.data real
	assert_lacks folded.err 'inode'
}

test_descendants_and_several_pids_are_recorded() {
	service srv real
	start 3 sh -c './srv 600000 & (./srv 600000 & wait) & ./srv 600000 & wait'
	local parent=$pid
	start 1 ./srv 600000
	local other=$pid
	start 1 ./srv 600000
	run 0 flamegraph-record -p "$parent,$other" -p "$other" --duration 1
	collapse profile --pid --comm '^srv'
	assert_eq "$(cut -d';' -f1 folded | sort -u | wc -l)" 4
	assert_lacks folded "^srv-$pid;"
	assert_has profile/flamegraph.svg "srv-$other"
}

test_without_a_duration_it_ends_with_the_last_descendant() {
	service srv real
	mkfifo go
	start 1 sh -c 'echo >ready; read -r line <go; ./srv 300 &'
	flamegraph-record -p "$pid" 2>err &
	local recorder=$!
	await grep -q 'Ctrl-C ends it' err
	echo >go
	wait $recorder
	assert_named profile real
	assert_between "$(weight folded ';real')" 150e6 1e9
}

test_a_duration_ends_a_command_without_failure() {
	service srv real
	run 0 flamegraph-record --duration 0.5 -- ./srv 600000
	assert_named profile real
}

test_threads_that_sleep_throughout_count_with_their_stacks() {
	need_perf context-switches:k
	[ "$(uname -m)" = x86_64 ] || skip "/proc does not show the link register"
	service srv real
	start 1 ./srv 600000 threads
	cat "/proc/$pid/syscall" >/dev/null 2>&1 || skip "the registers of another process may not be read here"
	local mode
	for mode in dwarf fp; do
		await test "$(cat "/proc/$pid/task"/*/status | grep -c '^State:.S')" = 2
		run 0 flamegraph-record --off-cpu --unwind $mode -p "$pid" --duration 0.5
		collapse profile --off-cpu
		assert_between "$(weight folded '^srv;[^[].*;nap;.*\[blocked\]')" 0.5e9 60e9
		assert_eq "$(weight folded ';listen_in;.*\[blocked\]')" "$(weight folded ';nap;')"
	done
	# A process that does not run at all leaves perf nothing to record.
	kill -STOP "$pid"
	await grep -q '^State:.T' "/proc/$pid/status"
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

test_the_remedy_for_a_deep_stack_works_as_printed() {
	service srv real
	run 0 flamegraph-record -- ./srv 200 deep
	assert_lacks err 'call-graph'
	# shellcheck disable=SC2046 # It is an option and its argument.
	run 0 flamegraph-record $(grep -Eo -m1 -- '--stack-size [0-9]+' err) -- ./srv 200 deep
	assert_named profile 'descend;real'
}

test_the_folders_kallsyms_serves_only_its_own_recording() {
	need_perf cpu-clock:k
	grep -q '^0*[1-9a-f].* _stext$' /proc/kallsyms || skip "kernel addresses are hidden"
	run 0 flamegraph-record --unwind fp -- dd if=/dev/zero of=/dev/null bs=1M count=1000
	record -g -o other.data -- dd if=/dev/urandom of=/dev/null bs=1M count=20 2>/dev/null
	collapse-stacks other.data >alone
	mv other.data profile
	collapse-stacks profile/other.data | cmp - alone
}

run_tests
