#!/usr/bin/env bash
# A failed allocation gives the right result or an error, and never a crash or a partial file.
# $PF_FAILURES is how many allocations of each command to try, spread evenly; the default is 40.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# starve COMMAND...: the command must write the file "result".
starve() {
	need gcc
	! grep -q '^CFLAGS.*-fsanitize' "$build/Makefile" || skip "a sanitizer owns the allocator"
	[ -f "$scratch/scarce.so" ] || gcc -shared -fPIC "$top/tests/programs/scarce_memory.c" -o "$scratch/scarce.so"
	LD_PRELOAD=$scratch/scarce.so "$@" -j 1 -o result 2>/dev/null
	mv result expected
	local total at status failures=0 bad=()
	total=$(cat allocations)
	for ((at = 1; at <= total; at += total / ${PF_FAILURES:-40} + 1)); do
		status=0
		FAIL_AT=$at LD_PRELOAD=$scratch/scarce.so "$@" -j 1 -o result 2>err || status=$?
		[[ $status != @(${crashes:-}) ]] || { status=1 && echo crashed >err; }
		if [ $status = 1 ] && [ ! -e result ] && [ -s err ]; then
			failures=$((failures + 1))
		elif [ $status != 0 ] || ! cmp -s result expected; then
			bad+=("$at:$status")
		fi
		rm -f result
	done
	[ ${#bad[@]} = 0 ] || fail "$*: wrong at these allocations (number:status) of $total: ${bad[*]}"
	[ $failures -gt 0 ] || fail "no allocation mattered"
}

test_drawing_a_java_recording() {
	starve flamegraph --no-inline "$top/tests/data/perf-map/example.data"
}

test_filtering_and_comparing_compressed_text() {
	need gzip
	printf 'main;a;b_[j] 2\nmain;a;a 1.5\n' | gzip >before
	printf 'main;a;b_[j] 1\nmain;c 4\n' >after
	starve collapse-stacks --diff --hide c --rename 'b=x' --fold-recursion before after
	starve collapse-stacks --format pprof before after
}

test_reading_perf_script_text_and_jfr() {
	need_shared
	starve collapse-stacks "$shared/corpus/perf-script/perf-dd-stacks-01.txt"
	starve collapse-stacks "$shared/corpus/jvm/ap-cpu-vm.jfr"
}

test_unwinding_and_naming_native_code() {
	need_perf
	need gcc
	gcc -O2 -g -static -pthread "$top/tests/programs/lives.c" -o app 2>/dev/null
	perf record -q -N --no-bpf-event -e cpu-clock:u --call-graph dwarf -o perf.data -- ./app
	starve collapse-stacks --no-inline perf.data
	# libdw 0.188 does not check the allocations of its own hash tables.
	crashes='134|139' starve collapse-stacks --srcline perf.data
}

run_tests
