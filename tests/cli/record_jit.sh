#!/usr/bin/env bash
# flamegraph-record with real runtimes. PF_TEST_JDKS lists further JDK homes to try, with spaces
# between.
# shellcheck source=tests/cli/record_lib.sh
. "$(dirname "$0")/record_lib.sh"

chain='acme\.Engine\.caller_\[j\];acme\.Engine\.middle_\[i\];acme\.Engine\.hotInlined_\[i\]'
# -Xbatch has the methods compiled early, however busy the machine is.
demo=(-Xbatch -XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,acme.Engine::caller' -cp "$scratch/classes" Demo)
diagnostics=(-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints)

# Runs a function for each JDK, in a folder of its own and with that JDK first on PATH.
each_jdk() {
	need java javac
	[ -d "$scratch/classes" ] ||
		javac -J-XX:TieredStopAtLevel=1 -d "$scratch/classes" "$top"/tests/programs/java/{Budget,Demo,acme/Engine}.java
	with_each_jdk "$@"
}

need_agent() {
	need_recorder
	need_loadable_agent
}

need_walker() {
	need_agent
	[[ $(uname -m) =~ x86_64|aarch64 ]] || skip "the JVM's stacks are walked only on x86-64 and aarch64"
}

# Succeeds once the compute thread of the JVM $1 has had half a second of CPU time.
is_warm() {
	awk '/\(compute worker\)/ && $15 >= 50 { warm = 1 } END { exit !warm }' "/proc/$1"/task/*/stat 2>/dev/null
}

# Waits until the compute thread of the JVM $1, once warm, has run for another half second.
let_compute() {
	local name
	await is_warm "$1"
	name=$(grep -lx 'compute worker' "/proc/$1"/task/*/comm 2>/dev/null || true)
	name=${name#/proc/}
	let_run 50 "${name%/comm}"
}

# record_demo OPTION...: of the JVM $pid.
record_demo() {
	begin_recording -p "$pid" "$@"
	let_compute "$pid"
	end_recording
}

start_demo() {
	background java "$@" "${demo[@]}" 600000
	await is_warm "$pid"
}

java_command() {
	local folder="it's a \"b\", c=d"
	# It is ended by its CPU time, not the clock's, and by a signal after which it writes its map.
	JAVA_TOOL_OPTIONS='-Dmine="two  words"' flamegraph-record -o "$folder" -- \
		java -XshowSettings:properties "${demo[@]}" 600000 2>err &
	local recorder=$! status=0
	await pgrep -x -P $recorder java >jvm
	end_with_test "$(cat jvm)"
	await is_warm "$(cat jvm)"
	kill -TERM "$(cat jvm)"
	wait $recorder || status=$?
	assert_eq $status 143
	assert_has err 'unwinding by the JVM'
	assert_has err 'mine = two  words'
	mv "$folder" moved
	collapse moved
	assert_has folded "^compute_worker;.*;$chain"
	assert_lacks folded 'Lambda[$/.+]+[0-9]'
	rm moved/*.jvm
	collapse moved
	assert_has folded '^compute_worker;.*;acme\.Engine\.caller_\[j\] '
}

test_java_shows_inlined_methods_and_falls_back_on_its_map() {
	need pgrep
	need_walker
	each_jdk java_command
}

killed_behind_a_wrapper() {
	local status=0
	# shellcheck disable=SC2016 # The wrapper expands these.
	background flamegraph-record -- sh -c 'java "$@" & echo $! >pid.new; mv pid.new pid; wait $!' sh "${demo[@]}" 600000
	await test -e pid
	end_with_test "$(cat pid)"
	await is_warm "$(cat pid)"
	kill -KILL "$(cat pid)"
	wait "$pid" || status=$?
	assert_eq $status 137
	collapse profile
	assert_has folded "^compute_worker;java\.lang\.Thread\.run_.*;Demo\.computeLoop_.*;$chain"
}

test_a_jvm_behind_a_wrapper_has_whole_stacks_even_when_killed() {
	need_walker
	each_jdk killed_behind_a_wrapper
}

attached() {
	start_demo "${diagnostics[@]}"
	record_demo
	assert_has err 'unwinding by the JVM'
	collapse profile
	assert_has folded "^compute_worker;java\.lang\.Thread\.run_.*;$chain"

	record_demo -o jfr --profiler jfr
	assert_eq "$(echo jfr/*.jfr)" jfr/recording.jfr
	collapse jfr
	assert_has folded ';acme\.Engine\.caller_'
	kill -0 "$pid"
}

test_a_running_jvm_is_recorded_by_perf_and_by_jfr() {
	need_walker
	each_jdk attached
}

attached_unprepared() {
	start_demo
	record_demo
	assert_has err 'DebugNonSafepoints'
	collapse profile
	assert_has folded '^compute_worker;.*;acme\.Engine\.caller_\[j\] '
}

test_a_jvm_without_inline_data_gets_a_note() {
	need_walker
	each_jdk attached_unprepared
}

flight_recorder() {
	local jvm status=0
	begin_recording -o "a, b" --profiler jfr -- java "${demo[@]}" 600000
	await pgrep -x -P "$recorder" java >jvm
	jvm=$(cat jvm)
	end_with_test "$jvm"
	let_compute "$jvm"
	kill -TERM "$jvm"
	wait "$recorder" || status=$?
	assert_eq $status 143
	assert_eq "$(cat out)" ""
	assert_eq "$(ls "a, b")" $'flamegraph.svg\nprofile.flame\nrecording.jfr\nrecording.json'
	collapse "a, b"
	assert_has folded ";$chain"
	cp "a, b/recording.jfr" "$scratch/canned.jfr"
}

async_profiler() {
	mkdir -p home/lib home/bin
	cc -shared -fPIC -o home/lib/libasyncProfiler.so "$top/tests/programs/mock_async_profiler.c"
	install /dev/null home/bin/asprof
	cp "$scratch/canned.jfr" .
	PATH=$PWD/home/bin:$PATH run 0 flamegraph-record --profiler async-profiler -F 1000 --unwind vm -- \
		sh -c 'java -version && java -version'
	assert_has options '^start,jfr,.*event=cpu,interval=1000000,cstack=vm,file='
	assert_eq "$(find profile -name '*.jfr' | wc -l)" 2
	assert_has profile/flamegraph.svg 'hotInlined'

	start_demo
	ASYNC_PROFILER_HOME=home run 0 flamegraph-record --profiler async-profiler --off-cpu -p "$pid" --duration 0.1
	assert_has options '^start,jfr,.*event=wall,'
	assert_has options '^stop'
	assert_eq "$(echo profile/*.jfr)" profile/recording.jfr
}

test_jvms_are_recorded_without_perf() {
	need cc pgrep
	each_jdk flight_recorder
	PF_TEST_JDKS='' each_jdk async_profiler
	run 1 flamegraph-record --profiler jfr -- true
	assert_has err 'no JVM ran'
}

# Without compilers, the JVM switches so seldom that perf's buffer holds all its samples, however perf lags.
waiting() {
	run 0 flamegraph-record --off-cpu -- java -Xint -XX:+UseSerialGC -cp "$scratch/classes" Demo 0 300
	collapse profile --off-cpu
	assert_lacks folded.err 'were lost|was not sampled'
	assert_between "$(weight folded 'Demo\.main_\[0\];java\.lang\.Thread\.sleep')" 290e6 600e9
}

test_a_jvms_waits_have_their_java_stacks() {
	need_perf context-switches:k
	need_walker
	PF_TEST_JDKS='' each_jdk waiting
}

test_a_maven_command() {
	need_walker
	need mvn
	echo '<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>b</artifactId>
		<version>1</version><packaging>pom</packaging></project>' >pom.xml
	MAVEN_OPTS=-XX:TieredStopAtLevel=1 run 0 flamegraph-record -- mvn --offline --batch-mode -Dmaven.repo.local=repo validate
	assert_has out 'BUILD SUCCESS'
	assert_has err 'unwinding by the JVM'
	collapse profile
	assert_has folded ';org\.(apache|codehaus|eclipse)\.[^;]*_\[1\]'
}

test_nodes_hot_function_is_named_from_its_jitdump() {
	need_recorder
	need node
	cat >hot.js <<-'END'
		function hot(x) {
			for (let i = 0; i < 1e5; i++) x = (x * 31 + i) | 0;
			return x;
		}
		const start = process.cpuUsage();
		for (let x = 0; process.cpuUsage(start).user < 300000; ) x = hot(x);
	END
	run 0 flamegraph-record -- node --no-turbo-inlining --no-concurrent-recompilation hot.js
	assert_eq "$(ls)" $'err\nhot.js\nout\nprofile'
	collapse profile
	rm profile/perf-*.map
	collapse profile
	assert_has folded ';node::Start;.*;(JS|LazyCompile):\*hot [^;]*hot\.js:1:[0-9]+_\[j\] '
}

run_tests
