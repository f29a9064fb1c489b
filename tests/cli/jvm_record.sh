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
	assert_has folded "${first}java\.lang\.Thread\.run_.*;Busy\.work_"
}

test_threads_have_their_java_names_from_the_moment_of_renaming() {
	need_walks
	with_each_jdk launched
}

has_worker() {
	grep -qs '^a-long-name' "/proc/$1"/task/*/comm
}

find_jvm() {
	jvm=$(pgrep -P "$(pgrep -P "$pid")" -x java) && has_worker "$jvm"
} 2>/dev/null

test_a_container_gets_the_agent_and_is_left_clean() {
	local jvm home recorder
	need_walks
	need bwrap pgrep
	home=$(dirname "$(dirname "$(readlink -f "$(command -v java)")")")
	mkdir -p inside/run inside/real
	# Its /tmp is a link that, on this side, leads elsewhere.
	local box=(bwrap --ro-bind /usr /usr --ro-bind /etc /etc --symlink usr/lib /lib --symlink usr/lib64 /lib64
		--proc /proc --dev /dev --bind inside/real /private --symlink /private /tmp --ro-bind "$home" "$home"
		--ro-bind "$CLASSPATH" /app --unshare-pid --die-with-parent)
	"${box[@]}" /usr/bin/true || skip "no container can be made here"
	background "${box[@]}" "$home/bin/java" "${quick[@]}" -XX:-UsePerfData -Dagain=true -cp /app Busy 1200
	await find_jvm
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

broken_chains() {
	run 0 flamegraph-record --unwind fp -- java "${demo[@]}" 500
	collapse profile
	assert_between "$(share folded '^zip-worker;.*(\[truncated\]|call_stub).*(libz\.|;deflate)' '^zip-worker;.*(libz\.|;deflate)')" 97 100
	assert_between "$(share folded '\[truncated\].*Engine\.caller' 'Engine\.caller')" 0 2
	run 0 flamegraph-record --unwind fp -- java -Xbatch Paths 100
	collapse profile
	if grep -q '^ForkJoinPool' folded; then
		assert_has folded '^ForkJoinPool[^;]*;\[truncated\];(Paths\.yielding[^;]*;|Interpreter;)+Paths\.spin'
	fi
}

test_a_chain_of_frame_pointers_that_breaks_is_marked() {
	need_perf
	need_jvm
	with_each_jdk broken_chains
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
