# shellcheck shell=bash
# What the tests of flamegraph-record share.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

unset NODE_OPTIONS PYTHONPERFSUPPORT PYTHON_PERF_JIT_SUPPORT PERFFLAME_AGENT ASYNC_PROFILER_HOME

# flamegraph-record makes do without the kernel's frames, so these tests run for more users than others.
need_recorder() {
	need_perf cpu-clock --user-callchains
}

doomed=() services=()
agent=$build/lib/agent/.libs/libperfflame-agent.so

need_loadable_agent() {
	need_feature JDK
	! grep -aq __asan_init "$agent" || skip "a JVM cannot load an agent that was built with a sanitizer"
}

# Waits until a command succeeds, for at most a minute.
await() {
	local tries
	for ((tries = 0; tries < 1200; tries++)); do
		"$@" && return
		sleep 0.05
	done
	fail "'$*' never came true"
}

# Runs a command in the background until the test ends, and sets $pid.
background() {
	"$@" &
	pid=$!
	end_with_test "$pid"
}

# collapse FOLDER [OPTION]...: into the file folded. Runtimes leave their maps in /tmp; these go first.
collapse() {
	local map
	for map in "$1"/perf-*.map; do
		[ ! -e "$map" ] || rm -f "/tmp/${map##*/}"
	done
	collapse-stacks "$@" >folded 2>folded.err || fail "$(cat folded.err)"
}

# Runs a command once with each JDK first on PATH, each time in an empty folder.
with_each_jdk() {
	local home
	for home in "" ${PF_TEST_JDKS:-}; do
		(cd "$(mktemp -d -p "$PWD")" && echo "${home:-the default JDK}:" && PATH=${home:+$home/bin:}$PATH "$@")
	done
}

# service PATH FUNCTION [CC-OPTION]...: builds tests/programs/service.c, to spin in FUNCTION.
service() {
	need_recorder
	need cc
	local built="$scratch/service-${*:2}"
	built=${built//[ ,=]/_}
	[ -e "$built" ] || cc -O1 -g -fomit-frame-pointer -pthread "-Dwork=$2" "${@:3}" -o "$built" "$top/tests/programs/service.c"
	mkdir -p "$(dirname "$1")"
	cp "$built" "$1"
}

are_ready() {
	[ -e ready ] && [ "$(wc -l <ready)" -ge "$1" ]
}

# Ends these processes, or with a minus these groups, when the test does.
end_with_test() {
	doomed+=("$@")
	trap 'kill -KILL -- "${doomed[@]}" 2>/dev/null || true' EXIT
}

# start COUNT COMMAND...: runs it, with its descendants, until the test ends. It waits for COUNT
# services, sets $pid, and adds the services' pids to $services.
start() {
	rm -f ready
	setsid "${@:2}" &
	pid=$!
	end_with_test "-$pid"
	await are_ready "$1"
	mapfile -t -O "${#services[@]}" services <ready
}

stop_all() {
	kill -KILL -- "${doomed[@]}" 2>/dev/null || true
	wait 2>/dev/null
	doomed=() services=()
}

# The CPU time of a process, or of a thread given as PID/task/TID, in hundredths of a second.
cpu_time() {
	local stat fields
	read -r stat <"/proc/$1/stat"
	read -ra fields <<<"${stat##*) }"
	echo $((fields[11] + fields[12]))
}

has_run_until() {
	(($(cpu_time "$1") >= $2))
}

# let_run HUNDREDTHS TASK...: waits until each has had that much more CPU time. A stretch of the
# clock's time would promise no sample on a crowded machine.
let_run() {
	local task
	local -A goals
	for task in "${@:2}"; do
		goals[$task]=$(($(cpu_time "$task") + $1))
	done
	for task in "${@:2}"; do
		await has_run_until "$task" "${goals[$task]}"
	done
}

has_begun() {
	kill -0 "$recorder" || fail "the recorder has ended: $(cat err)"
	grep -q '^flamegraph-record: note: recording ' err
}

# begin_recording OPTION...: returns once flamegraph-record, whose pid is $recorder, is sampling.
begin_recording() {
	: >err
	flamegraph-record "$@" >out 2>err &
	recorder=$!
	end_with_test "$recorder"
	await has_begun
}

# end_recording [STATUS]
# shellcheck disable=SC2120
end_recording() {
	local status=0
	kill -TERM "$recorder"
	wait "$recorder" || status=$?
	unset 'doomed[-1]'
	assert_eq "$status" "${1:-0}"
}

# record_services OPTION...: records while each of $services runs for a tenth of a second.
record_services() {
	begin_recording "$@"
	let_run 10 "${services[@]}"
	end_recording
}

# are_in_state LETTER COUNT: whether $pid has that many threads in that state.
are_in_state() {
	[ "$(cat "/proc/$pid/task"/*/status | grep -c "^State:.$1")" = "$2" ]
}

# assert_named INPUT FUNCTION [OPTION]...: the service has whole stacks, and none of its twin's names.
assert_named() {
	collapse-stacks "$1" "${@:3}" >folded 2>folded.err
	assert_lacks folded never_ran
	assert_has folded "^srv;${root-_start};.*;main;serve;$2"
}
