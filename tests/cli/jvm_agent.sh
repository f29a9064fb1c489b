#!/usr/bin/env bash
# The JVMTI agent in real JVMs: its files, its options, attaching, and failures that do no harm.
# shellcheck source=tests/cli/jvm_lib.sh
. "$(dirname "$0")/jvm_lib.sh"

chain='acme\.Engine\.caller_\[j\];acme\.Engine\.middle_\[i\];acme\.Engine\.hotInlined_\[i\]'
quick=(-Xcheck:jni -XX:TieredStopAtLevel=1 Demo 0)

# All of these are in glibc 2.17 and in musl. Check any other in both before you add it.
portable='__errno_location|__stack_chk_(fail|guard)|__tls_get_addr|access|bcmp|bsearch|calloc|clock_gettime|close'
portable+='|dl(addr|close|open|sym)|dprintf|fcntl|free|get(euid|pid)|lseek|malloc|mem(chr|cmp|cpy|move|set)|m(un)?map'
portable+='|open|pipe2|poll|pthread_mutex_(un)?lock|qsort|read|realloc|v?snprintf|syscall|unlink|write'
portable+='|str(cmp|cpy|cspn|dup|error|len|ncmp|rchr|spn)|madvise|posix_memalign|sysconf'

test_it_takes_only_plain_functions_of_any_libc_and_exports_only_its_entry_points() {
	need_jvm
	need readelf nm
	! grep -aq '__gcov\|__ubsan' "$agent" || skip "the agent is instrumented"
	assert_eq "$(readelf -d "$agent" | grep -c NEED)" 0
	assert_eq "$(nm -D --undefined-only "$agent" | awk '{ print $2 }' | grep -Evx "$portable")" ""
	assert_eq "$(nm -D --defined-only "$agent" | awk '{ print $3 }' | xargs)" "Agent_OnAttach Agent_OnLoad"
}

frame_pointers() {
	agent_options=map,vm, record_java "-k mono -g" -XX:+PreserveFramePointer "${demo[@]}" 500
	assert_has perf-*.map '^[0-9a-f]+ [0-9a-f]+ Lacme/Engine;::caller_\[j\]->Lacme/Engine;::middle_\[i\]->Lacme/Engine;::hotInlined_\[i\]$'
	assert_has perf-*.map '^[0-9a-f]+ [0-9a-f]+ Interpreter$'
	# The recording itself tells where the log is.
	mkdir elsewhere
	mv perf.data elsewhere
	run 0 collapse-stacks elsewhere/perf.data
	assert_has out "^compute_worker;.*;Interpreter;(.*;)?$chain "
	assert_lacks err 'PreserveFramePointer|DebugNonSafepoints|-k mono'
	run 0 collapse-stacks --srcline --signatures elsewhere/perf.data
	assert_has out ';acme\.Engine\.caller\(long\):Engine\.java:5_\[j\];acme\.Engine\.middle\(long\):Engine\.java:4_\[i\];acme\.Engine\.hotInlined\(long\):Engine\.java:3_\[i\] '
}

test_frame_pointer_stacks_get_tiers_inline_chains_and_lines() {
	need_perf
	need_jvm
	with_each_jdk frame_pointers
}

test_missing_flags_and_another_clock_are_pointed_out() {
	need_perf
	need_jvm
	record_java -g -XX:+UnlockDiagnosticVMOptions -XX:-DebugNonSafepoints "${demo[@]}" 400
	fold
	assert_has err 'warning: .*without -XX:\+PreserveFramePointer'
	assert_has err 'note: .*-XX:\+DebugNonSafepoints'
	assert_has err 'note: .*-k mono'
	assert_has out 'acme\.Engine\.caller_\[j\] '
}

test_with_names_only_a_walk_is_refused_aloud() {
	need_walks
	agent_options=names, record_java "-k mono -F 500 --call-graph dwarf" "${demo[@]}" 400
	fold
	assert_has err 'names only.*frame pointers'
	assert_has out "$chain"
	rm ./*.jvm
	fold --unwind vm
	assert_has err 'there is no perfflame-[0-9]+\.jvm'
}

# Runs a JVM in whose way the shell code $1 puts something, and which must not mind.
obstructed() {
	run 0 sh -c "$1"'; exec java "$@"' sh "-agentpath:$agent=${2:-dir=.}" "${quick[@]}"
	assert_eq "$(cat out)" ""
	assert_eq "$(grep -c '^perfflame agent: ' err) $(wc -l <err)" "1 1"
}

# shellcheck disable=SC2016 # The JVM's shell expands these.
test_a_failure_is_told_once_and_the_jvm_goes_on() {
	need_jvm
	obstructed : dir=missing
	assert_has err 'missing/perfflame-[0-9]+\.jvm: No such file'
	obstructed : nonsense,dir=.
	assert_has err "'nonsense' is none of"
	obstructed 'ulimit -f 200'
	assert_has err 'File too large'
	obstructed 'mkfifo perfflame-$$.jvm'
	echo precious >target
	obstructed 'ln -s target perfflame-$$.jvm'
	obstructed 'ln -s target perf-$$.map' map,dir=.
	obstructed 'ln -s absent perfflame-$$.jvm'
	assert_eq "$(cat target)" precious
	[ ! -e absent ] || fail "a link was followed"
}

# shellcheck disable=SC2016 # The JVM's shell expands these.
test_a_stale_log_makes_way_without_being_written_to() {
	need_jvm
	mkdir 'a,b=c'
	echo precious >target
	run 0 sh -c 'ln target "a,b=c/perfflame-$$.jvm"; exec java "$@"' sh "-agentpath:$agent=dir=a,b=c" "${quick[@]}"
	assert_eq "$(cat out err target)" precious
	assert_eq "$(head -c 8 a,b=c/*.jvm)" PFJVMLOG
}

test_options_may_follow_the_folder() {
	need_jvm
	mkdir logs,map
	run 0 java "-agentpath:$agent=dir=logs,map,vm,map" "${quick[@]}"
	assert_eq "$(cat out err)" ""
	assert_has logs,map/perf-*.map ' Interpreter$'
}

# Starts a JVM that goes on until it is killed, with its standard streams closed.
run_in_silence() {
	exec java "-agentpath:$agent=map,dir=." -Xint Paths 600000 <&- >&- 2>&-
}

has_map() {
	[ -s "perf-$pid.map" ]
}

has_no_log_open() {
	[ -z "$(find "/proc/$pid/fd" -lname '*.jvm')" ]
}

test_the_log_takes_no_standard_stream_and_ends_before_it_is_too_large() {
	need_jvm
	background run_in_silence
	await has_map
	assert_eq "$(find "/proc/$pid/fd" -name '[012]' '(' -lname '*.jvm' -o -lname '*.map' ')')" ""
	truncate -s 3100M "perfflame-$pid.jvm"
	await has_no_log_open
	kill -0 "$pid"
}

attach() {
	jcmd -J-XX:TieredStopAtLevel=1 "$pid" JVMTI.agent_load "$agent" "\"$1\"" >reply
	assert_has reply 'return code: 0'
}

has_no_agent_thread() {
	! grep -qsx perfflame "/proc/$pid"/task/*/comm
}

record_attached() {
	mkdir "$1"
	attach "dir=$PWD/$1"
	record -k mono -F 500 --call-graph dwarf -o "$1/perf.data" -p "$pid" -- bash -c "await_work $pid compute 20"
}

attached_twice() {
	background java -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints "${demo[@]}" 600000
	await_work "$pid" compute 40
	record_attached first
	record_attached second
	attach stop
	await has_no_agent_thread
	assert_lacks "/proc/$pid/maps" '\.jvm$'
	has_no_log_open
	record_attached killed
	kill -KILL "$pid"
	for folder in first second killed; do
		run 0 collapse-stacks --strict $folder/perf.data
		assert_has out "^compute_worker;java\.lang\.Thread\.run_\[0\];.*;Demo\.computeLoop_.*;$chain"
		assert_lacks err "DebugNonSafepoints|JVM's log, and"
	done
}

test_each_attach_gives_a_whole_log_and_stop_leaves_nothing_behind() {
	need_walks
	need jcmd
	with_each_jdk attached_twice
}

run_tests
