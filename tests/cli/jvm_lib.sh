# shellcheck shell=bash
# What the tests of the JVM agent and of the Java walker share. They use the JDK on PATH, and then
# those whose homes PF_TEST_JDKS lists, with spaces between.
# shellcheck source=tests/cli/record_lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/record_lib.sh"

sources=$top/tests/programs/java
# -Xbatch has the methods compiled early, however busy the machine is.
# shellcheck disable=SC2034 # The tests use it.
demo=(-Xbatch -XX:CompileCommand=quiet '-XX:CompileCommand=exclude,Demo::keptInterpreted'
	'-XX:CompileCommand=dontinline,acme.Engine::caller' Demo)
export CLASSPATH=$scratch/classes

need_jvm() {
	need java javac
	need_loadable_agent
	[ -d "$CLASSPATH" ] || javac -J-XX:TieredStopAtLevel=1 -nowarn -source 8 -target 8 -d "$CLASSPATH" \
		"$sources"/{Budget,Busy,Churn,Demo,Ladder,Paths,acme/Engine}.java "$top/tests/bench/Compile.java"
}

need_walks() {
	need_perf
	need_jvm
	[[ $(uname -m) =~ x86_64|aarch64 ]] || skip "the JVM's stacks are walked only on x86-64 and aarch64"
}

# record_java PERF-OPTIONS JAVA-ARGUMENT...: into perf.data, with the agent's files beside it.
record_java() {
	local options
	read -ra options <<<"$1"
	shift
	record -m 1024 "${options[@]}" -- java "-agentpath:$agent=${agent_options:-}dir=$PWD" "$@"
}

# fold [OPTION]...: perf.data into the files out and err, weighed in samples.
fold() {
	run 0 collapse-stacks --weight samples "$@" perf.data
}

# thread_ticks PID NAME: the CPU time of the JVM's thread whose name starts so, in hundredths of a second.
thread_ticks() {
	cat "/proc/$1"/task/*/stat 2>/dev/null | awk -F') ' -v name="($2" '
		index($1, name) { split($2, field, " "); sum += field[12] + field[13] } END { print sum + 0 }'
}

# await_work PID NAME TICKS: waits until that thread has run so much longer, however crowded the machine.
await_work() {
	local goal=$(($(thread_ticks "$1" "$2") + $3))
	while [ "$(thread_ticks "$1" "$2")" -lt $goal ]; do
		kill -0 "$1" || return
		sleep 0.1
	done
}
export -f thread_ticks await_work
