#!/bin/bash
# The options that choose samples and reshape stacks, on both kinds of text and through both
# commands. Each sample weighs its own power of two, so a sum names the samples that are in it.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/cli/samples.sh
. "$top/tests/cli/samples.sh"

make_inputs() {
	{
		sample app 100/100 0 50.000000 1 cycles main parse read
		sample app 100/100 1 50.500000 2 cycles main parse parse parse alloc
		sample 'Worker 1' 100/101 0 51.000000 4 cycles start work alloc
		sample 'Worker 2' 100/102 1 51.500000 8 cycles start work alloc
		sample 'Worker 2' 100/102 1 52.000000 16 cycles start work parse work
		sample db 200/200 0 53.000000 32 cycles main read_all
	} >script
	cat >folded <<-EOF
		app;main;parse;read 1
		app;main;parse;parse;parse;alloc 2
		Worker_1;start;work;alloc 4
		Worker_2;start;work;alloc 8
		Worker_2;start;work;parse;work 16
		db;main;read_all 32
	EOF
}

# The name and the total weight of each frame that a graph draws, less the root.
drawn() {
	grep -ao '<title>[^<]*</title>' "$1" | sed -n 's/^<title>\([^ ]*\) (.*/\1/p' | grep -vx all | sort
}

# The same for the tree that folded lines describe.
implied() {
	awk '{ n = split($1, frames, ";"); path = ""
		for (i = 1; i <= n; i++) if (!seen[path = path ";" frames[i]]++) print frames[i] }' "$1" | sort
}

# expect 'INPUT...' OPTION... <<LINES: both commands give these lines for each of the inputs.
expect() {
	local input inputs=$1
	shift
	[ -e script ] || make_inputs
	cat >expected
	for input in $inputs; do
		run 0 collapse-stacks "$@" "$input"
		diff -u expected out || fail "collapse-stacks $* $input"
		run 0 flamegraph "$@" "$input"
		assert_eq "$(drawn out)" "$(implied expected)"
		assert_has out "<title>all \(([^<]*[^0-9.,])?$(weight expected)[^0-9.,]"
	done
}

# refuse STATUS REGEX ARGUMENT...: both commands fail, say this, and write nothing.
refuse() {
	local command
	[ -e script ] || make_inputs
	for command in collapse-stacks flamegraph; do
		run "$1" "$command" "${@:3}"
		assert_has err "$2"
		[ ! -s out ] || fail "$command ${*:3} wrote output"
	done
}

test_without_filters() {
	make_inputs
	sort folded | expect 'script folded'
}

test_comm() {
	expect 'script folded' --comm '^Worker_2$' --comm db <<-EOF
		Worker_2;start;work;alloc 8
		Worker_2;start;work;parse;work 16
		db;main;read_all 32
	EOF
	expect script --comm 'r 1' <<<'Worker_1;start;work;alloc 4'
	expect 'script folded' --comm db --no-comm <<<'main;read_all 32'
	refuse 1 'filters leave none of its 6 samples' --comm main script
}

test_only_pid() {
	expect script --only-pid 200 <<<'db;main;read_all 32'
	expect script --only-pid 100 --include alloc --comm Worker <<-EOF
		Worker_1;start;work;alloc 4
		Worker_2;start;work;alloc 8
	EOF
	sort folded | expect script --only-pid 100 --only-pid 200
	refuse 1 'filters leave none' --only-pid 101 script
	refuse 1 'no process ids' --only-pid 100 folded
	refuse 2 'not a process id' --only-pid -1 script
	refuse 2 'not a process id' --only-pid 1x script
}

test_time_counts_from_the_first_sample_and_leaves_out_its_end() {
	expect script --time 0.5,1.5 <<-EOF
		Worker_1;start;work;alloc 4
		app;main;parse;parse;parse;alloc 2
	EOF
	expect script --time ,.5 --time 2.000001, <<-EOF
		app;main;parse;read 1
		db;main;read_all 32
	EOF
	expect script --comm Worker --time 1.9,2.1 <<<'Worker_2;start;work;parse;work 16'
	refuse 1 'filters leave none' --time 4,5 script
	refuse 1 'no times' --time 0,1 folded
	refuse 2 'not FROM,TO' --time 1 script
	refuse 2 'not FROM,TO' --time 1s,2s script
	refuse 2 'ends before it begins' --time 2,1 script
}

test_include_and_exclude() {
	expect 'script folded' --include read <<-EOF
		app;main;parse;read 1
		db;main;read_all 32
	EOF
	expect 'script folded' --include '^read$' --include '^work$' --exclude alloc <<-EOF
		Worker_2;start;work;parse;work 16
		app;main;parse;read 1
	EOF
	expect 'script folded' --exclude parse --exclude '(?i)WORKER' <<<'db;main;read_all 32'
}

test_a_pattern_sees_one_name_without_its_suffix() {
	printf 't;run_[j];hot_[i] 1\nt;run_[0];sys_[k] 2\nt;runner 4\n' >java
	run 0 collapse-stacks --include '^run$' --hide '^sys$' --rename 't$=p' java
	assert_eq "$(cat out)" $'p;run_[0] 2\np;run_[j];hop_[i] 1'
	refuse 1 'filters leave none' --include '_\[j\]' java
	refuse 1 'filters leave none' --include 'main;parse' folded
}

test_focus_roots_stacks_at_the_outermost_match() {
	expect 'script folded' --focus '^parse$' <<-EOF
		parse;parse;parse;alloc 2
		parse;read 1
		parse;work 16
	EOF
	expect 'script folded' --focus '^work$' --focus _all <<-EOF
		read_all 32
		work;alloc 12
		work;parse;work 16
	EOF
}

test_hide_gives_the_weight_to_the_caller() {
	expect 'script folded' --hide 'parse|alloc' --hide '^(start|main)$' <<-EOF
		Worker_1;work 4
		Worker_2;work 8
		Worker_2;work;work 16
		app 2
		app;read 1
		db;read_all 32
	EOF
	expect 'script folded' --hide . <<<'[hidden] 63'
}

test_rename() {
	# shellcheck disable=SC2016 # The dollars are the option's.
	expect 'script folded' --include read --rename '^read(_all)?$=io$1' --rename 'i=$$0' \
		--rename '(?<=p)(?<rest>arse)=${rest}r' <<-'EOF'
			app;ma$0n;parser;$0o 1
			db;ma$0n;$0o_all 32
		EOF
	expect 'script folded' --comm Worker --rename '^Worker.*=pool' --rename 'alloc=a;b' \
		--rename '^(start|work)$=' <<-EOF
			pool;a:b 12
			pool;parse 16
		EOF
	refuse 2 'not RE=TEXT' --rename main folded
}

test_renames_that_multiply_a_name_are_refused() {
	local double=(--rename 'a=aa') rules=() i
	echo 'a 1' >one
	for i in {1..16}; do rules+=("${double[@]}"); done
	run 0 collapse-stacks "${rules[@]}" one
	assert_eq "$(wc -c <out)" $((2 ** i + 3))
	refuse 1 "pattern 'a' makes the name 'a+' longer than 65538 bytes" "${rules[@]}" "${double[@]}" one
}

test_fold_recursion_joins_only_direct_calls() {
	expect 'script folded' --include parse --fold-recursion <<-EOF
		Worker_2;start;work;parse;work 16
		app;main;parse;alloc 2
		app;main;parse;read 1
	EOF
}

test_merge_threads() {
	expect 'script folded' --merge-threads --include alloc <<-EOF
		Worker;start;work;alloc 12
		app;main;parse;parse;parse;alloc 2
	EOF
	printf 'pool-1-thread-3;f1 1\npool-2-thread-14;f1 2\nlog4j;f2 4\n' >pools
	expect pools --merge-threads <<-EOF
		log4j;f2 4
		pool-thread;f1 3
	EOF
}

test_thread_and_cpu_labels() {
	expect script --include alloc --pid <<-EOF
		Worker_1-100;start;work;alloc 4
		Worker_2-100;start;work;alloc 8
		app-100;main;parse;parse;parse;alloc 2
	EOF
	expect script --comm 'r 1' --tid --cpu <<<'CPU-0;Worker_1-100/101;start;work;alloc 4'
	expect script --include '^start$' --cpu --no-comm --weight samples <<-EOF
		CPU-0;start;work;alloc 1
		CPU-1;start;work;alloc 1
		CPU-1;start;work;parse;work 1
	EOF
}

test_the_order_is_choose_rename_focus_hide_fold_however_they_are_given() {
	expect 'script folded' --fold-recursion --hide '^p$' --focus '^(w|p)$' \
		--rename '^(w|p)(ork|arse)$=$''1' --exclude '^read$' --include '^parse$' <<-EOF
			alloc 2
			w 16
		EOF
}

test_filters_apply_to_both_sides_of_a_diff() {
	make_inputs
	printf 'app;main;parse;alloc 5\napp;main;read 7\n' >after
	run 0 collapse-stacks --focus '^parse$' --fold-recursion --diff folded after
	assert_eq "$(cat out)" $'parse;alloc 2 5\nparse;read 1 0\nparse;work 16 0'
	printf 'a;b;c 1 2\na;c 4 8\nd 16 32\n' >two
	run 0 collapse-stacks --hide b --exclude d two
	assert_eq "$(cat out)" 'a;c 5 10'
}

test_a_bad_pattern_shows_its_position() {
	local option
	for option in comm include exclude focus hide; do
		refuse 2 "--$option: bad pattern: .* at offset 2" "--$option" 'ab)c' folded
	done
	refuse 2 '^    \^$' --rename 'ab)c=x' folded
	refuse 2 'no group' --rename 'a(b)=$''2' folded
}

test_a_pattern_that_explodes_is_an_error_and_not_a_miss() {
	printf 'main;%s!b 1\n' "$(printf 'a%.0s' {1..60})" >long
	refuse 1 'limit' --exclude '^(a|aa)+b' long
}

test_a_pattern_may_list_a_thousand_names() {
	echo 'main;function_1000 1' >one
	run 0 collapse-stacks --include "^($(seq -s '|' -f 'function_%.0f' 1000))$" one
}

test_patterns_match_utf8_and_stray_bytes() {
	printf 'm;caf\xc3\xa9 1\nm;x\xffy 2\n' >bytes
	run 0 collapse-stacks --rename $'[\xc3\xa8\xc3\xa9]$=e' --rename $'^x.y$=\xfe' bytes
	assert_eq "$(cat out)" $'m;cafe 1\nm;\xfe 2'
}

run_tests
