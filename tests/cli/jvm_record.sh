#!/usr/bin/env bash
# What flamegraph-record makes of a JVM: names of threads, marks, containers, options and events.
# shellcheck source=tests/cli/jvm_lib.sh
. "$(dirname "$0")/jvm_lib.sh"

first='^a-long-name-for-the-first-half;'
second='^a-long-name-for-the-second-🔥;'
quick=(-Xmx128m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:MaxInlineSize=0)

assert_names() {
	assert_between "$(share folded "$first.*Busy\.before" 'Busy\.before')" "$1" 100
	assert_between "$(share folded "$second.*Busy\.after" 'Busy\.after')" "$1" 100
}

launched() {
	run 0 flamegraph-record -- java -Xcheck:jni "${quick[@]}" Busy 600
	assert_eq "$(cat out)" ""
	collapse profile
	assert_names 100
	assert_has folded '^C1_CompilerThread;'
	assert_has folded "${first}java\.lang\.Thread\.run_.*;Busy\.work_"
}

test_threads_have_their_java_names_from_the_moment_of_renaming() {
	need_walks
	with_each_jdk launched
}

has_worker() {
	grep -qs '^a-long-name' "/proc/$1"/task/*/comm
}

# find_jvm PID: sets $jvm to the descendant that runs Busy.
find_jvm() {
	local child
	for child in $(pgrep -P "$1"); do
		if has_worker "$child"; then
			jvm=$child
			return
		fi
		! find_jvm "$child" || return 0
	done
	return 1
}

# Sets $box to a command that runs java in a container, which has the classes in /app.
make_box() {
	local home
	need bwrap pgrep
	home=$(dirname "$(dirname "$(readlink -f "$(command -v java)")")")
	mkdir -p inside/real
	# Its /tmp is a link that, on this side, leads elsewhere.
	box=(bwrap --ro-bind /usr /usr --ro-bind /etc /etc --symlink usr/lib /lib --symlink usr/lib64 /lib64
		--proc /proc --dev /dev --bind inside/real /private --symlink /private /tmp --ro-bind "$home" "$home"
		--ro-bind "$CLASSPATH" /app --unshare-pid --die-with-parent)
	"${box[@]}" /usr/bin/true || skip "no container can be made here"
	box+=("$home/bin/java" -XX:-UsePerfData)
}

test_a_container_gets_the_agent_and_is_left_clean() {
	local jvm box recorder
	need_walks
	make_box
	background "${box[@]}" "${quick[@]}" -Dagain=true -cp /app Busy 1200
	await find_jvm "$pid"
	flamegraph-record -p "$jvm" 2>err &
	recorder=$!
	await grep -qs 'recording with' err
	await_work "$jvm" a-long-name 130
	kill -TERM $recorder
	wait $recorder || fail "$(cat err)"
	assert_eq "$(find inside/real -mindepth 1 ! -type s)" ""
	kill -KILL "$jvm"
	collapse profile
	assert_between "$(share folded ';java\.lang\.Thread\.run_.*;Busy\.work_.*Busy\.spin' 'Busy\.spin')" 97 100
	# Without an event, a new name is found by polling.
	assert_names 60
}

test_new_folders_are_stitched_unless_that_is_refused() {
	need_walks
	run 0 flamegraph-record --stack-size 1024 -- java -Xint Paths 150
	collapse profile --weight samples
	mv folded by-default
	collapse profile --weight samples --stitch
	cmp by-default folded
	collapse profile --weight samples --no-stitch
	assert_lacks folded.err 'stitching completed'
	assert_between "$(weight by-default truncated)" 0 $(($(weight folded truncated) - 1))
	run 2 collapse-stacks --stitch --no-stitch profile
}

# broken_chains fp|dwarf: how to record.
broken_chains() {
	local zlib='.*(libz\.|;deflate)'
	run 0 flamegraph-record --unwind "$1" -- java "${demo[@]}" 400
	collapse profile --unwind fp
	assert_between "$(share folded "^zip-worker;.*(\[truncated\]|call_stub)$zlib" "^zip-worker;$zlib")" 97 100
	assert_between "$(share folded '\[truncated\].*Engine\.caller' 'Engine\.caller')" 0 3
	java -version 2>&1 | grep -Eq 'version "(2[1-9]|[3-9][0-9])' || return 0
	run 0 flamegraph-record --unwind "$1" -- java -Xbatch Paths 100
	collapse profile --unwind fp
	assert_has folded '^ForkJoinPool[^;]*;\[truncated\];(Paths\.yielding[^;]*;|Interpreter;)+Paths\.spin'
}

test_a_chain_of_frame_pointers_that_breaks_is_marked() {
	need_perf
	need_jvm
	with_each_jdk broken_chains fp
}

test_so_is_one_that_is_walked_over_a_stack_copy() {
	need_walks
	with_each_jdk broken_chains dwarf
}

has_agent() {
	grep -qs libperfflame-agent "/proc/$1/maps"
}

test_a_jvm_that_cannot_see_the_agent_starts_and_is_attached_to() {
	local jvm box recorder
	need_walks
	make_box
	flamegraph-record -- "${box[@]}" "${quick[@]}" -Dagain=true -cp /app Busy 100 2>err &
	recorder=$!
	trap 'kill "$recorder" 2>/dev/null || true' EXIT
	await find_jvm $recorder
	await has_agent "$jvm"
	await_work "$jvm" a-long-name 30
	kill -KILL "$jvm"
	wait $recorder || true
	collapse profile
	assert_has folded ';java\.lang\.Thread\.run_\[0\];.*;Busy\.work_.*Busy\.spin'
}

build_slow_agent() {
	local include
	include=$(dirname "$(readlink -f "$(command -v javac)")")/../include
	cc -shared -fPIC -I"$include" -I"$include/linux" -o slow.so "$top/tests/programs/slow_start.c"
}

test_a_jvm_that_is_slow_to_load_the_agent_keeps_its_log() {
	local recorder
	need_walks
	build_slow_agent
	flamegraph-record -- java -XX:+UnlockDiagnosticVMOptions -XX:+PauseAtStartup -XX:PauseAtStartupFile=paused \
		"-agentpath:$PWD/slow.so" "${quick[@]}" Busy 600 2>err &
	recorder=$!
	await test -e paused
	sleep 1.5
	rm paused
	wait $recorder
	assert_lacks err 'attach|perfflame agent:'
	collapse profile
	assert_names 100
}

test_a_jvm_that_is_attached_to_while_it_starts_gets_the_agent() {
	need_walks
	build_slow_agent
	run 0 flamegraph-record -- env -u JAVA_TOOL_OPTIONS java "-agentpath:$PWD/slow.so" "${quick[@]}" Busy 1500
	assert_lacks err 'failed: return code|perfflame agent:'
	collapse profile
	assert_has folded ';java\.lang\.Thread\.run_\[0\];.*;Busy\.work_.*Busy\.spin'
}

test_a_jvm_of_another_architecture_starts_without_the_agent() {
	need_walks
	# The machine's number is two bytes at offset 18. No JVM is for machine 1.
	{ head -c 18 "$agent" && printf '\1\0' && tail -c +21 "$agent"; } >foreign.so
	export PERFFLAME_AGENT=$PWD/foreign.so
	run 0 flamegraph-record -- java "${demo[@]}" 300
	assert_has err 'warning: .*foreign.so is no library for the architecture of /.*/java'
	collapse profile
	assert_has folded ';acme\.Engine\.caller_\[j\]'
	run 0 flamegraph-record -- sh -c 'exec java -version'
	assert_has err 'Runtime Environment'
	run 1 flamegraph-record --unwind vm -- java -version
	assert_has err 'is no library for the architecture'
}

test_a_jvm_without_flight_recorder_still_runs() {
	need_jvm
	need jlink
	jlink -J-XX:TieredStopAtLevel=1 --add-modules java.base --output image
	run 1 flamegraph-record --profiler jfr -- image/bin/java -version
	assert_has err 'Runtime Environment'
	assert_has err 'warning: .*/image/bin/java has no Flight Recorder, so the command runs without jfr'
	# shellcheck disable=SC2016 # The script expands it.
	printf '#!/bin/sh\nexec "$JAVA_HOME/bin/java" -version\n' >start
	chmod +x start
	JAVA_HOME=$PWD/image run 1 flamegraph-record --profiler jfr -- ./start
	assert_has err 'Runtime Environment'
}

long_options() {
	JAVA_TOOL_OPTIONS="-Dpad=$(printf %0900d 0) -Dmine=kept" run 0 flamegraph-record -- \
		java -XX:-PreserveFramePointer -XX:+PrintFlagsFinal -XshowSettings:properties -version
	assert_has err 'mine = kept'
	assert_has out 'PreserveFramePointer +:?= false'
	assert_has err 'Picked up _JAVA_OPTIONS: .*-agentpath'
	assert_eq "$(cat profile/*.jvm | head -c 8)" PFJVMLOG
	# Each variable must stand alone.
	run 0 flamegraph-record -- env JAVA_TOOL_OPTIONS=-Dmine=only java -version
}

test_no_option_of_the_users_is_lost() {
	need_perf
	need_jvm
	with_each_jdk long_options
}

# Busy allocates 2000 arrays of 65,552 bytes, waits once for a lock, and sleeps while it holds that.
events() {
	run 0 flamegraph-record --profiler jfr -e alloc -e lock -e wall -- java "${quick[@]}" Busy 1500
	collapse profile --event alloc
	assert_between "$(weight folded 'Busy\.allocate[^;]*;long\[\]')" 100000000 160000000
	collapse profile --event lock
	assert_between "$(weight folded '^main;.*Busy\.contend[^;]*;java\.lang\.Object')" 1 30000000000
	collapse profile --event wall
	assert_has folded '^holder;java\.lang\.Thread\.run_.*;Busy\.doze_\[j\];java\.lang\.Thread\.sleep'
	assert_has folded ';Busy\.work_\[j\];Busy\.(before|after)_\[j\];Busy\.spin'
	run 1 collapse-stacks --event cpu profile
}

test_allocations_locks_and_wall_time_are_recorded() {
	need_jvm
	with_each_jdk events
	run 2 flamegraph-record --profiler jfr -e cycles -- java -version
	assert_has err "JFR has no event 'cycles'"
}

run_tests
