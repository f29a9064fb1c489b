#!/usr/bin/env bash
# Walking the stacks of real JVMs that keep no frame pointers.
# shellcheck source=tests/cli/jvm_lib.sh
. "$(dirname "$0")/jvm_lib.sh"

snapshots="-k mono -F 1000 -z --call-graph dwarf,32768"
# perf drops samples while its buffer is full. This leaves it room for a second of shallow stacks.
small_snapshots="-k mono -F 1000 -z --call-graph dwarf,4096"
java_frame='_\[[01ji]\]'
zlib=';(deflate[; ]|\[libz)'

workload() {
	record_java "$snapshots" "${demo[@]}" 700
	fold --stats
	assert_has out '^compute_worker;java\.lang\.Thread\.run_\[0\];.*;Demo\.computeLoop_\[.\];Demo\.keptInterpreted_\[0\] '
	assert_lacks out 'keptInterpreted_\[[1ji]\]|call_stub;.*_\[[01ji]\]'
	assert_between "$(share out ";Demo\.zip$java_frame;.*Deflater\.deflateBytesBytes.*$zlib" "^zip-worker;.*$zlib")" 95 100
	assert_has err 'time walking Java stacks .* per sample'
	mv out auto
	fold --unwind vm -j 1
	cmp auto out
	fold --unwind vmx
	assert_has out '^compute_worker;.*;JavaCalls::call_helper;call_stub;java\.lang\.Thread\.run_\[0\];.*keptInterpreted_\[0\] '
	assert_eq "$(weight out keptInterpreted)" "$(weight auto keptInterpreted)"
	fold --unwind dwarf
	assert_lacks out '_\[0\]'
}

test_interpreted_methods_are_named_and_zlib_stands_under_its_caller() {
	need_walks
	with_each_jdk workload
}

unusual_paths() {
	record_java "$snapshots" -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=exclude,Paths::sines Paths 150
	fold --stats
	assert_has out "^initializer;java\.lang\.Thread\.run_.*;Paths\.lambda.main.[0-9]_\[0\];Paths.Initialized\.<clinit>_\[.\];Paths\.spin"
	assert_has out "^throwing;java\.lang\.Thread\.run_.*;Paths\.throwing$java_frame;(Paths\.fail$java_frame;){11}java\.lang\.IllegalStateException\.<init>"
	assert_has out "^copying;java\.lang\.Thread\.run_.*;Paths\.copying$java_frame;"
	assert_has out "^sines;java\.lang\.Thread\.run_.*;Paths\.sines_\[0\];"
	assert_between "$(share out ';Interpreter[; ]' '^sines;')" 0 10
	assert_has out "^handles;java\.lang\.Thread\.run_.*;Paths\.handles$java_frame;.*;Paths\.spin"
	assert_has out "^deep;\[truncated\];(Paths\.descend$java_frame;)+Paths\.spin"
	assert_lacks out '^deep;java.*Paths\.spin'
	assert_has err 'deeper than the 32768 bytes'
	if grep -q '^ForkJoinPool' out; then
		assert_has out "^ForkJoinPool[^;]*;\[truncated\];(Paths\.yielding$java_frame;)+Paths\.spin"
		assert_lacks out "^ForkJoinPool[^;]*;Paths\."
		assert_has err "virtual thread's older frames"
	fi
	fold --unwind vmx
	assert_has out '^initializer;.*;Paths\.lambda.main.[0-9]_\[0\];.*InstanceKlass::.*;call_stub;Paths.Initialized\.<clinit>'
}

test_vm_calls_exceptions_handles_and_virtual_threads() {
	need_walks
	with_each_jdk unusual_paths
}

ladder() {
	local rung rungs=('main_\[0\]' 'deoptimized_\[j\]' 'start_\[0\]' 'Top\.<clinit>_\[0\]' 'loop_\[0\]') root=^main
	for rung in "${rungs[@]}"; do
		root+=";Ladder.$rung"
	done
	record_java "-k mono -F 4000 -z --call-graph dwarf,8192" "@$sources/Ladder.flags" Ladder 500
	fold
	assert_between "$(share out "$root" 'Ladder\.loop_')" 97 100
	# No whole stack skips a rung.
	assert_eq "$(weight out '^main;Ladder.*;Ladder.Step.\.next')" \
		"$(weight out "$root;Ladder\.first_\[.\];Ladder\.second_\[0\];Ladder\.third_\[.\];Ladder\.inlined_\[.\];Ladder.Step.\.next")"
	assert_eq "$(weight out '^main;Ladder.*;Ladder\.second_')" "$(weight out "$root;Ladder\.first_\[.\];Ladder\.second_")"
}

test_frames_that_are_half_built_skip_no_caller() {
	need_walks
	with_each_jdk ladder
}

# assert_right_names THREADS: each of Churn's threads is named after the only class that it runs. All
# of them must show that class, and none may show another.
assert_right_names() {
	awk -F';' '/^Work/ && match($0, /Churn.Work../) {
		if (substr($0, RSTART + 6, 6) == substr($1, 1, 6)) print "right", $1; else print "wrong", $0
	}' out | sort -u >names
	assert_lacks names '^wrong'
	[ "$(wc -l <names)" = "$1" ] || fail "not all $1 threads show their class: $(grep ^Work out; cat err)"
}

# Prints the pairs of Churn's classes whose compiled code had the same address.
list_reuses() {
	local start size name
	while read -r start size name; do
		[[ ! $name =~ ^LChurn.(Work..) ]] || echo "$((16#$start)) $((16#$start + 16#$size)) ${BASH_REMATCH[1]}"
	done <"$1" | sort -n | awk '$1 < end && $3 != owner { print owner, $3 } $2 > end { end = $2; owner = $3 }' | sort -u
}

reused_code() {
	local older newer both=0
	agent_options=map, record_java "$small_snapshots" -Xbatch -XX:+UseSerialGC -XX:SweeperThreshold=0.001 Churn unload 12 50
	fold
	assert_right_names 12
	while read -r older newer; do
		if grep -q "^$older;.*Churn.$older\.applyAsLong_\[[1j]\]" out && grep -q "^$newer;.*Churn.$newer\.applyAsLong_\[[1j]\]" out; then
			both=$((both + 1))
		fi
	done < <(list_reuses perf-*.map)
	assert_between $both 1 200
}

test_both_occupants_of_a_reused_address_get_their_names() {
	need_walks
	with_each_jdk reused_code
}

test_reused_addresses_get_names_under_another_clock() {
	need_walks
	record_java "${small_snapshots#-k mono}" -Xbatch -XX:+UseSerialGC -XX:SweeperThreshold=0.001 Churn unload 6 150
	fold
	assert_right_names 6
	assert_has err 'note: .*no name shortly before the JVM reuses it.*-k mono'
}

reused_methods() {
	record_java "$small_snapshots" -Xint Churn unload 6 40
	fold
	assert_right_names 6
	printf 'Premain-Class: Churn\nCan-Redefine-Classes: true\n' >manifest
	jar -J-XX:TieredStopAtLevel=1 cfm churn.jar manifest
	record_java "$small_snapshots" -Xint -javaagent:churn.jar Churn redefine 6 80
	fold
	assert_right_names 6
}

test_unloading_and_redefinition_give_no_wrong_name() {
	need_walks
	need jar
	with_each_jdk reused_methods
}

# The frame-pointer chain skips the caller of a leaf that has no frame yet, and breaks off in native
# code. Otherwise it must be the same.
compiler() {
	record_java "-k mono -F 1000 -z --call-graph dwarf,65528" -XX:+PreserveFramePointer \
		-Djava.io.tmpdir="$PWD" Compile 1 "$top/tests/bench/Compile.java"
	fold
	assert_between "$(share out '^main;Compile\.main_.*com\.sun\.tools' '^main;.*com\.sun\.tools')" 97 100
	assert_between "$(share out ';Interpreter[; ]' '^main;')" 0 2
	assert_between "$(share out '\[anon\]' '^main;')" 0 0.5
	"$build/tests/helpers/java_frames" fp perf.data >chains
	"$build/tests/helpers/java_frames" vmx perf.data | paste -d '|' chains - | awk -F'|' '
		$1 ~ /^call_stub;/ && $2 ~ /^call_stub;/ {
			all++
			n = split($1, chain, ";"); m = split($2, walk, ";")
			for (i = 1; i < n && chain[i] == walk[i]; i++);
			same += $1 == $2 || (m == n + 1 && i >= n - 1)
		} END { print (all >= 100 ? 100 * same / all : 0) }' >agreement
	assert_between "$(cat agreement)" 99 100
}

test_the_compilers_stacks_are_whole_and_agree_with_frame_pointers() {
	need_walks
	with_each_jdk compiler
}

run_tests
