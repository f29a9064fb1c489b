#!/bin/bash
# flamegraph-top: its numbers, its trees, its formats and its fit to a terminal.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/cli/samples.sh
. "$top/tests/cli/samples.sh"
unset COLUMNS NO_COLOR

# assert_rows EXPECTED ARGUMENT...: the TSV's rows, as "name self% total%" or "depth:name ...".
assert_rows() {
	run 0 flamegraph-top --format tsv "${@:2}"
	assert_eq "$(awk -F'\t' 'NR == 1 { tree = $6 == "depth"; next }
		{ printf "%s%s%s %g %g", (NR > 2 ? ", " : ""), (tree ? $6 ":" : ""), $5, $1, $2 }' out)" "$1"
}

# assert_json FILTER EXPECTED ARGUMENT...
assert_json() {
	need jq
	run 0 flamegraph-top --format json "${@:3}"
	assert_eq "$(jq -c "$1" out)" "$2"
}

# assert_fits WIDTH FILE
assert_fits() {
	assert_between "$(LC_ALL=C.UTF-8 wc -L <"$2")" 1 "$1"
}

# 10 ms: 1 in main, 2 in walk under itself, 3 in libc and 4 in the kernel.
make_script() {
	sample app 1/1 0 7.000000 1000000 cpu-clock main
	sample app 1/1 0 7.001000 2000000 cpu-clock main walk walk
	sample main 1/2 1 7.001500 3000000 cpu-clock main walk memcpy@/lib/libc.so.6
	sample app 1/1 0 7.004000 4000000 cpu-clock main write@/lib/libc.so.6 'sys@[kernel.kallsyms]'
}

make_calls() {
	cat <<-END
		get;handle;parse;alloc 15
		get;handle;parse;alloc;grow 15
		post;handle;parse;alloc 5
		post;handle;parse;alloc;grow;alloc;zero 5
		get;render;alloc 10
		get;render;alloc;grow 10
		get;idle 40
	END
}

test_functions_by_self_and_by_total() {
	make_script >a
	assert_rows 'sys 40 40, memcpy 30 30, walk 20 50, main 10 100, write 0 40' a
	assert_eq "$(head -n 2 out)" \
		$'self_percent\ttotal_percent\tself\ttotal\tname\n40.0000\t40.0000\t4000000\t4000000\tsys'
	assert_rows 'main 10 100, walk 20 50' --sort total -n 2 a
	assert_rows 'memcpy 60 60, walk 40 100, main 0 100' --include walk - <a
	assert_json '[.events, .left_out, .rows[0]]' \
		'[[{"event":"cpu-clock","unit":"nanoseconds","samples":8,"weight":20000000,"damaged":false}],4,{"name":"sys","module":"[kernel.kallsyms]","kind":"kernel","self_percent":40,"total_percent":40,"self":8000000,"total":8000000,"self_samples":2,"total_samples":2}]' \
		-n 1 a a
}

test_twenty_rows_unless_told_otherwise() {
	seq 500 | awk '{ print "f" $1, $1 * 37 % 501 }' >f
	run 0 flamegraph-top --format tsv f
	assert_eq "$(tail -n +2 out | cut -f3 | xargs)" "$(seq 500 -1 481 | xargs)"
	run 0 flamegraph-top --format tsv -n 0 f
	assert_eq "$(wc -l <out)" 501
	run 0 flamegraph-top f
	assert_has out '^480 more are not shown'
}

test_modules_threads_and_kinds() {
	make_script >a
	assert_rows '[kernel.kallsyms] 40 40, /bin/app 30 100, /lib/libc.so.6 30 70' --by module a
	assert_rows 'app 70 70, main 30 30' --by thread --cpu a
	assert_rows 'app-1/1 70 70, main-1/2 30 30' --by thread --tid a
	assert_rows '[no thread] 100 100' --by thread --focus walk a
	assert_rows 'native 60 100, kernel 40 40' --by kind a
	collapse-stacks --cpu --kernel a >folded
	assert_rows 'app 70 70, main 30 30' --by thread folded
	assert_rows '[no module] 100 100' --by module folded
	assert_has err 'does not tell which modules'
}

test_the_tiers_of_a_method_are_one_function() {
	printf 't;A.run_[0] 1\nt;A.run_[1] 2\nt;A.run_[j];A.run_[i] 3\nt;B.go_[j] 4\n' >f
	assert_rows 'A.run 60 60, B.go 40 40, t 0 100' f
	assert_rows '0:t 0 100, 1:A.run 30 60, 2:A.run 30 30, 1:B.go 40 40' --callees '^t$' f
	assert_rows 'compiled 40 70, inlined 30 30, c1 20 20, interpreted 10 10' --by kind -n 4 f
}

test_callers() {
	make_calls >f
	assert_rows '0:alloc 30 60, 1:parse 20 40, 2:handle 20 40, 3:get 15 30, 3:post 5 10, 1:render 10 20, 2:get 10 20' \
		--callers alloc f
	assert_rows '0:idle 40 40, 1:get 40 40, 0:render 0 20, 1:get 0 20' --callers 'render|idle' f
	run 0 flamegraph-top --callers alloc f
	assert_eq "$(tail -n +4 out | cut -c25-)" \
		$'alloc\n|-parse\n| handle\n| |-get\n| `-post\n`-render\n  get'
}

test_callees() {
	make_calls >f
	assert_rows '0:alloc 30 60, 1:grow 25 30, 2:alloc 0 5, 3:zero 5 5' --callees alloc f
	assert_rows '0:get 0 90, 1:idle 40 40, 1:handle 0 30' --callees get -n 3 f
	assert_json '[.rows[].more]' '[true,false,true]' --callees get -n 3 f
}

test_a_long_chain_does_not_hide_the_second_caller() {
	echo "$(seq -s';' -f 'f%g' 100000);leaf 90" >f
	echo 'other;leaf 10' >>f
	run 0 flamegraph-top --callers leaf f
	assert_has out '10\.00% +10  `-other$'
	assert_has out ' f99963 \+$'
	run 0 flamegraph-top --callers leaf -n 0 f
	assert_has out '\| f1$'
	run 1 flamegraph-top --callers . -n 0 f
	assert_has err 'limit of 200000 rows'
}

test_threads_are_no_callers_but_lost_ones_are_shown() {
	make_script >a
	assert_rows '0:walk 20 50, 1:main 20 50' --callers walk a
	need cc
	need_perf
	echo 'void down(int n) { volatile char pad[256]; pad[0] = 0; if (n) down(n - 1);
		else for (volatile int i = 0; i < 50000000; i++); } int main(void) { down(50); }' |
		cc -x c -o deep -
	record -F 2000 --call-graph dwarf,1024 -o perf.data -- ./deep
	run 0 flamegraph-top --format tsv --include '^down$' --callers '^down$'
	assert_between "$(awk -F'\t' '$5 == "[truncated]" && $6 == 1 { print $2 }' out)" 50 100
}

# shellcheck disable=SC2016 # The dollars are part of the names.
test_a_pasted_name_means_that_function() {
	printf 'm;%s 1\n' 'A$B.run' 'L::operator()' 'L::operator<' '[libx.so]' 'f(int' >f
	assert_rows '0:A$B.run 20 20' --callees 'A$B.run' f
	assert_rows '0:L::operator() 20 20' --callees 'L::operator()' f
	assert_rows '0:[libx.so] 20 20' --callees '[libx.so]' f
	assert_rows '0:f(int 20 20' --callees 'f(int' f
	run 1 flamegraph-top --callers typo f
	assert_has err "no function matches 'typo'"
	run 2 flamegraph-top --callers 'g(' f
}

test_lines_of_folded_text_and_their_source() {
	mkdir -p src/a/b
	printf '\xef\xbb\xbfone\r\n\ttwo\t\x1b[2J\r\nthree' >src/x.c
	echo 'class Map' >src/a/b/Map.java
	printf 't;n::f:x.c:1;g:x.c:3 5\nt;n::f:x.c:1 2\nt;n::f:x.c:2 2\nt;a/b/Map.get:Map.java:1_[j] 1\n' >f
	assert_rows 'n::f:x.c:1 20 70, n::f:x.c:2 20 20' --lines '^n::f$' f
	assert_has err 'cannot read x.c; --source-dir'
	assert_json '[.rows[] | [.function, .line, .source]]' \
		'[["g",3,"three"],["n::f",1,"one"],["n::f",2,"two\t\u001b[2J"],["a/b/Map.get",1,"class Map"],["t",null,null]]' \
		--lines . --source-dir src f
	run 0 flamegraph-top --lines n::f --source-dir src f
	assert_has out '^Lines of n::f$'
	assert_has out 'x\.c:2  two \\x1b\[2J$'
	echo one >src/x.c
	run 0 flamegraph-top --lines n::f --source-dir src f
	assert_has err 'src/x.c has no line 2'
	run 1 flamegraph-top --lines '^t$' f
	assert_has err 'written with --srcline'
}

test_java_sources_are_found_by_their_package() {
	local options
	mkdir -p src/acme
	seq -f 'acme %g' 500 >src/acme/Engine.java
	seq -f 'other %g' 500 >src/Engine.java
	for options in --srcline --signatures; do
		assert_json '[.rows[] | .source == "acme \(.line)"] | unique' '[true]' $options \
			--lines '^acme\.Engine\.hot' --source-dir src "$top/tests/data/jfr/jdk17-exec.jfr.gz"
	done
}

# perf_shares KEY: "percent name" for each row of perf report, without callers.
perf_shares() {
	perf report -i perf.data --stdio --no-children -g none --sort "$1" 2>/dev/null |
		sed -En 's/^ *([0-9.]+)% +(\[.\] )?([^ ]+).*/\1 \3/p'
}

# assert_agree PERF OURS NAME...: both are lines of "percent name".
assert_agree() {
	local name theirs
	for name in "${@:3}"; do
		theirs=$(awk -v name="$name" '$2 == name { print $1 }' "$1")
		assert_between "$theirs" 0.01 100
		assert_between "$(awk -v name="$name" -v theirs="$theirs" \
			'$2 == name { print $1 - theirs }' "$2")" -0.0051 0.0051
	done
}

test_functions_and_lines_agree_with_perf_report() {
	need cc addr2line
	need_perf
	cat >two.c <<-END
		__attribute__((noinline)) void light(void) { for (volatile int i = 0; i < 30000000; i++); }
		__attribute__((noinline)) void heavy(void) {
			for (volatile int i = 0; i < 30000000; i++);
			for (volatile int j = 0; j < 60000000; j++);
		}
		int main(void) { light(); heavy(); }
	END
	cc -g -O0 -o two two.c
	record -F 2000 -g -o perf.data -- ./two
	perf_shares symbol >theirs
	flamegraph-top --format tsv | cut -f1,5 >ours
	assert_agree theirs ours light heavy
	perf_shares srcline >theirs
	flamegraph-top --format tsv --lines 'light|heavy' | sed -E 's/\t.*\t[a-z]+:/ /' >ours
	assert_agree theirs ours two.c:1 two.c:3 two.c:4
	run 0 flamegraph-top --lines heavy
	assert_has out 'two\.c:4  for \(volatile int j'
	assert_lacks err newer
	touch -d tomorrow two.c
	run 0 flamegraph-top --lines heavy
	assert_has err 'two.c is newer than .*/two,'
	mkdir moved && mv two.c moved
	run 0 flamegraph-top --lines heavy --source-dir moved
	assert_has out 'two\.c:4  for'
	strip -g two
	run 1 flamegraph-top --lines heavy
	assert_has err 'no source lines for heavy in .*/two: compile it with -g'
}

test_a_diff_by_module_matches_generated_code_across_pids() {
	{ samples 1 main && samples 1 main run@/tmp/perf-10.map; } >before
	{ samples 1 main && samples 3 main run@/tmp/perf-20.map; } >after
	assert_rows '[JIT] 25 25, /bin/app -25 0' --diff --by module before after
}

test_a_diff_lists_rises_and_falls() {
	local i
	for i in {10..39}; do
		echo "m;f$i 30" >>before
		echo "m;f$i 1" >>after
	done
	printf 'm;slow 1\nm;rest 99\n' >>before
	printf 'm;slow 1\nm;rest 69\n' >>after
	assert_rows 'rest 59.1 59.1, slow 0.9 0.9, f10 -2 -2, f11 -2 -2' --diff -n 4 before after
	assert_eq "$(head -n 2 out | cut -f3,6,10)" \
		$'self\tbefore:self_percent\tafter:self_percent\n-30\t9.9000\t69.0000'
	collapse-stacks --diff before after >both
	assert_rows 'rest 59.1 59.1, slow 0.9 0.9, f10 -2 -2, f11 -2 -2, f12 -2 -2' -n 5 both
	assert_rows '0:m 0 0, 1:rest 59.1 59.1' --callees '^m$' -n 2 both
	run 0 flamegraph-top --diff before before
	assert_has out '^No share has changed'
}

test_absolute_sees_twice_the_work() {
	printf 'm;parse 2.5\nm;render 7.5\n' >before
	printf 'm;parse 5\nm;render 15\n' >after
	assert_rows '' --diff before after
	assert_rows 'm 0 100, render 75 75, parse 25 25' --diff --absolute --sort total before after
	assert_json '.rows[1] | [.self, .before.self, .after.self_percent]' '[2.5,2.5,50]' \
		--diff --absolute before after
	run 0 flamegraph-top --diff before after
	assert_has out '10 before; .* 20 after \(\+100\.00%\)'
	echo 'm 0' >zero
	run 1 flamegraph-top --diff --absolute zero after
}

# Shares: of 200 each, 20 against 37 is z = 2.43 and 39 is 2.68. Amounts: 39 is 2.47, 124 of 160 2.14.
test_changes_within_sampling_noise_are_marked() {
	{ samples 20 main near && samples 20 main far && samples 160 main; } >before
	{ samples 37 main near && samples 39 main far && samples 124 main; } >after
	assert_json '[.rows[] | [.name, .self_within_noise]]' '[["far",false],["near",true],["main",false]]' \
		--diff before after
	run 0 flamegraph-top --diff before after
	assert_has out '~\+8\.50% .*near$'
	samples 1 main far >>after
	samples 1 main far >>after
	assert_json '[.rows[] | [.name, .self_within_noise]]' '[["far",false],["near",true],["main",true]]' \
		--diff --absolute before after
}

test_a_thread_in_stored_text_is_no_function_that_vanished() {
	make_script >a
	collapse-stacks a >stored
	assert_rows '' --diff --sort total stored a
	assert_rows '' --diff --by thread stored a
}

# The first event has "hot" alone at its top, and the second "faulty".
make_events() {
	local i
	for i in 1 2 3; do
		sample app 1/1 0 1.0 $((10 * i)) cycles main "warm$i"
	done
	sample app 1/1 0 1.1 40 cycles main hot
	sample app 1/1 0 1.2 3 page-faults main faulty
	sample app 1/1 0 1.3 1 page-faults main hot
}

test_events_stand_side_by_side() {
	make_events | run 0 flamegraph-top --format tsv -n 3
	assert_eq "$(cut -f1,5,6,8 out | xargs)" \
		'self_percent name page-faults:self_percent page-faults:self 40.0000 hot 25.0000 1 30.0000 warm3 0.0000 0 0.0000 faulty 75.0000 3'
	assert_lacks err .
	make_events >a
	sample app 1/1 0 1.0 4 page-faults main other >b
	assert_json '[(.events[] | .event, .weight), [.rows[0].events[].self_percent]]' \
		'["cycles",100,"page-faults",8,[40,12.5]]' a b
	assert_json '[.rows[] | [.name, .events[].total]]' '[["hot",40,1],["main",40,1]]' --callers hot a
	assert_rows 'faulty 75 75' --event page-faults -n 1 a
	run 0 flamegraph-top a
	assert_has out '^ +cycles +page-faults$'
	assert_has out '^40\.00% +40\.00% +25\.00% +25\.00% +app +hot$'
	COLUMNS=16 run 0 flamegraph-top a
	assert_has <(xargs <out) 'The width leaves out 1 of the events'
	echo 'main 1' >folded
	run 1 flamegraph-top b folded
	assert_has err 'folded: unlike units'
}

test_events_of_a_recording_on_a_pipe() {
	need_perf
	need_perf minor-faults
	local event
	record -e minor-faults/period=1/ -g -o - -- \
		awk 'BEGIN { for (i = 0; i < 3e5; i++) a[i] = i }' >piped
	for event in cpu-clock minor-faults; do
		assert_json ".events[] | select(.event | test(\"$event\")).samples" \
			"$(perf script -i - -F event <piped | grep -c $event)" - < <(cat piped)
	done
}

make_long_names() {
	local iterator='__gnu_cxx::__normal_iterator<shop::Order*, std::vector<shop::Order, std::allocator<shop::Order> > >'
	local order
	for order in Older Newer Cheaper Dearer Nearer Lighter Heavier; do
		echo "t;std::__introsort_loop<$iterator, long, __gnu_cxx::__ops::_Iter_comp_iter<shop::By$order> > 9"
	done
	echo "t;std::_Rb_tree<int, std::pair<int const, $iterator>, std::less<int> >::_M_insert_unique<$iterator> 8"
	echo "t;shop::operator<< <$iterator> 7"
	echo 't;org/springframework/beans/factory/support/AbstractAutowireCapableBeanFactory.doCreateBean_[j] 6'
	echo 't;py::load_module:/usr/local/lib/python3.13/site-packages/some/very/deep/package/importer.py 5'
	echo 't;商店::注文を処理する関数の名前はとても長いので端末の幅には収まりません::処理 4'
}

test_long_names_keep_their_method_and_stay_apart() {
	local width locale
	make_long_names >f
	for locale in C C.UTF-8; do
		for width in 50 64 80 120; do
			LC_ALL=$locale COLUMNS=$width run 0 flamegraph-top f
			[ $locale = C ] || assert_fits $width out
			assert_eq "$(grep -o '__introsort_loop.*' out | sort -u | wc -l)" 7
			assert_has out '__introsort_loop<.*ByCheaper'
			assert_has out '_M_insert_unique'
			assert_has out 'operator<<'
			assert_has out 'Factory\.doCreateBean$'
			assert_has out 'load_module.*importer\.py$'
			assert_has out '::処理$'
		done
	done
	run 0 flamegraph-top f
	assert_has out 'long, __gnu_cxx::__ops::_Iter_comp_iter<shop::ByOlder> >$'
	COLUMNS=40 run 0 flamegraph-top --format tsv f
	assert_has out 'AbstractAutowireCapableBeanFactory'
}

test_every_table_fits_every_width() {
	local width query
	make_long_names | awk '{ n = $NF; $NF = ""; sub(/(_\[j\])? $/, ":some_long_file_name.cpp:" NR)
		for (i = 0; i < 12; i++) { path = path "level" i ";"; print path $0, n + i }; path = "" }' >after
	sed 's/ \([0-9]*\)$/ 1\1/' after >before
	seq -f "%g $(printf 'x%.0s' {1..200})" 20 >some_long_file_name.cpp
	for width in 40 47 60 79 100 200; do
		for query in --by=function --by=thread --callers=intro --callees=level0 --lines=. --lines=doCreate; do
			LC_ALL=C.UTF-8 COLUMNS=$width run 0 flamegraph-top -n 0 "$query" after
			assert_fits $width out
			LC_ALL=C.UTF-8 COLUMNS=$width run 0 flamegraph-top "$query" --diff before after
			assert_fits $width out
		done
	done
}

test_only_a_terminal_gets_colour_and_its_own_width() {
	need script
	make_long_names >f
	run 0 flamegraph-top f
	assert_lacks out $'\e'
	TERM=xterm script -qec 'stty cols 61; flamegraph-top f' /dev/null >out
	assert_has out $'\e\\[3.m'
	LC_ALL=C.UTF-8 NO_COLOR=1 script -qec 'stty cols 61; flamegraph-top f' /dev/null >out
	assert_lacks out $'\e'
	assert_fits 61 out
	TERM=xterm script -qec 'flamegraph-top -o file f; flamegraph-top --format tsv f' /dev/null >out
	assert_lacks out $'\e'
	assert_lacks file $'\e'
}

test_hostile_names_stay_text() {
	printf 'a\tb\x1b[2J\xff\xe2\x80\xae\0"\\ 1\n' >f
	run 0 flamegraph-top --format tsv f
	# shellcheck disable=SC1003 # The backslash is part of the name.
	local name='a\x09b\x1b[2J\xff\xe2\x80\xae\x00"\'
	assert_eq "$(tail -n 1 out | cut -f5-)" "$name"
	flamegraph-top --countname $'\e[2J' f >out
	assert_lacks out $'\e'
	grep -qF "$name" out
	need jq
	assert_eq "$(flamegraph-top --format json f | jq -r '.rows[0].name')" "$name"
}

test_wrong_usage_and_bad_input() {
	echo 'a 1' >f
	run 2 flamegraph-top --by module --callers a f
	assert_has err '--by and --callers exclude each other'
	run 2 flamegraph-top --by thread --no-comm f
	run 2 flamegraph-top -n -1 f
	run 2 flamegraph-top --diff f
	run 1 flamegraph-top --lines a --source-dir absent f
	run 1 flamegraph-top -o f f
	run 1 flamegraph-top absent
	printf 'a 1\nb' >torn
	run 0 flamegraph-top torn
	assert_has out 'part of the input is damaged'
	echo 'a 0' >zero
	run 1 flamegraph-top zero
}

run_tests
