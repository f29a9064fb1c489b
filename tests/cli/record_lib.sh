# shellcheck shell=bash
# What the tests of flamegraph-record share.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

unset NODE_OPTIONS PYTHONPERFSUPPORT PYTHON_PERF_JIT_SUPPORT PERFFLAME_AGENT ASYNC_PROFILER_HOME

# flamegraph-record makes do without the kernel's frames, so these tests run for more users than others.
need_recorder() {
	need_perf cpu-clock --user-callchains
}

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
	trap 'kill -KILL "$pid" 2>/dev/null || true' EXIT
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

# start COUNT COMMAND...: runs it, with its descendants, until the test ends; sets $pid and waits for COUNT services.
start() {
	rm -f ready
	setsid "${@:2}" &
	pid=$!
	groups+=("-$pid")
	trap 'kill -KILL -- "${groups[@]}" 2>/dev/null || true' EXIT
	await are_ready "$1"
}

stop_all() {
	kill -KILL -- "${groups[@]}"
	wait 2>/dev/null
}
