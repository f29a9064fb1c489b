#!/usr/bin/env bash
# The files that ran, in containers and when they change on disk. No frame may get another program's name.
# shellcheck disable=SC2016 # The recorded shells expand what is in single quotes.
# shellcheck source=tests/cli/record_lib.sh
. "$(dirname "$0")/record_lib.sh"

no_id=-Wl,--build-id=none
contain=(unshare --user --map-root-user --mount)
# The inode is compared only with a file that is older than its mapping, by the samples' clock.
plain=(--call-graph dwarf --user-callchains -F 199 -k CLOCK_MONOTONIC)

# Makes in/srv, and host/srv as a twin with other names. $inside runs the first at the path of the second.
twins() {
	service in/srv real "$@"
	service host/srv never_ran "$@"
	inside="mount --bind in host && exec $PWD/host/srv"
}

need_containers() {
	"${contain[@]}" --pid --fork mount -t tmpfs none . 2>/dev/null || skip "no namespaces can be made here"
}

test_a_running_containers_program_is_kept() {
	need_containers
	local option
	for option in -g $no_id; do
		twins "$option"
		start 1 "${contain[@]}" sh -c "$inside 600000"
		record_services -p "$pid"
		stop_all
		rm -r in
		assert_named profile real
	done
}

test_a_launched_containers_program_is_kept() {
	need_containers
	twins
	SERVICE_AWAITS='profile/binary-*' run 0 flamegraph-record -- "${contain[@]}" sh -c "$inside 100"
	rm -r in
	assert_named profile real
}

test_a_launched_container_gives_its_system_libraries_and_its_map() {
	need_containers
	[ "$(uname -m)" = x86_64 ] || skip "the generated code is x86-64"
	service srv real $no_id
	local libc id
	libc=$(realpath "$(ldd srv | awk '/libc\.so/ { print $3 }')")
	id=$(readelf -n "$libc" | awk '/Build ID/ { print $3 }')
	cp "$libc" libc
	SERVICE_AWAITS=profile/binary-$id.elf run 0 flamegraph-record -- "${contain[@]}" --pid --fork sh -c \
		"mount --bind libc $libc && mount -t tmpfs none /tmp && exec ./srv 100 jit"
	assert_named profile generated
	cmp "profile/binary-$id.elf" libc
}

test_two_containers_with_one_path_are_told_apart() {
	need_containers
	service a/srv in_a $no_id
	service b/srv in_b $no_id
	service host/srv never_ran $no_id
	start 2 sh -c 'for side in a b; do "$@" sh -c "mount --bind $side host && exec $PWD/host/srv 600000" & done; wait' sh "${contain[@]}"
	local task side
	for task in "${services[@]}"; do
		side=a
		cmp -s "/proc/$task/exe" a/srv || side=b
		echo "[container $(readlink "/proc/$task/ns/mnt" | tr -d '[]')] in_$side"
	done | sort >expected
	record_services -p "$pid"
	stop_all
	assert_has profile/flamegraph.svg '<title>\[container mnt:'
	assert_named profile in_a
	assert_named profile in_b
	assert_lacks folded.err 'several files'
	collapse profile --container
	sed -En 's/^([^;]*);srv;.*;(in_.).*/\1 \2/p' folded | sort -u | diff - expected
	collapse-stacks --container profile/profile.flame 2>/dev/null | cmp - folded
}

test_a_program_that_is_deleted_or_rebuilt_keeps_its_names() {
	local option
	for option in -g $no_id; do
		twins "$option"
		start 1 in/srv 600000
		mv host/srv in/srv
		record_services -p "$pid"
		stop_all
		assert_named profile real
		twins "$option"
		run 0 flamegraph-record -- in/srv 100
		cp host/srv in/srv
		assert_named profile real
	done
}

# Root copies the deleted file. Any other user gets what the process has loaded of it.
test_a_library_that_is_upgraded_keeps_its_names_and_its_callers() {
	local option
	for option in -g $no_id; do
		service libsrv.so real -shared -fPIC "$option"
		service next.so never_ran -shared -fPIC "$option"
		cc -o srv -L. -lsrv "-Wl,-rpath,$PWD"
		start 1 ./srv 600000
		mv next.so libsrv.so
		record_services -p "$pid"
		stop_all
		assert_lacks err 'could not be kept'
		[ "$(id -u)" = 0 ] || assert_has err 'libsrv.so was deleted or replaced, so it is copied from the memory'
		assert_named profile real
	done
}

# Java's libraries unpack their native code into /tmp, load it and delete it.
test_a_library_that_is_deleted_once_loaded_keeps_its_names() {
	need pgrep
	local option perf
	for option in -g $no_id; do
		service libsrv.so real -shared -fPIC "$option"
		cc -o srv -L. -lsrv "-Wl,-rpath,$PWD"
		mkfifo go
		start 1 sh -c 'echo $$ >ready; read -r line <go; exec ./srv 600000'
		begin_recording -p "$pid"
		perf=$(pgrep -P "$recorder")
		kill -STOP "$perf"
		echo >go
		await are_ready 2
		rm libsrv.so go
		kill -CONT "$perf"
		let_run 10 "$pid"
		end_recording 0
		stop_all
		assert_named profile real
	done
}

test_plain_perf_is_doubted_only_where_the_inode_says_so() {
	need_containers
	case $(stat -f -c %T .) in ext2/ext3 | xfs | btrfs | tmpfs) ;; *) skip "inodes cannot be compared on this file system" ;; esac
	# perf files no build id for a library without samples.
	local root='[^;]*'
	twins
	record "${plain[@]}" -- "${contain[@]}" sh -c "$inside 100"
	run 0 collapse-stacks perf.data
	assert_has err 'warning: .*host/srv is not the file that process [0-9]+ ran.*--symfs'
	assert_lacks out never_ran
	mkdir -p "copy$PWD/host"
	cp in/srv "copy$PWD/host"
	assert_named perf.data real --symfs copy
	# As on another machine: the same build under a new inode, and a copy of the recording.
	record "${plain[@]}" -- in/srv 100
	cp -p in/srv new
	mv new in/srv
	cp perf.data moved.data
	assert_named moved.data real
	assert_lacks folded.err 'inode'
}

# On an overlay, the kernel and stat() give one file different numbers.
test_an_overlay_raises_no_false_alarm() {
	local root='[^;]*' overlay='mount -t tmpfs none upper && mkdir upper/u upper/w &&
		mount -t overlay -o lowerdir=lower,upperdir=upper/u,workdir=upper/w,xino=on none merged'
	service lower/srv real $no_id
	mkdir upper merged
	"${contain[@]}" sh -c "$overlay" 2>/dev/null || skip "no file system can be mounted here"
	"${contain[@]}" perf record -q -N -B --no-bpf-event -e cpu-clock:u -o trial -- true ||
		skip "perf may not record in a user namespace here"
	run 0 "${contain[@]}" sh -c "$overlay &&
		perf record -q -N --no-bpf-event -e cpu-clock:u ${plain[*]} merged/srv 100 && collapse-stacks perf.data"
	assert_has out ';main;serve;real'
	assert_lacks err 'is not the file|modified'
	start 1 "${contain[@]}" sh -c "$overlay && exec merged/srv 600000"
	record_services -p "$pid"
	stop_all
	assert_lacks err 'could not be kept|from the memory'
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
