#!/bin/bash
# Real runtimes under the default command. PF_TEST_PYTHONS lists Pythons of version 3.12 or later,
# with spaces between. PF_TEST_SECONDS is the CPU time of each job. The file that PF_TEST_SHARES
# names gets each job's share of its thread, with the runtime's start.
# shellcheck source=tests/cli/record_lib.sh
. "$(dirname "$0")/record_lib.sh"

jobs=$top/tests/programs/runtimes
seconds=${PF_TEST_SECONDS:-0.8}
unset ERL_AFLAGS RUBYOPT RUBY_YJIT_ENABLE
export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1

# profile COMMAND...: records into the folder profile, and collapses that into the file folded.
profile() {
	need_recorder
	run 0 flamegraph-record -- "$@"
	collapse profile --weight samples
}

# sample_times [OPTION]...: the time of each sample in the folder profile.
sample_times() {
	collapse-stacks --format script "$@" profile/profile.flame | awk '/^[^\t]/ { print $(NF - 2) + 0 }' OFMT=%.6f
}

# assert_job STACK THREAD: the thread's samples have the stack. How long a runtime takes to start and
# to end depends on the machine, so they count from the first to the last in a function called hot.
assert_job() {
	local span
	span=$(sample_times --include '\b[Hh]ot\b' | awk -v zero="$(sample_times | sed -n 1p)" \
		'NR == 1 { from = $1 } { to = $1 } END { printf "%.6f,%.6f", from - zero, to - zero }')
	collapse-stacks --weight samples --time "$span" profile >job.folded
	assert_between "$(weight job.folded "^$2;.*$1")" 20 1e9
	assert_between "$(share job.folded "^$2;.*$1" "^$2;")" 80 100
	echo "${title#* - }: $(share folded "^$2;.*$1" "^$2;")% of $(weight folded "^$2;") samples" \
		"($(share job.folded "^$2;.*$1" "^$2;")% once started)" "${python:-}" >>"${PF_TEST_SHARES:-/dev/null}"
}

# Runs a function once for each Python, as $python, in a folder of its own.
each_python() {
	local found=
	for python in ${PF_TEST_PYTHONS:-python3}; do
		"$python" -c 'import sys, sysconfig; sys.exit(not sysconfig.get_config_var("PY_HAVE_PERF_TRAMPOLINE"))' || continue
		found=yes
		echo "$python:"
		cd "$(mktemp -d -p "$PWD")"
		"$@"
	done
	[ "$found" ] || skip "no Python has support for perf; set PF_TEST_PYTHONS"
}

python_stack='_start;.*py::<module>:.*py::boot:[^;]*job\.py_\[j\];.*py::hot:[^;]*job\.py_\[j\]'

check_python() {
	profile "$python" "$jobs/job.py" "$seconds" exit
	assert_job "$python_stack" 'python[^;]*'
	assert_lacks err interpreter
}

test_python_that_ends_without_cleanup() {
	each_python check_python
}

check_pythons_jitdump() {
	"$python" -c 'import sys; sys.exit(sys.version_info < (3, 13))' || return 0
	PYTHON_PERF_JIT_SUPPORT=1 profile "$python" "$jobs/job.py" "$seconds"
	[ -z "$(compgen -G 'profile/perf-*.map')" ] || fail "it wrote a map"
	assert_job "$python_stack" 'python[^;]*'
}

test_python_with_a_jitdump() {
	each_python check_pythons_jitdump
}

check_pythons_hint() {
	PYTHONPERFSUPPORT=0 profile "$python" "$jobs/job.py" 0.2
	assert_has err "show only Python's interpreter: .* PYTHONPERFSUPPORT=1"
}

test_python_without_its_switch_gets_a_hint() {
	each_python check_pythons_hint
}

test_node() {
	need node
	cp "$jobs/job.js" job.cjs
	profile node --no-turbo-inlining --no-concurrent-recompilation job.cjs "$seconds"
	assert_job 'node::Start;.*JS:.boot [^;]*;JS:.hot [^;]*job\.cjs:3' '(node|MainThread)'
	collapse profile --context
	assert_has folded "JS:\*hot [^;]*:job\.cjs:$(grep -n 'the hot line' job.cjs | cut -d: -f1)_\[j\] "
}

test_dotnet() {
	need dotnet
	local sdk runtime library options=()
	sdk=$(dotnet --list-sdks | sed -n '$s/\(.*\) \[\(.*\)\]/\2\/\1/p')
	runtime=$(dotnet --list-runtimes | sed -n 's/Microsoft.NETCore.App \(.*\) \[\(.*\)\]/\2\/\1/p' | tail -n 1)
	[ "$sdk" ] || skip "dotnet has no SDK"
	for library in Private.CoreLib Runtime Diagnostics.Process ComponentModel.Primitives; do
		options+=("-r:$runtime/System.$library.dll")
	done
	dotnet "$sdk/Roslyn/bincore/csc.dll" -nologo -optimize "${options[@]}" "$jobs/Job.cs" -out:Job.dll
	echo "{\"runtimeOptions\":{\"framework\":{\"name\":\"Microsoft.NETCore.App\",\"version\":\"${runtime##*/}\"}}}" >Job.runtimeconfig.json
	profile dotnet Job.dll "$seconds"
	assert_job 'Job::Main[^;]*;[^;]*Job::Boot[^;]*;[^;]*Job::Hot' dotnet
	assert_between "$(share folded 'Job::Boot[^;]*;[^;]*Job::Hot[^;]*OSR' 'Job::Hot[^;]*OSR')" 90 100
	assert_lacks err 'ELF file, so|cut short'
	# Without tiers, the library's precompiled code is never replaced.
	DOTNET_TieredCompilation=0 profile dotnet Job.dll 0.3
	assert_has folded 'Job::Hot[^;]*;.*\[System\.Private\.CoreLib\][^;]*PreJIT'
}

test_erlang_behind_a_wrapper() {
	need erl erlc
	erl +JPperf false +V 2>/dev/null || skip "this Erlang has no JIT"
	erlc "$jobs/job.erl"
	profile timeout 60 erl +S 1 -noshell -run job main "$(awk -v s="$seconds" 'BEGIN { print s * 1000 }')"
	assert_has err 'by frame pointers'
	assert_job 'job:main/1_\[j\];job:boot/2_\[j\];job:hot/2_\[j\]' '(erts_sched_1|1_scheduler)'
}

# shellcheck disable=SC2016 # The quoted variables are for other shells.
test_a_runtime_that_refuses_its_switch_is_not_given_it() {
	need_recorder
	mkdir bin
	printf '%s\n' '#!/bin/sh' 'case "$* $ERL_AFLAGS" in *JPperf*) exit "$REFUSAL";; esac; exit 9' >bin/erl
	chmod +x bin/erl
	REFUSAL=0 PATH=$PWD/bin:$PATH flamegraph-record -- sh -c 'echo "<$ERL_AFLAGS>"' >out 2>err || true
	assert_has out '^<>$'
	sed -i 's/^case/echo "<$ERL_AFLAGS>"; &/' bin/erl
	REFUSAL=0 PATH=$PWD/bin:$PATH flamegraph-record -- erl >out 2>err || true
	assert_has out '^<\+JPperf true>$'
	REFUSAL=1 PATH=$PWD/bin:$PATH flamegraph-record -- erl >out 2>err || true
	assert_has out '^<>$'
}

test_ruby_with_and_without_yjit() {
	need ruby
	ruby --yjit-perf --yjit-disable -e 'RubyVM::YJIT' 2>/dev/null || skip "this Ruby has no --yjit-perf"
	profile ruby --yjit "$jobs/job.rb" "$seconds"
	assert_job 'ruby_run_node;.*hot@[^;]*job\.rb:2_\[j\]' ruby
	profile ruby "$jobs/job.rb" 0.3
	assert_has err "show only Ruby's interpreter: .* RUBYOPT=--yjit-perf"
}

test_stripped_go() {
	need go
	local stack='runtime\.main;main\.main;main\.boot;main\.(hot|indirect;main\.cool)[; ]'
	GOCACHE=$PWD/cache GOPATH=$PWD/path GO111MODULE=off go build -ldflags='-s -w' -o job "$jobs/job.go"
	profile ./job "$seconds"
	assert_has err 'by frame pointers'
	assert_job "$stack" job
	assert_has folded ';main\.boot;main\.indirect;main\.cool '
	assert_lacks folded ';main\.(main;main\.hot|boot;main\.cool) '
	run 0 flamegraph-record --unwind dwarf -- ./job 0.4
	collapse profile --weight samples
	assert_job "runtime\.goexit;$stack" job
}

test_names_are_where_the_code_came_from() {
	need gcc
	need_perf
	[ "$(uname -m)" = x86_64 ] || skip "the generated code is for x86-64"
	gcc -O1 -g "$jobs/generator.c" -o generator
	local mode
	for mode in fork:generated file:generated moved:moved; do
		record -F 499 --all-user --call-graph dwarf ./generator "${mode%:*}"
		run 0 collapse-stacks perf.data
		assert_between "$(share out ";_start;.*;main;${mode#*:}(_\[j\])? ")" 80 100
		assert_lacks err 'ELF file'
	done
}

test_addrs_gives_a_frame_to_each_stripped_function() {
	need gcc nm strip
	need_perf
	gcc -O1 "$jobs/generator.c" -o whole
	strip whole -o stripped
	record -F 999 --all-user ./stripped moved
	run 0 collapse-stacks perf.data
	assert_has err '\[stripped\] hides [0-9]+% of the samples; --addrs gives'
	run 0 collapse-stacks --addrs perf.data
	assert_lacks err 'hides'
	assert_between "$(share out "\[stripped <$(nm whole | sed -n 's/^0*\(.*\) T moved$/\1/p')>\]")" 90 100
}

run_tests
