#!/usr/bin/env bash
# --format script. --compat stands for stackcollapse-perf.pl, which tests/cli/compat.sh holds it to.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

example=$top/tests/data/perf-map/example.data

test_the_layout() {
	cat >in.txt <<-'END'
		my app 7/8 [001] 5.000001: 10 cycles:
		    ffffffff81000010 schedule ([kernel.kallsyms])
		    1130 inner(int) (inlined)
		  a.h:3
		    1130 outer (/my bin/app)
		  a.cc:9
		    7f0012345678 [unknown] (/lib/libc.so.6)
		    ffffffffffffffff [unknown] ([unknown])

	END
	run 0 collapse-stacks --format script --srcline --signatures in.txt
	printf '%s\n' 'my_app  7/8 [001] 5.000001000:         10 cycles: ' \
		$'\t               0 schedule ([kernel.kallsyms])' \
		$'\t            1130 inner(int) (inlined)' '  a.h:3' \
		$'\t            1130 outer (/my_bin/app)' '  a.cc:9' \
		$'\t               0 [unknown] (/lib/libc.so.6)' \
		$'\tffffffffffffffff [truncated] ([unknown])' '' | diff - out
}

test_it_reads_back_as_its_input() {
	local input
	for input in "$example" "$top/tests/data/jfr/jdk17-exec.jfr.gz"; do
		run 0 collapse-stacks --format script -o text "$input"
		run 0 collapse-stacks --time 0.1, --no-annotate "$input"
		mv out expected
		run 0 collapse-stacks --time 0.1, --no-annotate text
		assert_eq "$(weight out)" "$(weight expected)"
		assert_eq "$(weight out 'Engine')" "$(weight expected 'Engine')"
	done
}

test_it_has_the_totals_of_perf_script() {
	need perf
	perf script -f -i "$example" -F period -G 2>/dev/null >periods
	run 0 collapse-stacks --format script -o text "$example"
	run 0 collapse-stacks --compat text
	assert_eq "$(weight out)" "$(weight periods)"
}

test_filters_apply() {
	run 0 collapse-stacks --format script --focus hotInlined -o text "$example"
	run 0 collapse-stacks --compat text
	assert_has out '^java;acme.Engine.hotInlined'
	assert_lacks out 'start_thread'
}

test_folded_text_has_no_times() {
	printf '#x\nworker;f;g 3\n' >in.txt
	run 0 collapse-stacks --format script -o text in.txt
	assert_has err 'no times'
	run 0 collapse-stacks --compat text
	assert_eq "$(cat out)" 'worker;f;g 3'
	echo 'f 1.5' >in.txt
	run 1 collapse-stacks --format script in.txt
	assert_has err fractions
}

test_a_full_disk_fails() {
	! collapse-stacks --format script "$example" >/dev/full 2>err || fail "it succeeded"
	assert_has err 'No space left'
}

run_tests
