#!/usr/bin/env bash
# Reading JFR, against async-profiler's converter and the JDK's jfr tool.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

data=$top/tests/data/jfr

sum_lines() {
	awk '{ n = $NF; sub(/ [0-9]+$/, ""); sum[$0] += n } END { for (s in sum) printf "%s %.0f\n", s, sum[s] }' | sort
}

# jfrconv's output in our spelling: libraries in brackets, plain lambdas, dots in Java names.
# shellcheck disable=SC2016
respell() {
	sed -E -e ':library' -e 's#(^|;)/[^;]*/([^;/ ]+)([; ])#\1[\2]\3#; t library' \
		-e 's#\$\$Lambda[^;]*(\.[^.; ]+[; ])#$$Lambda\1#g' \
		-e 's#[./+]0x[0-9a-f]{8,}([./][0-9]+)?\.#.#g' \
		-e ':dots' -e 's#/([^; ]*\.[^;]*[; ])#.\1#; t dots' \
		-e 's#(byte\[\]|java\.lang\.Object)_\[i\] #\1 #; s#@@[A-Z_0-9.]+##g' "$@" | sum_lines
}

# jfrconv gives all samples of a call path one tier, by a vote among them. We keep each one's own.
one_tier() {
	sed 's/_\[[01i]\]/_[j]/g' | sum_lines
}

# agrees RECORDING EXPECTED EVENTS [OPTION]...
agrees() {
	local event
	for event in $3; do
		collapse-stacks --strict --no-comm --kernel --event "$event" "${@:4}" "$1" 2>/dev/null
	done | one_tier >got
	respell "$2" | one_tier | diff - got >differences || fail "$1: $(head -c 3000 differences)"
}

test_stacks_agree_with_the_converter() {
	agrees "$data/jdk17-exec.jfr.gz" "$data/jdk17-exec.collapsed" 'cpu native'
	agrees "$data/jdk25-cputime.jfr.gz" "$data/jdk25-cputime.collapsed" cpu-time --weight samples
	agrees "$data/ap-alloc.jfr.gz" "$data/ap-alloc.collapsed" alloc --weight samples
	agrees "$data/ap-alloc.jfr.gz" "$data/ap-alloc.total.collapsed" alloc
	agrees "$data/ap-lock.jfr.gz" "$data/ap-lock.collapsed" lock --weight samples
	agrees "$data/ap-lock.jfr.gz" "$data/ap-lock.total.collapsed" lock
}

test_native_memory_and_other_perf_events_have_their_own_names() {
	agrees "$data/ap-native.jfr.gz" "$data/ap-native.collapsed" page-faults
	agrees "$data/ap-native.jfr.gz" "$data/ap-native.total.collapsed" nativemem
	agrees "$data/ap-native.jfr.gz" "$data/ap-native.leak.collapsed" nativemem-live
	run 0 collapse-stacks --list-events "$data/ap-native.jfr.gz"
	assert_lacks out cpu
}

test_version_1_is_read() {
	run 0 collapse-stacks "$data/version1.jfr"
	assert_eq "$(cat out)" 'main;Shop.total_[0] 3'
}

test_the_rest_of_the_corpus_agrees_too() {
	local jvm=$shared/corpus/jvm
	need_shared
	agrees "$jvm/jdk25-exec.jfr" "$jvm/jdk25-exec.collapsed" 'cpu native'
	agrees "$jvm/ap-cpu-vm.jfr" "$jvm/ap-cpu-vm.collapsed" cpu
	agrees "$jvm/ap-cpu-vmx.jfr" "$jvm/ap-cpu-vmx.collapsed" cpu
	agrees "$jvm/ap-cpu-wall-recordcpu.jfr" "$jvm/ap-cpu-wall-recordcpu.cpu.collapsed" cpu --cpu
	agrees "$jvm/ap-cpu-wall-recordcpu.jfr" "$jvm/ap-cpu-wall-recordcpu.wall.collapsed" wall --cpu
	collapse-stacks --kernel --tid "$jvm/ap-cpu-vm.jfr" | sed -E 's/^([^;]*)-[0-9?]+\/([0-9]+);/\1 \2;/' | one_tier >got
	sed -E -e ':blank' -e 's/^(\[[^] ]*) ([^]]* tid=)/\1_\2/; t blank' -e 's/^\[([^]]*) tid=([0-9]+)\]/\1 \2/' \
		"$jvm/ap-cpu-vm.threads.collapsed" | respell | one_tier | diff - got
}

test_cpu_frames_need_asking_and_events_never_mix() {
	local file=$shared/corpus/jvm/ap-cpu-wall-recordcpu.jfr
	need_shared
	run 0 collapse-stacks "$file"
	assert_lacks out 'CPU-[0-9]'
	assert_eq "$(weight out)" 279
	assert_has err 'can choose wall \(1732 samples\)'
	run 0 collapse-stacks --wall --cpu "$file"
	assert_lacks out 'CPU-[0-9]'
	assert_eq "$(weight out)" 1732
}

test_each_event_has_its_unit() {
	run 1 collapse-stacks "$data/ap-alloc.jfr.gz" "$data/ap-lock.jfr.gz"
	assert_has err 'bytes.*nanoseconds|nanoseconds.*bytes'
	assert_eq "$(collapse-stacks --list-events "$data/jdk17-exec.jfr.gz" | tail -n +2 | xargs)" \
		'0 cpu 78 78 1 native 49 49'
}

test_frame_detail() {
	local file=$data/jdk17-exec.jfr.gz
	assert_has <(collapse-stacks --signatures "$file") ';acme\.Engine\.caller\(long\)_\[j\]'
	assert_has <(collapse-stacks --srcline "$file") ';acme\.Engine\.middle:Engine\.java:[1-9]_\[i\]'
	collapse-stacks --no-inline "$file" >out
	assert_lacks out '_\[i\]'
	assert_eq "$(weight out)" 78
}

test_options_that_need_more_are_errors() {
	local option
	for option in --off-cpu --wall --weight=size --field-frame=fd; do
		run 1 collapse-stacks "$option" "$data/ap-lock.jfr.gz"
		assert_has err "${option%=*}"
	done
}

test_chunks_of_any_recorder_follow_one_another() {
	zcat "$data"/{ap-lock,jdk17-exec,ap-lock}.jfr.gz >joined.jfr
	assert_eq "$(collapse-stacks --list-events <joined.jfr | tail -n +2 | xargs)" \
		"0 cpu 78 78 1 native 49 49 2 lock 188 $((2 * 46799543))"
	agrees joined.jfr "$data/jdk17-exec.collapsed" 'cpu native'
}

test_a_cut_file_gives_what_is_readable() {
	local size cut
	zcat "$data/ap-lock.jfr.gz" >one.jfr
	size=$(wc -c <one.jfr)
	for cut in 2 40 3000 $((size - 100)); do
		cat one.jfr <(head -c "$cut" one.jfr) >cut.jfr
		run 0 collapse-stacks --weight samples cut.jfr
		assert_eq "$(weight out)" 94
		assert_has err 'warning.*offset 0x'
		run 1 collapse-stacks --strict cut.jfr
	done
	assert_has err '94 samples lost their stacks'
	head -c $((size - 100)) one.jfr >cut.jfr
	run 1 collapse-stacks cut.jfr
	assert_has err 'ends within a chunk'
	zcat "$data/jdk17-exec.jfr.gz" | head -c -50 >cut.jfr
	run 0 collapse-stacks cut.jfr
	assert_between "$(weight out)" 1 78
}

# printed EVENT: the stacks of "jfr print", as we fold them. A JVM that samples while it starts a new
# chunk may leave out the thread, the stack or a method. The JVM writes an emoji as two surrogates,
# which jfr prints as two replacement characters.
printed() {
	jfr -J-XX:TieredStopAtLevel=1 print --json --stack-depth 2048 --events "$1" fresh.jfr | jq -r '
		def suffix: {"Interpreted": "_[0]", "JIT compiled": "_[j]", "Inlined": "_[i]", "Native": ""}[.type];
		def frame: if .method.name == null then "[unknown]"
			elif .method.type.name == null then .method.name + suffix
			else .method.type.name + "." + .method.name + suffix end;
		.recording.events[].values |
		[(.sampledThread | .javaName // .osName // "[unknown]" | gsub(" "; "_") | sub("\ufffd\ufffd"; "😀")),
		 (select(.stackTrace == null or .stackTrace.truncated) | "[truncated]"),
		 (.stackTrace.frames // [] | reverse[] | frame)] | join(";") + " 1"'
}

test_a_fresh_recording_agrees_with_jfr_print() {
	need java javac jfr jq
	javac -J-XX:TieredStopAtLevel=1 -d . "$top"/tests/programs/java/{Budget,Recorded}.java
	java -XX:StartFlightRecording=settings=profile,jdk.ExecutionSample#period=2ms,filename=fresh.jfr Recorded >/dev/null
	assert_between "$(jfr summary fresh.jfr | awk '$1 == "Chunks:" { print $2 }')" 4 100
	printed jdk.ExecutionSample >want
	assert_has want '^main;.*Recorded\.descend'
	assert_has want '^wäiter_😀;.*Recorded\.descend'
	collapse-stacks --strict fresh.jfr | diff - <(respell want)
	assert_eq "$(collapse-stacks --event alloc fresh.jfr | weight -)" \
		"$(jfr print --json --events jdk.ObjectAllocationSample fresh.jfr | jq '[.recording.events[].values.weight] | add')"
	collapse-stacks --event lock --pid fresh.jfr >locks
	assert_has locks '^wäiter_😀-[0-9]+;.*ReentrantLock.NonfairSync [0-9]{8,}$'
	assert_lacks locks CountDownLatch
}

run_tests
