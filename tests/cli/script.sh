#!/usr/bin/env bash
# Reading the text of perf script: names, threads, events, choices of fields, and damage.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# sample HEADER [FRAME]...: one sample as perf prints it. The frames come leaf first.
sample() {
	local frame address=4096
	printf '%s \n' "$1"
	shift
	for frame; do
		printf '\t%16x %s\n' $((address += 16)) "$frame"
	done
	echo
}

head='app  4242 [001] 100.000001:     250000 cpu-clock:'

# named FRAME [OPTION]...: the stack that a sample with just that frame gets.
named() {
	sample "$head" "$1" | collapse-stacks --no-comm "${@:2}" 2>/dev/null | sed 's/ 250000$//'
}

two_samples() {
	sample "$head" 'leaf+0x4 (/bin/app)' 'main+0x10 (/bin/app)'
	sample "${head/000001/000251}" 'größe+0x8 (/bin/app)' 'main+0x20 (/bin/app)'
}
two_stacks=$'app;main;größe 250000\napp;main;leaf 250000'

test_names_lose_only_their_parameters() {
	local input want
	while IFS='|' read -r input want; do
		assert_eq "$(named "$input+0x1f (/bin/app)")" "$want"
	done <<-'END'
		(anonymous namespace)::hot()|(anonymous namespace)::hot
		foo<(color)0>::bar(int)|foo<(color)0>::bar
		F::operator()(int)|F::operator()
		F::operator()|F::operator()
		F::operator()() const|F::operator()
		Ptr<T>::operator->() const|Ptr<T>::operator->
		call<fn(u8) -> u8>|call<fn(u8) -> u8>
		net/http.(*Client).Do|net/http.(*Client).Do
		unsigned long sum<int, (char)1>(int (*)(int)) &&|sum<int, (char)1>
		bool std::operator< <char>(A const&, A const&)|std::operator< <char>
		operator new(unsigned long)|operator new
		run(int)::{lambda(int)#1}::operator()(int) const|run(int)::{lambda(int)#1}::operator()
		f(int) [clone .cold]|f
		memcpy@@GLIBC_2.14|memcpy
		memcpy@plt|memcpy@plt
		_ZN3foo3barEi|foo::bar
		std::rt::lang_start::h0123456789abcdef|std::rt::lang_start
		_$LT$T$u20$as$u20$a..B$GT$::f::h0123456789abcdef|<T as a::B>::f
		<[u8; 4] as T>::f|<[u8: 4] as T>::f
	END
	assert_eq "$(named 'F::operator()(int) const+0x1 (/bin/app)' --signatures)" 'F::operator()(int) const'
}

test_modules_may_hold_blanks_and_parentheses() {
	assert_eq "$(named 'work+0x10 (/bin/app (deleted))')" work
	assert_eq "$(named '[unknown] (/opt/My App (2)/lib x.so)')" '[lib x.so]'
	assert_eq "$(named '[unknown] (/lib/libc.so.6+0x27b25)')" '[libc.so.6]'
	assert_eq "$(named '[unknown] ([unknown])')" '[unknown]'
	assert_eq "$(named '[unknown] (/lib/libc.so.6)' --addrs)" '[libc.so.6 <1010>]'
	assert_eq "$(named 'StubRoutines (1)')" 'StubRoutines (1)'
}

test_kinds_come_from_modules() {
	assert_eq "$(named 'f ([vdso])' --all)" f
	assert_eq "$(named 'f ([kernel.kallsyms])' --all)" 'f_[k]'
	assert_eq "$(named 'f ([kernel.kallsyms])')" f
	assert_eq "$(named 'f ([xfs])' --all)" 'f_[k]'
	assert_eq "$(named 'f (/lib/modules/6.1/xfs.ko)' --all)" 'f_[k]'
	assert_eq "$(named 'f (/lib/modules/6.1/xfs.ko.zst)' --all)" 'f_[k]'
	assert_eq "$(named 'f (/usr/lib/debug/boot/vmlinux-6.1.0)' --all)" 'f_[k]'
	assert_eq "$(named '[unknown] ([kernel.kallsyms])' --all)" '[kernel.kallsyms]_[k]'
}

test_perf_maps_follow_their_runtime() {
	local map='(/tmp/perf-42.map)'
	assert_eq "$(named "long acme.Engine.caller(long)+0x4 $map")" 'acme.Engine.caller_[j]'
	assert_eq "$(named "LDemo;::main $map")" 'Demo.main_[j]'
	assert_eq "$(named "La/B;::f_[j]->La/B;::g_[i] $map")" 'a.B.f_[j];a.B.g_[i]'
	assert_eq "$(named "La/B;::f_[j]->La/B;::g_[i] $map" --no-inline)" 'a.B.f_[j]'
	assert_eq "$(named "void A\$\$Lambda\$3/0x00007f2788001800.run() $map")" "A\$\$Lambda.run_[j]"
	assert_eq "$(named "Interpreter+0x40 $map")" Interpreter
	assert_eq "$(named "StubRoutines (1)+0x40 $map")" 'StubRoutines (1)'
	assert_eq "$(named "RegExp:a;b->(c|d)+ $map")" 'RegExp:a:b->(c|d)+_[j]'
}

test_thread_names_stay_whole() {
	local name pad
	for pad in 1 16; do
		for name in 'Worker 1' 'Worker 2' '#io' 'a;b' x dd 'tmux: server' 123 'kworker/0:1'; do
			sample "$(printf '%*s' $pad "$name")  4242 100.000001: 1 cycles:" 'f (/bin/app)'
		done >text
		run 0 collapse-stacks text
		assert_eq "$(sed 's/;f 1$//' out | xargs)" \
			'#io 123 Worker_1 Worker_2 a:b dd kworker/0:1 tmux:_server x'
		assert_eq "$(cat err)" ''
	done
}

test_ids_cpu_and_time() {
	{
		sample 'app 10/11 [003] 5.000000001: 1 cycles:' 'early (/a)'
		sample 'app 20/21 [000] 7.000000001: 1 cycles:' 'late (/a)'
	} >text
	assert_eq "$(collapse-stacks --tid --cpu --only-pid 10 text)" 'CPU-3;app-10/11;early 1'
	assert_eq "$(collapse-stacks --pid --time 1,3 text)" 'app-20;late 1'
	two_samples >text
	run 0 collapse-stacks --tid text
	assert_has out '^app-\?/4242;'
	assert_has err 'no process ids.*-F \+pid'
}

test_events_are_kept_apart_and_twins_are_summed() {
	{
		sample 'app 1 1.000000: 10 cpu_atom/cycles/:' 'f (/a)'
		sample 'app 1 [000] 1.100000: sched:sched_switch: prev_comm=app' 'g (/a)'
		sample 'app 1 1.200000: 990 cpu_core/cycles/:' 'f (/a)'
	} >text
	run 0 collapse-stacks text
	assert_eq "$(cat out)" 'app;f 1000'
	assert_has err 'can choose sched:sched_switch'
	assert_eq "$(collapse-stacks --event sched:sched_switch text)" 'app;g 1'
}

test_a_period_has_its_events_unit() {
	sample 'dd 1 1.000000: 10101010 cpu-clock:' 'f (/a)' >timed
	sample 'dd 1 1.000000: cpu-clock:' 'f (/a)' >counted
	assert_eq "$(collapse-stacks --weight samples timed)" 'dd;f 1'
	run 0 flamegraph timed
	assert_has out '<title>f \(1 sample, 10\.10? ms'
	run 1 collapse-stacks timed counted
	assert_has err 'nanoseconds.*samples|samples.*nanoseconds'
}

test_samples_without_chains_or_a_last_blank_line_count() {
	printf '%16s  4242 100.00000%d: 5 cycles:  %16x %s (/bin/dd)\n' dd 1 4096 f+0x1 dd 2 4100 f+0x5 cc1 3 64 g >text
	assert_eq "$(collapse-stacks --strict text)" $'cc1;g 5\ndd;f 10'
	printf '%16s  42' dd >>text
	run 0 collapse-stacks text
	assert_eq "$(cat out)" $'cc1;g 5\ndd;f 10'
	assert_has err 'line 4: '
	assert_eq "$(printf %s "$(two_samples)" | collapse-stacks)" "$two_stacks"
	assert_eq "$(sample "$head" | collapse-stacks)" 'app 250000'
}

test_inlined_frames_and_positions() {
	printf '%s\n' "$head" $'\t14f7 inner+0x23' '  t.c:12 (inlined)' $'\t14f7 outer+0x23 (/a)' \
		'  /src/t.c:13 (discriminator 2)' $'\t2000 start_impl+0x1' '  libc.so.6[2000] (inlined)' >text
	assert_eq "$(collapse-stacks --all text)" 'app;start_impl;outer;inner_[i] 250000'
	assert_eq "$(collapse-stacks --no-inline text)" 'app;start_impl;outer 250000'
	assert_eq "$(collapse-stacks --srcline text)" 'app;start_impl;outer:t.c:13;inner:t.c:12 250000'
	printf '%s\n' "$head" $'\tffffffff81000000 spin (inlined)' $'\tffffffff81000000 lock ([kernel.kallsyms])' >text
	assert_eq "$(collapse-stacks --kernel text)" 'app;lock_[k];spin_[k] 250000'
}

test_lost_roots_are_marked() {
	local frames
	mapfile -t frames < <(yes 'r (/a)' | head -127)
	assert_has <(sample "$head" "${frames[@]}" | collapse-stacks) '^app;\[truncated\];r;'
	assert_lacks <(sample "$head" "${frames[@]:1}" | collapse-stacks) truncated
	printf '%s\n' "$head" $'\t10 f (/a)' $'\tffffffffffffffff [unknown] ([unknown])' >text
	assert_eq "$(collapse-stacks text)" 'app;[truncated];f 250000'
}

test_side_band_records_are_no_samples_and_losses_count() {
	{
		echo 'app  4242 [001] 99.000000: PERF_RECORD_COMM exec: app:4242/4242'
		echo 'app  4242 [001] 99.000000: PERF_RECORD_NAMESPACES 4242/4242 - nr_namespaces: 7'
		printf '\t\t[0/net: 4/0xf0000000, 1/uts: 4/0xeffffffe]\n'
		echo 'app  4242 [001] 99.500000: PERF_RECORD_LOST lost 6'
		two_samples
		echo PERF_RECORD_FINISHED_ROUND
	} >text
	run 0 collapse-stacks --strict text
	assert_eq "$(cat out)" "$two_stacks"
	assert_has err '6 of 8 samples'
}

# Without a time or an id, such a line also reads as an address, a symbol and perhaps a module.
test_side_band_records_are_no_frames() {
	local task thread
	for task in 'dd 4242 [001]:dd' ' 4242 [001]::4242' 'dd:dd'; do
		thread=${task#*:} task=${task%%:*}
		{
			sample "$task cpu-clock:" 'f (/a)' 'main (/a)'
			echo "$task PERF_RECORD_COMM: :4242/4242"
			sample "$task cpu-clock:" 'g (/a)' 'main (/a)'
			echo "$task PERF_RECORD_EXIT(4242:4242):(1:1)"
			sample "zip${task#dd} cpu-clock:" 'main (/a)'
		} >text
		run 0 collapse-stacks --strict text
		assert_eq "$(cat out)" "$(printf '%s\n' "$thread;main;"{f,g}' 1' 'zip;main 1')"
	done
	printf '%b\n' 'PERF_RECORD_NAMESPACES 1/1 - nr_namespaces: 7' '\t\t[0/net: 4/0xf0000000, 1/uts: 4/0xeffffffe]' \
		'PERF_RECORD_COMM exec: app:1/1' '' '\t            1185 f' '\t            11a0 main' '' \
		'PERF_RECORD_EXIT(1:1):(1:1)' >text
	run 0 collapse-stacks --strict text
	assert_eq "$(cat out)" 'main;f 1'
}

# perf tells of every mapping of a host before its first sample.
test_a_long_run_of_side_band_records_changes_nothing() {
	local head
	for head in 'app 7' 'app' '' 'app 7 cpu-clock:'; do
		{
			sample "$head" 'f (/a)' 'main (/a)'
			sample "${head/app/}" 'g (/a)' 'main (/a)'
			sample "$head" 'main (/a)'
		} >samples
		collapse-stacks --strict samples >want
		assert_has want 'main;g 1$'
		seq -f "${head%cpu-clock:} PERF_RECORD_MMAP2 7/7: [0x%g000(0x1000) @ 0 00:00 0 0]: r-xp /a" 9000 |
			cat - <(echo) samples >text
		run 0 collapse-stacks --strict text
		assert_eq "$(cat out)" "$(cat want)"
	done
	echo 'no sample' >>text
	run 1 collapse-stacks --strict text
	assert_has err "line $(wc -l <text): "
}

test_real_side_band_records_change_nothing() {
	local chains fields shown=(--show-{task,mmap,switch}-events)
	need_perf cpu-clock --switch-events
	need cc
	cc -O1 -g -fno-omit-frame-pointer -pthread "$top/tests/programs/odd_threads.c" -o app
	for chains in -g --sample-cpu; do
		record -F 2000 "$chains" --sample-cpu --switch-events -o perf.data ./app
		for fields in +pid -time -time,-cpu,-period comm,time,ip,sym comm,event,ip,sym tid,event,ip,sym \
			comm,tid,ip,sym tid,ip,sym,dso; do
			perf script --no-inline -F "$fields" | collapse-stacks --strict >want
			assert_has want 'spin '
			perf script --no-inline -F "$fields" "${shown[@]}" | collapse-stacks --strict | cmp want - ||
				fail "$chains -F $fields"
		done
	done
}

test_tracepoint_fields() {
	{
		sample 'app 1 [000] 1.000000: kmem:kmalloc: ptr=0xff bytes_req=100 comm=Worker 1 node=-1' 'f (/a)'
		sample 'app 1 [000] 1.000001: kmem:kmalloc: ptr=0xff bytes_req=28 comm=Worker 1 node=-1' 'f (/a)'
		sample 'app 1 [000] 1.000002: syscalls:sys_enter_read: fd: 0x00000003, count: 0x00000200' 'g (/a)'
	} >text
	assert_eq "$(collapse-stacks --weight bytes_req --field-frame comm text)" 'app;f;Worker 1 128'
	assert_eq "$(collapse-stacks --weight count --field-frame fd text)" 'app;g;0x00000003 512'
	run 0 collapse-stacks --weight node text
	assert_has err "2 samples weigh nothing.*'node' is negative"
	run 1 collapse-stacks --event kmem:kmalloc --weight count text
	run 1 collapse-stacks --weight size text
	assert_has err 'kmem:kmalloc has no field size'
	run 1 collapse-stacks --field-frame size text
	run 1 collapse-stacks --off-cpu text
	assert_has err 'off-cpu needs a perf.data'
	run 1 collapse-stacks --wall text
}

test_the_way_it_was_saved_changes_nothing() {
	local file
	two_samples >plain
	sed 's/$/\r/' plain >crlf
	tr '\n' '\r' <plain >cr
	printf '\xef\xbb\xbf' | cat - plain >bom
	iconv -f UTF-8 -t UTF-16 crlf >utf16
	iconv -f UTF-8 -t UTF-16BE bom >utf16be
	sed 's/$/ \t/' plain >trailing
	sed G plain >spaced
	sed '/^$/d' plain >dense
	sed 'i# note: 12 of them' plain >commented
	sed '1i#    0 [24G]: 0-191' plain >memory_nodes
	expand plain >expanded
	sed -E 's/ +/\t/g' plain >tabbed
	sed -E 's/^\s+//' plain >unindented
	gzip <utf16 >gzipped
	for file in *; do
		run 0 collapse-stacks --strict "$file"
		assert_eq "$file: $(cat out)" "$file: $two_stacks"
	done
}

test_frames_without_an_indent_need_no_times() {
	two_samples | sed -E 's/^\s+//; s/ .001. [0-9.]+://' >text
	assert_eq "$(collapse-stacks --strict text)" "$two_stacks"
}

test_damage_is_reported_with_its_line() {
	{
		two_samples
		echo 'Warning:'
		sample 'app 42#2 [0' 'stray (/a)'
		printf 'app  4242 [001] 100.000501:     25'
	} >text
	run 0 collapse-stacks text
	assert_eq "$(cat out)" "$two_stacks"
	assert_has err "line 9: .*'Warning:' \(and 2 more: line 10, line 13\)"
	run 1 collapse-stacks --strict text
	two_samples | tail -n +2 >text
	run 0 collapse-stacks text
	assert_eq "$(cat out)" 'app;main;größe 250000'
	assert_has err 'line 1: a frame without a sample'
}

# The threads and leaves of perf.data, under every choice of fields that prints them.
test_real_text_agrees_with_its_recording() {
	local chains fields
	need_perf
	need cc
	cc -O1 -g -fno-omit-frame-pointer -pthread "$top/tests/programs/odd_threads.c" -o app
	summary() {
		collapse-stacks --weight samples --no-inline --include '^spin$' "$@" | sed 's/;.* / /' |
			awk '{ sum[$1] += $2 } END { for (name in sum) print name, sum[name] }' | sort
	}
	for chains in -g --sample-cpu; do
		record -F 2000 "$chains" --sample-cpu -o perf.data ./app
		summary perf.data >want
		assert_eq "$(cut -d' ' -f1 want | sed 's/^:[0-9]*$/:TID/' | xargs)" '#io :TID Worker_1 Worker_2 a:b dd tmux:_server x'
		for fields in +pid +misc -time -period -event -cpu,-time,-period comm,tid,ip,sym comm,ip,sym,dso \
			comm,time,ip,sym comm,event,ip,sym comm,period,event,ip,sym,dso comm,pid,tid,period,ip,sym; do
			perf script --no-inline --header -I --ns --show-task-events -F "$fields" >text 2>/dev/null
			summary --strict text >got
			# Without ids, the thread that has no name cannot be called by its id.
			[[ $fields != comm,* || $fields = *tid* ]] || sed -i "s/^\[unknown\]/$(grep -o '^:[0-9]*' want)/" got
			sort got | cmp want - || fail "$chains -F $fields"
		done
		for fields in ip,sym tid,time,ip,sym period,ip,sym event,ip,sym,dso; do
			perf script --no-inline -F "$fields" >text 2>/dev/null
			collapse-stacks --strict --weight samples text >got
			assert_eq "$fields $(weight got '(^|;)spin[; ]')" "$fields $(weight want)"
		done
	done
}

# Every field of perf script that software events have and a profile does not keep.
test_real_text_is_the_same_with_any_other_fields() {
	local chains base field all
	local options=(-d --phys-data --data-page-size --code-page-size -W -I --user-regs -k mono --sample-cpu -c 8)
	local fields=(addr data_src weight ins_lat iregs uregs insn insnlen phys_addr data_page_size
		code_page_size misc tod flags ipc srccode symoff)
	need_perf page-faults "${options[@]}"
	need cc
	cc -O1 -g -fno-omit-frame-pointer -pthread "$top/tests/programs/odd_threads.c" -o app
	all=$(IFS=, && echo "${fields[*]}")
	for chains in -g --sample-cpu; do
		perf record -q -N --no-bpf-event -e page-faults:u "${options[@]}" "$chains" ./app
		for base in comm,tid,time,event,ip,sym,dso tid,period,ip,sym; do
			perf script --no-inline -F "$base" | collapse-stacks --strict >want
			assert_between "$(wc -l <want)" 3 1000
			for field in "$all" addr,phys_addr weight,code_page_size misc,insn; do
				perf script --no-inline -F "$base,$field" | collapse-stacks --strict >got
				cmp want got || fail "$chains -F $base,$field"
			done
		done
	done
}

# Laid out as perf's builtin-script.c prints them. Most need hardware that records branches.
test_fields_after_the_frames_are_passed_over() {
	local tail frame='leaf+0x4 (/bin/app)'
	while IFS= read -r tail; do
		{ two_samples | sed '$d' && printf '%b\n' "$tail" && two_samples; } >text
		run 0 collapse-stacks --strict text
		assert_eq "$tail: $(cat out)" "$tail: ${two_stacks//250000/500000}"
		printf '%16s  42 1.000001: 1 cycles:  %16x %s%b\n' app 4096 "$frame" "$tail" app 4096 "$frame" "$tail" >text
		run 0 collapse-stacks --strict text
		assert_eq "$tail: $(cat out)" "$tail: app;leaf 2"
	done <<-'END'
		 0x401130/0x401120/P/-/-/3  0x401110/0x401100/M/-/-/0
		 leaf+0x1(/bin/app)/main+0x2(/bin/app)/P/-/-/0/COND
		 ABI:2    AX:0x1    BX:0x2        12345f000 4K N/A
		       12345f000
		 2M /system.slice/app.service
		 \t IPC: 0.50 (10/20)
		 ilen: 1\t\tadd $1, %rax
		 =>           401120 main+0x0 (/bin/app)
		\n\tleaf+4:\n\t0000000000401130\tinsn: 48 83 c0 01\n\tffffffff81000000\tinsn: c3\t# PRED\n\tmismatch of LBR data
		\n      BPF output: 0000: 48 65 6c 6c 6f 00 00 00  Hello...\n                  0008: 00 00 00 00  ....\n      BPF string: "Hello"
		\n|12       x: 1.5: y;
		\napp 42 1.000001: \tmetric:    0.20  insn per cycle
	END
}

test_the_address_of_the_data_is_no_frame() {
	{
		sample 'app 1 1.000000: 1 page-faults:     7f0000001000 table+0x0 (/bin/app)' 'f (/a)'
		sample 'app 1 1.000001: 1 page-faults:     7f0000002000 table+0x0 (/bin/app)'
	} >text
	assert_eq "$(collapse-stacks text)" $'app 1\napp;f 1'
}

test_a_thread_without_a_name_is_called_by_its_id() {
	{ sample '   501 1.000000: 1 cycles:' 'idle (/a)' && sample 'app 500 1.100000: 1 cycles:' 'f (/a)'; } >text
	assert_eq "$(collapse-stacks --strict text)" $':501;idle 1\napp;f 1'
	assert_eq "$(sed 's/^app//' text | collapse-stacks --strict)" $'f 1\nidle 1'
}

# Wherever the last sample is cut within a line, no wrong stack comes of it and a message says so.
test_text_that_is_cut_is_never_misread_in_silence() {
	local size last
	{ two_samples && sample "$head" 'leaf+0x4 (/bin/app)' 'main+0x10 (/bin/app)'; } >whole
	for ((size = $(two_samples | wc -c) + 1; size < $(wc -c <whole); size += 2)); do
		head -c "$size" whole >text
		last=$(tail -c 1 text)
		[[ $last && $last != ')' ]] || continue
		run 0 collapse-stacks text
		assert_has err 'line (9|10|11): the text is cut short'
		assert_eq "$(grep -Fvx 'app;[truncated];leaf 250000' out)" "$two_stacks"
	done
	{ head -c -12 whole && two_samples; } >text
	run 0 collapse-stacks text
	assert_has err 'line 11: a frame is cut short'
	assert_has out '^app;\[truncated\];leaf 250000$'
	printf %s "$(sample "$head" leaf ma)" >text
	run 0 collapse-stacks text
	assert_has err 'line 3 has no line end'
}

test_the_corpus_keeps_the_perl_scripts_totals() {
	local text
	need_shared
	for text in "$shared"/corpus/perf-script/perf-*.txt; do
		run 0 collapse-stacks --strict "$text"
		# The script needs a last blank line, which some of the texts lack.
		assert_eq "$(weight out)" "$(cat "$text" - <<<'' | collapse-stacks --compat | weight -)"
	done
}

run_tests
