#!/bin/bash
# --format pprof as Google's pprof reads it, and the recipe that sums a fleet with GNU parallel.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/cli/samples.sh
. "$top/tests/cli/samples.sh"

pprof_tool=$(command -v pprof || command -v "$(go env GOTOOLDIR 2>/dev/null)/pprof")

# pprof ARGUMENT...: reads p.gz into the file out, with runs of blanks squeezed.
pprof() {
	[ -n "$pprof_tool" ] || skip "pprof is not installed"
	run 0 "$pprof_tool" -nodefraction=0 -edgefraction=0 "$@" p.gz
	assert_lacks err '[Ss]ymboliz|rror'
	sed -i 's/  */ /g; s/^ //; s/ $//' out
}

convert() {
	collapse-stacks --format pprof -o p.gz "$@"
}

make_script() {
	sample 'Worker 1' 1/1 3 7.000000 1000 cpu-clock main
	sample 'Worker 1' 1/1 0 7.500000 2000 cpu-clock main walk walk
	sample io 1/2 3 9.000000 4000 cpu-clock main walk 'map<int>::at@/lib/liba.so'
}

test_totals_units_and_names() {
	make_script | convert
	gzip -t p.gz
	pprof -top -unit=ns
	assert_has out '^File: app$'
	assert_has out '^Type: cpu$'
	assert_has out '^Duration: 2s, Total samples = 7000ns'
	assert_has out '^4000ns 57.14% 57.14% 4000ns 57.14% map<int>::at$'
	assert_has out '^2000ns .* 6000ns 85.71% walk$'
	assert_has out '^1000ns .* 7000ns 100% main$'
	pprof -top -sample_index=samples
	assert_has out 'of 3 total'
	make_script | convert --weight samples
	pprof -raw
	assert_has out '^samples/count$'
	sample app 1/1 0 1.0 12345 cycles:u main | convert
	pprof -raw
	assert_has out '^samples/count cycles/count$'
	assert_has out '^1 12345: 1$'
}

test_threads_and_cpus_are_tags() {
	make_script | convert --cpu
	pprof -top -unit=ns -tagfocus=thread=Worker_1 -tagignore=cpu=^0$
	assert_has out 'accounting for 1000ns, 14.29% of 7000ns total'
	assert_lacks out ' (Worker_1|CPU-3)$'
	make_script | convert --hide '^[mw]'
	pprof -top -unit=ns
	assert_has out '^3000ns .* Worker_1$'
}

test_inlined_frames_are_lines_of_their_caller() {
	printf 'main;run_[j];a_[i];b_[i];leaf_[j] 5\nmain;run_[j];a_[i] 2\n' | convert
	pprof -raw
	assert_eq "$(sed -n '/^Locations/,/^Mappings/p' out | sed 's/ :0 s=0.*//; s/ 0x0 M=1//' | xargs)" \
		'Locations 1: a run 2: main 3: leaf 4: b a run Mappings'
	pprof -top
	assert_has out '^2 28.57% 100% 7 100% a \(inline\)$'
}

test_fractions_are_exact_in_a_smaller_unit() {
	printf 'a 1.50\nb 0.25\n' | convert --countname joules
	pprof -top
	assert_has out 'of 175joules/100 total'
	printf 'a 1.5\na 0.5\n' | convert --countname bytes
	pprof -top
	assert_has out 'of 2B total'
	echo 'a 9223372036854775808' >huge
	run 1 collapse-stacks --format pprof huge
	assert_has err '63 bits'
}

test_a_diff_reads_as_pprofs_own() {
	printf 'main;a 30\nmain;gone 20\n' >before
	printf 'main;a 40\nmain;new 5\n' >after
	collapse-stacks --format pprof -o before.gz before
	convert after
	pprof -top -diff_base before.gz
	mv out expected
	convert --diff before after
	pprof -top
	diff expected out
	assert_has out '^-20 40.00% .* gone$'
}

test_any_byte_in_a_name_and_many_deep_stacks() {
	{
		printf 'a\xff\0b 1\n'
		seq 20000 | awk '{ print "main;f" $1 * 7919 % 1000 ";g" $1, 2 }'
		seq -s ';' 5000 | sed 's/$/ 4/'
	} | convert --input-format folded
	pprof -top
	assert_has out 'of 40005 total'
	assert_has out '^1 .* a\\xff\\x00b$'
}

test_a_real_recording_has_the_totals_that_perf_gives() {
	need_perf
	record -F 2000 -g -o perf.data -- awk 'BEGIN { for (i = 0; i < 3e6; i++) s += i }'
	convert perf.data
	pprof -top -unit=ns
	assert_has out "of $(perf script -G -F period | awk '{ sum += $1 } END { print sum }')ns total"
}

# The recipe of docs/reports.md, with ":", which is this machine, as the only host.
test_the_fleet_recipe() {
	need parallel
	export PARALLEL_HOME=$PWD
	echo : >hosts
	make_script >perf.data
	parallel --nonall --slf ./hosts --halt now,fail=1 collapse-stacks "$PWD/perf.data" >fleet.folded
	run 0 flamegraph --countname nanoseconds fleet.folded
	assert_has out '<title>all \(7(,000)+ nanoseconds'
	run 1 parallel --nonall --slf ./hosts --halt now,fail=1 collapse-stacks "$PWD/absent"
}

test_results_that_arrive_in_any_order_have_one_sum() {
	need parallel
	local i
	export PARALLEL_HOME=$PWD
	for i in 1 2 3 4; do
		{ make_script && samples $i main "only$i" && samples $i main shared; } >$i.data
	done
	parallel -S : -j 4 collapse-stacks ::: {1..4}.data >fleet.folded
	collapse-stacks fleet.folded >sum
	assert_has sum '^app;main;shared 10000000$'
	assert_eq "$(weight sum)" 20028000
	collapse-stacks {4..1}.data | cmp - sum
	convert {1..4}.data
	collapse-stacks --format pprof {4..1}.data | cmp - p.gz
}

run_tests
