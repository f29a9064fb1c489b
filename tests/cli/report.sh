#!/bin/bash
# flamegraph-report: its numbers, its files, its verdicts and its page.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/cli/samples.sh
. "$top/tests/cli/samples.sh"
# shellcheck source=tests/browser/lib.sh
. "$top/tests/browser/lib.sh"

# report STATUS ARGUMENT...: writes a report into r.
report() {
	need jq
	run "$1" flamegraph-report -o r "${@:2}"
}

# assert_json FILTER EXPECTED: what jq makes of r/summary.json.
assert_json() {
	assert_eq "$(jq -c "$1" r/summary.json)" "$2"
}

need_memory_figures() {
	type -P time >/dev/null || skip "GNU time is not installed"
	! grep -aq '__[at]san_init' "$build/bin/flamegraph-report" || skip "sanitizers keep freed memory"
}

# peak_memory INPUT...: of a report, in KiB.
peak_memory() {
	command time -f %M -o peak flamegraph-report -j 1 -o r "$@" 2>err
	cat peak
}

# 10 ms: 1 in main, 2 in walk under itself, 3 in libc and 4 in the kernel.
make_script() {
	sample app 1/1 0 7.000000 1000000 cpu-clock main
	sample app 1/1 0 7.001000 2000000 cpu-clock main walk walk
	sample main 1/2 0 7.001500 3000000 cpu-clock main walk memcpy@/lib/libc.so.6
	sample app 1/1 0 7.004000 4000000 cpu-clock main write@/lib/libc.so.6 'sys@[kernel.kallsyms]'
}

test_numbers_of_a_recording() {
	make_script >a.script
	report 0 a.script
	assert_json '[.version, .verdict, .baseline, .budgets]' '[1,"passed",null,[]]'
	assert_json '.profiles[] | [.input, .samples, .weight, .unit, .event, .diff]' \
		'["a.script",4,10000000,"nanoseconds","cpu-clock",null]'
	assert_json '[.profiles[0].top[] | [.name, .self_percent, .total_percent]]' \
		'[["sys",40,40],["memcpy",30,30],["walk",20,50],["main",10,100],["write",0,40]]'
	assert_json '.profiles[0].top[2] | [.module, .kind, .self, .total]' \
		'["/bin/app","native",2000000,5000000]'
	assert_json '[.profiles[0].kinds[] | [.kind, .weight]]' '[["native",6000000],["kernel",4000000]]'
	assert_json '[.profiles[0].modules[] | [.module, .percent]]' \
		'[["[kernel.kallsyms]",40],["/bin/app",30],["/lib/libc.so.6",30]]'
	assert_json '.profiles[0].activity' \
		'{"duration_ns":4000000,"bin_ns":1000000,"weights":[1000000,5000000,0,0,4000000]}'
	assert_json '.profiles[0].quality | [.read, .unnamed, .damaged]' '[4,0,false]'
	collapse-stacks a.script | cmp - r/a.folded
	cmp r/a.folded r/sum.folded
	assert_eq "$(echo r/* r/.[!.]*)" \
		'r/a.flame r/a.folded r/a.svg r/index.html r/sum.folded r/sum.svg r/summary.json r/summary.md r/.[!.]*'
}

test_what_folded_text_does_not_tell_is_null() {
	printf 'a;b_[j] 0.1\na;b_[0] 0.2\na 1\n' >f
	report 0 f
	assert_json '.profiles[] | [.samples, .weight, .unit, .event, .modules, .activity]' \
		'[null,1.3,null,null,null,null]'
	assert_json '.profiles[0].top[1] | [.name, .self, .kind, .module]' '["b",0.3,"interpreted",null]'
	assert_json '[.profiles[0].quality[]] | unique' '[null,false,[]]'
	report 0 --countname bytes --no-annotate - <f
	assert_json '.profiles[] | [.input, .unit, .folded]' '["-","bytes","stdin.folded"]'
	assert_eq "$(cat r/stdin.folded)" $'a 1\na;b 0.3'
}

test_the_top_holds_the_heaviest_by_self_and_by_total() {
	seq 100 | awk '{ print "root;caller" $1 % 25 ";leaf" $1, $1 }' >f
	report 0 f
	# Callers weigh 154 to 250, more than any leaf: the lightest six miss the top twenty.
	assert_json '[.profiles[0].top[].self]' "[$(seq -s, 100 -1 81)$(printf ',0%.0s' {1..20})]"
	assert_json '[.profiles[0].top[20:][].total]' "[5050,$(seq -s, 250 -4 178)]"
}

test_flaws_are_counted_with_their_causes() {
	{
		samples 3 main
		samples 1 main '[unknown]@/lib/libx.so'
	} >a.script
	make_script | gzip | head -c -4 >cut.gz
	report 0 --stats a.script cut.gz
	assert_json '.profiles[0].quality | [.unnamed, .unnamed_percent, .causes[0].module]' \
		'[1,25,"/lib/libx.so"]'
	assert_json '[.profiles[].quality.damaged, .sums[].quality.unnamed_percent]' '[false,true,12.5]'
	assert_has err 'statistics of cut.gz'
	cp r/cut.flame .
	report 0 --baseline cut.flame a.script
	assert_json '.baseline.quality.damaged' true
	report 1 --strict a.script cut.gz
}

test_a_bad_input_is_listed_and_the_rest_are_finished() {
	echo 'a 1' >first
	printf 'PERFILE2%100s' x >ruined.data
	echo 'a 0' >zero
	echo 'b 2' >last
	report 1 first ruined.data absent zero last --fail-if 'a>50'
	assert_json '[.profiles[] | [.input, .weight]]' \
		'[["first",1],["ruined.data",null],["absent",null],["zero",null],["last",2]]'
	assert_json '.profiles[2]' '{"input":"absent","error":"cannot open: No such file or directory"}'
	assert_json '[.verdict, .budgets[].exceeded_by]' '["failed",1]'
	assert_eq "$(cat r/sum.folded)" $'a 1\nb 2'
	for file in err r/index.html r/summary.md; do
		assert_has "$file" 'absent.*No such file'
	done
	report 1 absent
	assert_json '.sums' '[]'
}

test_unlike_units_get_their_own_sums() {
	make_script | tee a >b
	sample app 1/1 0 1.0 7 cycles main >c
	echo 'a 1' >d
	echo 'a 1 2' >e
	report 0 a c d b e
	assert_json '[.sums[] | [.inputs, .unit, .weight]]' \
		'[[2,"nanoseconds",20000000],[1,"cycles",7],[1,null,1],[1,null,2]]'
	collapse-stacks a b | cmp - r/sum-nanoseconds.folded
}

test_a_sum_that_overflows_is_an_error() {
	echo 'a 18000000000000000000' | tee a >b
	report 1 a b
	assert_json '[.profiles[].svg, (.sums[].error | test("64 bits"))]' '["a.svg","b.svg",true]'
}

test_inputs_of_one_name_do_not_collide() {
	local inputs=(x/p.folded y/p.folded z/y/p.folded P sum.folded q.diff q $'-\n.' 'p p' .folded)
	local i
	mkdir -p x y z/y
	for i in "${!inputs[@]}"; do
		echo "f$i 1" >"./${inputs[i]}"
	done
	report 0 --baseline P -- "${inputs[@]}" x/p.folded
	assert_json '[.profiles[0, 1].svg]' '["x-p.svg","y-p.svg"]'
	assert_json '[(.profiles + .sums)[] | .svg, .folded, .diff.svg | ascii_downcase] | unique | length' 36
	for i in "${!inputs[@]}"; do
		assert_eq "$(cat "r/$(jq -r ".profiles[$i].folded" r/summary.json)")" "f$i 1"
	done
}

test_no_input_is_overwritten() {
	mkdir r
	printf 'b 1\na 1\n' | tee r/a.folded r/sum.folded r/b.svg r/stdin.folded r/c.folded b c >original
	ln -s r/c.folded link
	report 0 r/a.folded r/sum.folded b c link - --baseline r/b.svg <r/stdin.folded
	for file in a.folded sum.folded b.svg stdin.folded c.folded; do
		cmp original "r/$file"
	done
	cp original r/summary.md
	report 1 r/summary.md
	assert_has err 'will not be overwritten'
	cmp original r/summary.md
	report 1 r/.
	assert_has err 'another folder'
}

test_a_folder_of_inputs() {
	mkdir -p in/{deep/er,lone,recorded,empty}
	echo 'm;a 1' | tee in/{b.folded,no-extension,.hidden,deep/er/c,lone/perf.data} >in/recorded/perf.data
	gzip <in/b.folded >in/a.folded.gz
	echo '{"version": 1}' >in/recorded/recording.json
	echo 'b 1' | tee in/recorded/extra.folded in/lone/perf.data.old >in/lone/perf-12.map
	echo 'Notes.' >in/README
	printf 'run\t12\t15\n' >in/times.tsv
	echo 'Ruined.' >in/z.data
	mkfifo in/fifo.data
	ln -s .. in/deep/circle
	flamegraph-report -o in/earlier in/b.folded
	report 1 in/ in/lone in/empty
	assert_json '[.profiles[] | select(.weight == 1).input]' \
		'["in/a.folded.gz","in/b.folded","in/deep/er/c","in/lone","in/no-extension","in/recorded","in/lone"]'
	assert_json '[.profiles[] | select(.error).input]' '["in/z.data","in/empty"]'
	assert_has err 'left out in/README and 3 more'
}

test_real_recordings_in_every_kind_of_folder() {
	need_perf_with --threads
	mkdir -p in/plain
	local work=(-F 2000 -g -- awk 'BEGIN { for (i = 0; i < 3e6; i++) s += i }')
	record -o in/file.data "${work[@]}"
	record -o in/plain/perf.data "${work[@]}"
	record -o in/threads --threads "${work[@]}"
	report 0 in
	assert_json '[.profiles[] | .input, (.quality.lost | type), (.activity.weights | add) == .weight]' \
		'["in/file.data","number",true,"in/plain","number",true,"in/threads","number",true]'
	assert_json '.profiles[0].samples' "$(perf script -i in/file.data -F tid | grep -c '[0-9]')"
	collapse-stacks in/file.data in/plain in/threads | cmp - r/sum.folded
}

# Each folder has its own copy of the program, and the first comes back when it has been forgotten.
test_binaries_that_are_no_longer_needed_are_let_go() {
	need cc
	need_perf
	local i few
	{
		echo 'void spin(void) { for (volatile int i = 0; i < 30000000; i++); }'
		echo 'int main(void) { spin(); }'
		seq 20000 | awk '{ print "asm(\".text; .type f" $1 ", %function; f" $1 ": nop\");" }'
	} | cc -Wl,--build-id -x c -o program -
	record -F 2000 -o perf.data -- ./program
	for i in {10..69}; do
		mkdir -p "in/$i" && cp perf.data program "in/$i"
	done
	rm program
	report 0 -j 2 in in/10
	assert_json '[.profiles[].top[0].name] | [length, unique]' '[61,["spin"]]'
	need_memory_figures
	few=$(peak_memory in/[123]?)
	assert_between "$(peak_memory in)" 0 $((few + 8192))
}

test_every_file_and_message_is_the_same_for_any_j() {
	local i
	mkdir in
	for i in {10..49}; do
		{
			samples $((i % 10 ? 3 : 2000)) main "f$((i % 7))"
			samples $((i % 4)) main '[unknown]@/lib/libx.so'
		} >"in/$i.script"
	done
	echo Ruined. | tee in/13.data >in/31.data
	for i in 1 3 16; do
		run 1 flamegraph-report -j $i -o "r$i" --baseline in/11.script --fail-if 'f2>70' in
		mv err "r$i"
		diff -r r1 "r$i"
	done
	grep -ao 'in/[0-9]*' r1/err | tail -n +2 | sort -c
}

test_budgets() {
	printf 'main;lock;lock_slow 2\nmain;a;lock_[k] 1\nmain;op> 7\n' >a
	echo 'main 1' >b
	report 0 --fail-if 'lock>30' --fail-if 'op>>70%' --fail-if 'main>100' a b
	assert_lacks err .
	report 3 --fail-if 'lock>29.999' --fail-if '^lock_slow$>20' --fail-if 'typo>0' b a
	assert_json '[.budgets[] | [.matched, .exceeded_by, .worst, .worst_input]]' \
		'[[true,1,30,"a"],[true,0,20,"a"],[false,0,0,"b"]]'
	assert_json '[.profiles[].budgets[0].exceeded]' '[false,true]'
	assert_has err "a: --fail-if 'lock>29.999' is exceeded: the share is 30.00%"
	assert_has err "typo>0': the pattern matches no frame"
	assert_has r/summary.md 'lock>29.999.*exceeded.*30.00%'
	printf 'rare 1\nmain 9000000000000000000\n' >c
	report 3 --fail-if 'rare>0' c
	report 0 --exclude lock --fail-if 'lock>0' a
}

test_growth_is_in_points_of_share() {
	printf 'main;gc 10\nmain;gone 10\nmain 80\n' >before
	printf 'main;gc 400\nmain;new 1\nmain 599\n' >after
	report 0 --baseline before --fail-if-grew 'gc>30' --fail-if-grew 'gone>0' after
	assert_lacks err .
	assert_json '[.profiles[0].budgets[] | [.percent, .change]]' '[[40,30],[0,-10]]'
	report 3 --baseline before --fail-if-grew 'new>0.09' after
	assert_has err 'grew from 0.00% to 0.10%'
	assert_has r/summary.md '\+0\.10 points'
	assert_json '[.profiles[0].diff.changes[] | [.name, .self.change, .total.change, .self.within_noise]]' \
		'[["gc",30,30,null],["main",-20.1,0,null],["gone",-10,-10,null],["new",0.1,0.1,null]]'
	assert_has r/after.diff.svg '<title>gone \('
	collapse-stacks after | cmp - r/sum.folded
}

# Of 200 samples each: 20 against 37 is z = 2.43, and 20 against 39 is z = 2.68.
test_changes_within_sampling_noise_are_marked() {
	{ samples 20 main near && samples 20 main far && samples 160 main; } >before
	{ samples 37 main near && samples 39 main far && samples 124 main; } >after
	report 0 --baseline before after
	assert_json '[.sums[0].diff.changes[] | [.name, .self.within_noise, .total.within_noise]]' \
		'[["main",false,true],["far",false,false],["near",true,true]]'
	assert_has r/summary.md 'near.*\+8.50% \(noise\)'
	assert_lacks r/summary.md 'far.*noise'
}

test_a_baseline_may_be_stored_text_or_a_folder() {
	mkdir base
	make_script | tee a base/one >base/two
	collapse-stacks a >stored
	report 0 --baseline base a
	assert_json '[.baseline.samples, .profiles[0].diff.changes]' '[8,[]]'
	report 0 --baseline stored a
	assert_json '.profiles[0].diff.changes' '[]'
}

test_each_input_is_saved_whole_and_serves_as_a_baseline() {
	{ samples 20 main near && samples 20 main far && samples 160 main && samples 50 idle; } >before
	sample app 1/1 0 1.0 7 cycles main >>before
	{ samples 37 main near && samples 39 main far && samples 124 main; } >after
	report 0 --exclude idle --event cpu-clock - <before
	assert_json '[.profiles[0].flame, .profiles[0].samples, .sums[0].flame]' '["stdin.flame",200,null]'
	assert_eq "$(collapse-stacks --list-events r/stdin.flame)" "$(collapse-stacks --list-events before)"
	report 0 --exclude idle --baseline r/stdin.flame after
	assert_json '[.baseline.samples, [.profiles[0].diff.changes[] | [.name, .self.within_noise]]]' \
		'[200,[["main",false],["far",false],["near",true]]]'
	mkdir in && mv r/after.flame in/x.flame && cp in/x.flame in/y
	report 0 in
	assert_json '[.profiles[] | .flame, .samples]' '["x.flame",200,"y.flame",200]'
	cmp in/x.flame r/x.flame
}

test_folded_text_is_saved_unless_it_is_a_diff() {
	printf 'a;b 1.5\na;c 2\n' >f
	echo 'a;b 1 2' | report 0 --exclude c f - <(echo 'd 4')
	assert_json '[.profiles[].flame | type]' '["string","null","string"]'
	collapse-stacks r/f.flame | cmp - f
	assert_eq "$(collapse-stacks "r/$(jq -r '.profiles[2].flame' r/summary.json)")" 'd 4'
	make_script >a
	report 0 --compat a
	assert_json '.profiles[0].flame' null
}

test_a_baseline_that_does_not_fit_never_passes_a_budget() {
	make_script >a
	sample app 1/1 0 1.0 7 cycles main >c
	report 0 --baseline c a c
	assert_json '[.profiles[].diff | keys]' '[["error"],["changes","svg"]]'
	assert_has err 'a: not compared with the baseline: unlike units'
	report 1 --baseline c --fail-if-grew 'main>1' a
	assert_json '.profiles[0].budgets[0].exceeded' null
	report 1 --baseline absent --fail-if-grew 'main>1' a
	assert_json '[(.baseline | keys), .profiles[0].samples]' '[["error","input"],4]'
	assert_has r/summary.md 'not checked'
}

test_a_budget_says_why_it_was_not_checked() {
	local file
	make_script >a
	sample app 1/1 0 1.0 7 cycles main >c
	report 1 --baseline c --fail-if-grew 'main>1' --fail-if 'sys>50' a
	assert_json '[.budgets[] | [.result, .reason]]' \
		'[["met",null],["not checked","a: unlike units cannot be compared: cycles, and nanoseconds"]]'
	for file in r/index.html r/summary.md; do
		assert_has "$file" 'not checked.*a: unlike units'
	done
	report 1 --baseline absent --fail-if-grew 'main>1' a
	assert_has r/summary.md 'not checked: .the baseline is unreadable: cannot open'
	report 1 --fail-if 'sys>50' a absent
	assert_json '.budgets[0].reason' '"absent: cannot open: No such file or directory"'
}

test_damage_is_told_beside_the_verdict() {
	local file
	mkdir base
	printf 'm;a 10\nm;b 20\nm;cu' | tee cut >base/cut.folded
	printf 'm;a 10\nm;b 20\n' | tee whole >base/whole.folded
	report 0 --baseline base --fail-if-grew 'a>2' whole
	assert_json '[.verdict, .baseline.quality.damaged, (.caveats[] | .kind, .input, .baseline)]' \
		'["passed",true,"damaged","base/cut.folded",true]'
	assert_json '[.baseline.quality.damage, .caveats[0].message | test("line 3")]' '[true,true]'
	for file in r/index.html r/summary.md; do
		assert_has "$file" 'passed, with a damaged baseline'
		assert_has "$file" 'damaged.*cut\.folded.*line 3'
	done
	report 0 whole whole whole whole whole whole whole whole whole whole whole cut
	assert_has r/summary.md '^### .*passed, with 1 damaged input$'
	assert_has r/summary.md 'damaged.*cut.*line 3'
	report 0 --baseline whole whole
	assert_json '[.caveats, .baseline.quality.damaged]' '[[],false]'
	assert_lacks r/summary.md damage
	assert_lacks r/index.html '[dD]amage'
}

test_filters_and_serious_flaws_are_shown() {
	local file
	{ samples 2 main && samples 1 main idle && samples 2 main '[unknown]@/lib/libx.so'; } >a
	report 0 --exclude "idle|it's" --fold-recursion --time 0, a
	assert_json '[.filters[] | [.option, .argument]]' \
		'[["time","0,"],["exclude","idle|it'\''s"],["fold-recursion",null]]'
	assert_json '[(.profiles[0].quality | .read, .kept), .caveats[].kind]' '[5,4,"flawed"]'
	for file in r/index.html r/summary.md; do
		assert_has "$file" 'Filters: .*--time .*0,.* --exclude .*idle.*--fold-recursion'
		assert_has "$file" 'flawed.*2 of 4 samples.*unnamed.*libx'
	done
	assert_has r/index.html 'The filters keep 4 of 5 samples'
}

# bytes COUNT NUMBER...: each number as so many bytes, the lowest first.
bytes() {
	local number i
	for number in "${@:2}"; do
		for ((i = 0; i < $1; i++)); do
			printf '%b' "\\x$(printf %02x $((number >> 8 * i & 255)))"
		done
	done
}

# What perf writes to a pipe for cpu-clock: one sample, after which the kernel throttles the event.
make_throttled() {
	printf PERFILE2 && bytes 8 16
	bytes 4 64 && bytes 2 0 72 && bytes 4 1 64 && bytes 8 0 1000000 7 0 0 0 0
	bytes 4 9 && bytes 2 2 32 && bytes 8 4096 && bytes 4 7 7 && bytes 8 1000
	bytes 4 5 && bytes 2 0 32 && bytes 8 2000 1 1
}

test_throttling_is_shown() {
	local file
	make_throttled >throttled
	head -c -32 throttled >steady
	report 0 steady throttled
	assert_json '[.profiles[].quality.throttled, (.caveats[] | select(.kind == "throttled").input)]' \
		'[false,true,"throttled"]'
	for file in r/index.html r/summary.md; do
		assert_has "$file" 'throttled.*the kernel paused sampling'
	done
	cp r/throttled.flame .
	report 0 --baseline throttled.flame steady
	assert_json '[.baseline.quality.throttled, (.caveats[0] | .kind, .baseline)]' '[true,"throttled",true]'
}

test_stitching_is_shown() {
	need cc
	need_perf
	local file
	echo 'void spin(int n) { for (volatile int i = 0; i < n; i++); }
		void down(int n) { volatile char pad[512]; pad[0] = 0; spin(2000000); if (n) down(n - 1); }
		int main(void) { down(40); }' | cc -x c -o deep -
	record -F 2000 --call-graph dwarf,4096 -o perf.data -- ./deep
	report 0 --stitch perf.data
	assert_json '[.profiles[0].quality.stitched > 0, any(.caveats[]; .kind == "stitched")]' '[true,true]'
	for file in r/index.html r/summary.md; do
		assert_has "$file" 'stitched.*% of the stacks were cut'
	done
}

test_the_largest_rise_and_fall_are_both_listed() {
	local i
	for i in {10..39}; do
		echo "m;f$i 30" >>before
		echo "m;f$i 10" >>after
	done
	printf 'm;slow 10\nm;rest 90\n' >>before
	printf 'm;slow 11\nm;rest 89\n' >>after
	report 0 --absolute --baseline before after
	assert_json '[.profiles[0] | .largest_rise.name, .largest_rise.self.change, .diff.changes[0].name]' \
		'["slow",0.1,"f10"]'
	assert_json '.profiles[0].diff.changes | any(.name == "slow")' true
	assert_has r/summary.md '^\| .slow. \| 1\.00% → 1\.10%'
	assert_has r/summary.md '^\| .after. .*slow. \+0\.10%'
	report 0 --absolute --baseline after before
	assert_has r/summary.md '^\| .slow. \| 2\.75% → 2\.50%'
}

test_twice_the_work() {
	printf 'm;parse 0.5\nm;render 1.5\n' >before
	printf 'm;parse 1\nm;render 3\n' >after
	report 0 --baseline before --fail-if-grew 'parse>1' after
	assert_json '[.absolute, .profiles[0].growth_percent, .profiles[0].diff.changes]' '[false,100,[]]'
	assert_has r/summary.md '.2. → .4. \(\+100\.00%\)'
	assert_has r/index.html '<b>2</b> in the baseline, <b>4</b> here \(\+100\.00%\)'
	report 3 --absolute --baseline before --fail-if-grew 'parse>24.9' --fail-if-grew 'render>75' \
		--fail-if-grew 'm>150' --fail-if 'parse>25' after
	assert_json '[.budgets[] | [.worst, .exceeded_by]]' '[[25,0],[25,1],[75,0],[100,0]]'
	assert_json '.profiles[0].largest_rise.self' '{"before":75,"after":150,"change":75,"within_noise":null}'
	assert_has err "grew from 25.00% to 50.00% of the baseline's total"
	mkdir base && cp before base/1.folded && cp before base/2.folded
	make_script >script
	report 0 --absolute --baseline base after script
	assert_has r/summary.md 'comparison.*base.*the sum of 2 inputs'
	assert_has r/summary.md 'comparison.*script.*takes its weights for nanoseconds'
}

test_a_run_that_fails_leaves_no_verdict() {
	echo 'a 1' | tee a >b
	report 0 a
	report 2 --fail-if x a
	[ -s r/summary.json ]
	mkdir r/b.svg
	report 1 b
	assert_eq "$(cd r && echo summary.* index.*)" 'summary.* index.*'
	mkdir r/summary.md
	report 1 a
	[[ ! -e r/index.html && ! -e r/summary.json ]] || fail "a failed report left files"
	rmdir r/summary.md
	ln -s ../verdict r/summary.json
	echo old >verdict
	report 1 b
	[ -L r/summary.json ] && [ ! -s verdict ]
}

test_wrong_usage_writes_nothing() {
	local rule
	echo 'a 1' >a
	run 2 flamegraph-report a
	for rule in a 'a>' 'a>x' 'a>-1' 'a>1e1' 'a>101' 'a>1.2.3' '(>1'; do
		report 2 --fail-if "$rule" a
	done
	assert_has err 'at offset 1'
	report 2 --fail-if-grew 'a>1' a
	report 2 --baseline - - <a
	[ ! -e r ]
	report 2 --wall --off-cpu a
	run 1 flamegraph-report -o a/r a
	assert_has err 'Not a directory'
	run 0 flamegraph-report --list-events a
	assert_has out '^index'
}

test_an_output_that_cannot_be_written_is_a_failure() {
	echo 'a 1' | tee a b >c
	mkdir -p r/b.svg
	report 1 a b c
	assert_has err 'cannot write r/b.svg'
	[ ! -e r/summary.json ]
}

test_memory_does_not_grow_with_the_inputs() {
	need_memory_figures
	local few i inputs=()
	seq 300 | awk '{ printf "main;%0400d;%0400d %d\n", $1 % 40, $1, $1 }' >f
	for i in {1..400}; do
		inputs+=(f)
	done
	few=$(peak_memory "${inputs[@]:0:10}")
	assert_between "$(peak_memory "${inputs[@]}")" 0 $((few + 2048))
	assert_between "$(wc -l <r/summary.md)" 10 30
}

# shellcheck disable=SC2016 # The dollars and backquotes are hostile names.
make_hostile_report() {
	local file='<img src=x onerror=alert(1)>"#?%2e&|`.folded'
	{
		echo 'main;</td></script><script>alert(1)</script> 50'
		echo 'main;`a``|\|[x](y) @team 30'
		printf 'main;\xff\0\x1b\xe2\x80\xae 11\n'
		echo 'main;<!-- 9'
	} >"$file"
	{ samples 9 main small && samples 1000 main big; } >$'two\nlines'
	{ samples 100 main small && samples 100 main big; } >base
	report 1 --countname '<b>$(x)' --baseline base --fail-if '<script>>1' \
		"$file" $'two\nlines' base $'<i>\xfe'
}

# shellcheck disable=SC2016
test_hostile_names_stay_text_in_json_and_markdown() {
	make_hostile_report
	assert_json '[.profiles[0].top[0:3][].name]' \
		'["</td></script><script>alert(1)</script>","`a``|\\|[x](y) @team","\\xff\\x00\\x1b\\xe2\\x80\\xae"]'
	assert_json '[.profiles[1, 3].input]' '["two\nlines","<i>\\xfe"]'
	grep -qF '| ``` `a``\|\x5c\|[x](y) @team ``` |' r/summary.md
	iconv -f utf-8 -t utf-8 r/index.html r/summary.md r/summary.json >/dev/null
	need cmark-gfm
	cmark-gfm --unsafe -e table -e autolink r/summary.md >md.html
	assert_eq "$(grep -o '<[a-z!][a-z0-9]*' md.html | sort -u | xargs)" \
		'<code <h3 <p <strong <table <tbody <td <th <thead <tr'
}

test_the_page_in_a_browser() {
	make_hostile_report
	browser_test report
}

# Thirty long paths in three units, with long C++ names, against a damaged baseline.
make_large_report() {
	local i order dir=nightly/x86_64-linux-gnu/release-with-debug-information/integration-benchmarks
	local iterator='__gnu_cxx::__normal_iterator<shop::Order*, std::vector<shop::Order> >'
	mkdir -p $dir
	for i in {10..39}; do
		{
			for order in Older Newer Cheaper Dearer Nearer Lighter Heavier; do
				sample app 1/1 0 1.0 $((10000000000 - ${#order})) cycles main \
					"std::__introsort_loop<$iterator, long, __gnu_cxx::__ops::_Iter_comp_iter<By$order> >"
				sample app 1/1 0 1.5 "${#order}" cycles main
			done
			for order in {1..29}; do
				sample app 1/1 0 2.0 1000000000 cycles main "filler$order"
			done
			sample app 1/1 0 3.0 $((i * 10000000)) cycles main 'rare::operator[]'
			sample app 1/1 0 3.0 $((1000000000 - i * 10000000)) cycles main 'rare::operator[]_slow'
		} >"$dir/checkout-service-$i.script"
	done
	{ cat $dir/checkout-service-20.script && echo 'app 1/1 [0'; } >base
	samples 3 main >clock
	sample app 1/1 0 1.0 5000 page-faults main >faults
	sample app 1/1 0 1.0 9000000000000 page-faults main >many-faults
	report 3 --baseline base --fail-if '(?i)RARE.*\]$>0.3' $dir clock faults many-faults
}

test_a_large_page_in_a_browser() {
	make_large_report
	browser_test report_large
}

test_a_large_page_in_firefox() {
	need "${FIREFOX:-firefox-esr}"
	make_large_report
	IN_FIREFOX=1 browser_test report_large
}

run_tests
