#!/usr/bin/env bash
# Reading folded text, and telling inputs apart by their content.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# folds TEXT [OPTION]...: what comes of TEXT, which may hold printf's escapes.
folds() {
	printf %b "$1" | collapse-stacks --strict "${@:2}"
}

test_equal_stacks_are_summed_in_any_order() {
	assert_eq "$(folds 'm;f 1\nm;f2 1\nm;f;g 1\nm;f 2\nm 4\nm;f;g;h 1\nm;f;g 1\n')" \
		$'m 4\nm;f 3\nm;f2 1\nm;f;g 2\nm;f;g;h 1'
}

test_our_output_survives_a_round_trip() {
	printf '%b\n' '#io;[truncated];main;[libc.so.6];sys_read_[k];[blocked] 7' \
		'CPU-1;app;net/http.Get_[i];operator new;[unknown <7f00>] 18446744073709551000' \
		'a;;b 0' 'bytes;\xff\xfe;x\0y;\x1b[0m 2' 'main;worker 1 100' \
		'node;JS:*hot /app/t.js:1:13_[j];py::f:/app/t.py_[j];a.B.c_[0];a.B.d_[1];e_[w] 1' >text
	run 0 collapse-stacks --strict text
	cmp text out
}

test_fractions_add_up_exactly() {
	assert_eq "$(folds 'a 0.1\na 0.2\nb 1.5e+03\nb 25e-2\nc .5\nd 2.\ne 0.9999999999\nf 0.0000000014\n')" \
		$'a 0.3\nb 1500.25\nc 0.5\nd 2\ne 1\nf 0.000000001'
}

test_it_is_a_diff_only_if_every_line_has_two_numbers() {
	assert_eq "$(folds 'm;f 1 2\n# note\nm;f 0.5 4\nm;g 3 0\n')" $'m;f 1.5 6\nm;g 3 0'
	assert_eq "$(folds 'm;worker 1 100\nm;worker 1 20\nm;z 1\n')" $'m;worker 1 120\nm;z 1'
	assert_eq "$(folds 'm;worker 1 100\nm;worker 1 20\n' --input-format folded)" 'm;worker 1 120'
	{ seq -f 'm;w 1 %.0f' 50000 && echo 'm 1'; } >long
	assert_eq "$(collapse-stacks <long)" $'m 1\nm;w 1 1250025000'
	run 1 collapse-stacks --strict --input-format diff long
	assert_has err 'line 50001: a diff needs two weights'
}

test_the_way_it_was_saved_changes_nothing() {
	local file
	printf 'main;größe 😀 3\nmain;x 4\n' >plain
	sed 's/$/\r/' plain >crlf
	tr '\n' '\r' <plain >cr
	sed 's/^/\xef\xbb\xbf/' plain >boms
	iconv -f UTF-8 -t UTF-16 crlf >utf16
	printf '\xfe\xff' | cat - <(iconv -f UTF-8 -t UTF-16BE plain) >utf16be
	sed -E 's/^/  /; s/ ([0-9])$/\t \1 \t/' plain >blanks
	sed 'i# run 12\n\n#plain\n##' plain >commented
	head -c -1 plain >unended
	gzip <crlf >gzipped
	for file in *; do
		run 0 collapse-stacks --strict "$file"
		cmp plain out || fail "$file"
	done
}

test_long_text_is_the_same_in_utf16() {
	seq -f 'ab😀;😀%06.0f 1' 40000 >text
	iconv -f UTF-8 -t UTF-16 text | collapse-stacks --strict | cmp - text
}

test_bad_lines_are_reported_with_their_number() {
	local line why
	while IFS='|' read -r line why; do
		printf 'a 1\n\n%s\nb 2\n' "$line" >text
		run 0 collapse-stacks text
		assert_eq "$(cat out)" $'a 1\nb 2'
		assert_has err "line 3: $why"
		run 1 collapse-stacks --strict text
	done <<-'END'
		m;f|no weight
		m;f -3|the weight is negative
		m;f 1,234|the weight has a comma
		m;f 18446744073709551616|the weight does not fit
		17|a number without a stack
	END
	seq 12 | sed 's/.*/a 1\nbad/' >text
	run 0 collapse-stacks text
	assert_has err "line 2: .*'bad' \(and 11 more: line 4, line 6, .*, line 20, \.\.\.\)"
}

test_utf16_needs_its_mark_and_must_be_valid() {
	printf 'main;a 3\nmain;b 4\n' | iconv -t UTF-16LE >unmarked
	run 1 collapse-stacks unmarked
	assert_has err 'UTF-16 without a byte-order mark'
	{ printf '\xff\xfe' && cat unmarked && printf '\x00\xdc' && cat unmarked; } >broken
	run 1 collapse-stacks broken
	assert_has err 'line 3: the text starts as UTF-16'
}

test_counts_may_stand_in_front() {
	printf '%s\n' 'main;a' 'main;worker 1' 'main;a' dd '<module> (a.py:1);f (a.py:5)' | sort | uniq -c >text
	run 0 collapse-stacks --strict text
	assert_eq "$(cat out err)" $'<module> (a.py:1);f (a.py:5) 1\ndd 1\nmain;a 2\nmain;worker 1 1'
	assert_eq "$(folds '10\tface\n3\tadd\n')" $'add 3\nface 10'
	printf 'main;a 5\nmain;a 5\n' | uniq -c >both
	run 0 collapse-stacks both
	assert_has err "every line starts with a number.*uniq -c"
}

test_a_title_or_a_total_is_left_out() {
	local line stacks=$'main;a 10\nmain;b 3' diff=$'main;a 10 20\nmain;b 3 4'
	for line in 'CPU profile, 25 Dec 2026' 'Profile 2026' 'checkout, build 1' 'samples: 13' 'TOTAL 13' \
		'Profile (prod) 2026' 'Total 13 24' 'Recorded at 15:14 on 25 12 2026'; do
		printf '%s\n' "$line" "$stacks" >above
		printf '%s\n' "$stacks" "$line" >below
		run 0 collapse-stacks above
		assert_eq "$(cat out)" "$stacks"
		assert_has err 'line 1: a title or a total'
		run 0 collapse-stacks <(head -c -1 below)
		assert_eq "$(cat out)" "$stacks"
		assert_has err 'line 3: a title or a total'
		assert_eq "$(cat above above | collapse-stacks)" $'main;a 20\nmain;b 6'
		assert_eq "$(printf '%s\n' "$line" "$diff" | collapse-stacks)" "$diff"
		run 1 collapse-stacks --strict above
		assert_eq "$(sed '1s/^/# /' above | collapse-stacks 2>&1)" "$stacks"
		assert_eq "$(collapse-stacks --input-format folded above 2>&1)" "$(sort above)"
	done
}

test_a_line_that_may_be_a_title_cannot_take_the_graph() {
	printf 'Checkout service 2026\nmain;a 10\n' >text
	run 1 collapse-stacks text
	assert_has err "line 1: 'Checkout service' would be a stack with 100% .*'# '.*--input-format folded"
	assert_eq "$(collapse-stacks --input-format folded text 2>&1)" "$(cat text)"
	run 1 collapse-stacks <(printf 'checkout 2026\nmain;a 10\n')
	assert_has err "line 1: 'checkout' would be a stack"
	run 1 collapse-stacks <(printf 'nightly 20261225\nmain;a 10\n')
	assert_has err "line 1: 'nightly' would be a stack"
	run 1 collapse-stacks <(printf 'Checkout; taken in 2026\nmain;a 10\n')
	assert_has err "line 1: 'Checkout; taken in' would be a stack"
	assert_eq "$(folds 'Main; a 900\nMain; b 1\n' 2>&1)" $'Main; a 900\nMain; b 1'
	run 1 collapse-stacks <(printf 'main;a 3\nmain;b 4\ntotal 7\n')
	assert_has err "line 3: 'total' would be a stack with 50% "
	printf 'main;a 99\nRun number 1\n' >text
	run 0 collapse-stacks text
	assert_has err "line 2: 'Run number' is counted as a stack, with 1% .*title"
}

test_a_lone_frame_is_no_title() {
	local lines
	for lines in 'swapper 900' 'swapper 20202020' 'VM Thread 900\nVM Thread;f 1' 'Report Writer 2 900\nReport Writer 2;f 1' \
		'[unknown] 900' 'operator new 900' 'Finalizer 2' 'total 900' 'vtable stub 900' 'Total::sum(int, int) 900' \
		'JS:*report /app/t.js:1:13_[j] 900' 'report (app.py:12) 900' 'main.sum[int, string] 900' 'block in report - a.rb:3 900'; do
		printf '%b\nmain;a 10\n' "$lines" | sort >text
		assert_eq "$(collapse-stacks text 2>&1)" "$(cat text)"
	done
}

test_a_damaged_diff_does_not_pass_for_a_profile() {
	local cut
	for cut in 'main;c 5' 'main;c' 'main;c 5 '; do
		printf 'main;a 10 20\nmain;b 30 40\n%s' "$cut" >text
		run 0 collapse-stacks --include 'a$|b$' text
		assert_eq "$(cat out)" $'main;a 10 20\nmain;b 30 40'
		assert_has err 'line 3: the diff is cut short'
		run 1 collapse-stacks --strict text
	done
	run 0 collapse-stacks <(printf 'main;a 10 20\nmain;b 30 4')
	assert_has err 'line 2 has no line end'
	printf 'main;a 10 20\nmain;c 5\nmain;b 30 40\n' >text
	run 0 collapse-stacks text
	assert_has err 'as in a diff, but line 2 does not'
	run 0 collapse-stacks --input-format folded text
	assert_eq "$(cat err)" ''
}

test_limits_are_refused() {
	{ echo 'a 1' && head -c 70000000 /dev/zero | tr '\0' x; } | gzip -1 >long.gz
	run 1 collapse-stacks long.gz
	assert_has err 'line 2: longer than the limit of 64 MiB'
	{ head -c 1100000 /dev/zero | tr '\0' ';' && echo 'a 1'; } >deep
	run 1 collapse-stacks deep
	assert_has err 'line 1: .*deeper than the limit'
}

test_millions_of_distinct_frames_are_refused() {
	seq 2200000 | paste -d ';' - - - - - - - - - - | sed 's/$/ 1/' >many
	run 1 collapse-stacks many
	assert_has err 'limit of 2097152 distinct frames'
}

test_a_bomb_of_short_lines_is_refused() {
	head -c 14000000 /dev/zero | tr '\0' '\n' | cat <(echo 'a 1') - | gzip >bomb.gz
	run 1 collapse-stacks bomb.gz
	assert_has err 'expands to over 20 lines'
}

test_java_names_get_our_spelling() {
	assert_eq "$(folds "java/lang/Thread.run_[0];Demo\$\$Lambda\$2.0x00007f5950000c28.run_[1];a/B.c_[i] 1
java/lang/Thread.run_[0];Demo\$\$Lambda/0x0000000051044a10.run_[1];a/B.c_[i] 2")" \
		"java.lang.Thread.run_[0];Demo\$\$Lambda.run_[1];a.B.c_[i] 3"
	assert_eq "$(folds "D\$\$Lambda\$83+0x00007fe8d4007c28/1545242146.run 1")" "D\$\$Lambda.run 1"
}

test_async_profilers_annotated_text() {
	need_shared
	run 0 collapse-stacks --strict "$shared/corpus/jvm/ap-cpu-ann.collapsed"
	assert_eq "$(weight out)" 275
	assert_eq "$(weight out 'acme\.Engine\.hotInlined_\[i\]')" \
		"$(weight "$shared/corpus/jvm/ap-cpu-ann.collapsed" 'acme/Engine\.hotInlined_\[i\]')"
	assert_lacks out 'Lambda[^;]*0x'
}

test_the_first_frame_is_the_thread_where_an_option_needs_one() {
	local text='CPU-0;pool-1;f 1\npool-2;f 2\nmain;g_[j];h_[i] 4\n'
	assert_eq "$(folds "$text" --no-comm)" $'f 3\ng_[j];h_[i] 4'
	assert_eq "$(folds "$text" --comm ^pool --merge-threads)" 'pool;f 3'
	assert_eq "$(folds "$text" --comm ^main --no-inline)" 'main;g_[j] 4'
}

test_options_that_need_more_are_not_ignored() {
	local option
	echo 'a;b 1' >text
	for option in --off-cpu --wall --weight=size --weight=samples --field-frame=fd --only-pid=1 --time=0,1; do
		run 1 collapse-stacks "$option" text
		assert_has err "${option%=*}"
	done
	for option in --srcline --stitch --unwind=fp --symfs=. --debug-dir=. --map-dir=. --kallsyms=text \
		--vmlinux=text --debuginfod; do
		run 0 collapse-stacks "$option" text
		assert_eq "$(cat err)" "collapse-stacks: note: text: ${option%=*} has no effect on folded text"
	done
}

test_messages_cannot_drive_the_terminal() {
	local name=$'a\e[2J\xc2\x9b1m\x9b\n\tgröße'
	printf 'a 1\n\xc2\x9b\xe2\x80\xae\n' >"$name"
	run 0 collapse-stacks "$name"
	assert_eq "$(cut -d' ' -f3 err)" 'a\x1b[2J\xc2\x9b1m\x9b\x0a\x09größe:'
	run 0 collapse-stacks --stats "$name"
	assert_lacks err $'[\e\x9b\xae]'
	run 1 flamegraph -o "$name/out" "$name"
	assert_lacks err $'[\e\x9b]'
	run 2 collapse-stacks $'--a\e[2J'
	assert_has err "unrecognized option '--a.x1b\[2J'"
	run 2 collapse-stacks $'-\e'
	assert_has err "unrecognized option '-.x1b'"
	run 2 collapse-stacks $'--s=\e'
	assert_has err "'--s=.x1b' is ambiguous; it may be .*--strict"
	run 2 collapse-stacks $'--strict=\e'
	assert_has err "'--strict' takes no argument"
	run 2 collapse-stacks -j
	assert_has err "'--jobs' requires an argument"
}

test_detection_is_not_fooled() {
	local text
	for text in 'dd 4242\nface 12' 'a 1 1.5: cycles: x;f 3' '{lambda};f 1' 'FLR;f 1' 'PERF_RECORD_X;f 1'; do
		assert_eq "$(folds "$text\n" | sort)" "$(printf '%b\n' "$text" | sort)"
	done
	run 0 collapse-stacks <(printf '{closure};a 3\noops\n')
	assert_eq "$(cat out)" '{closure};a 3'
	printf 'Picked up some options\nm;f 1\n' >text
	run 0 collapse-stacks text
	assert_eq "$(cat out)" 'm;f 1'
}

test_stacks_without_plain_weights_are_refused_with_the_cause() {
	local text
	for text in 'Stack,Count\nmain;a,10' '"main;a 10"' 'main;a;10' 'main;a 10ms' 'main;a\nmain;a'; do
		run 1 collapse-stacks <(printf '%b\n' "$text")
		assert_has err 'do not end in a blank and a plain number.*sort \| uniq -c'
	done
}

test_other_files_are_refused_by_name() {
	echo 'a;b 100' | flamegraph >graph.svg
	run 1 collapse-stacks graph.svg
	assert_has err 'not a profile.*flame graph'
	run 1 collapse-stacks "$BASH"
	assert_has err 'not a profile: it is a program'
	run 1 collapse-stacks "$top/LICENSE"
	assert_has err 'not a profile: it is text'
	printf '{\n "a": 1,\n "b": 2\n}\n' >json
	run 1 collapse-stacks json
	assert_has err 'not a profile: it is JSON'
	head -c 4096 /dev/zero >zeros
	run 1 collapse-stacks zeros
	assert_has err 'not a profile: it is binary'
	printf '# nothing\n\n' >comments
	run 1 collapse-stacks comments
	assert_has err 'only blank lines and comments'
}

run_tests
