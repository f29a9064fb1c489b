#!/usr/bin/env bash
# Reading the stacks of bpftrace, BCC and DTrace. The texts are laid out as those tools print them.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

data=$top/tests/fuzz/corpus/stacks

# gives FILE OPTION... <<LINES
gives() {
	cat >want
	run 0 collapse-stacks --strict "${@:2}" "$1"
	diff want out
}

test_bpftrace() {
	gives "$data/bpftrace.txt" --kernel <<-'END'
		Worker_1;[unknown];main;Parser::feed 20
		app;main;read;entry_SYSCALL_64_after_hwframe_[k];do_syscall_64_[k];vfs_read_[k] 7
		kworker/1:1;ret_from_fork_[k];kthread_[k] 3
		swapper/0 2
	END
	assert_has err 'showing @; --event can choose @bytes.*, @lines.*, @raw'
	assert_has err 'line [0-9]+: stacks that have histograms are left out \(1 in all\)'
	assert_has err 'the tracer lost data: Lost 12 events'
	assert_eq "$(collapse-stacks --list-events "$data/bpftrace.txt" | cut -f2,4 | xargs)" \
		'name weight @ 32 @bytes 4096 @lines 10 @raw 1'
}

test_bpftraces_modes_and_keys() {
	gives "$data/bpftrace.txt" --event @bytes --kernel <<<'app;4242;main;[libc.so.6];ksys_write_[k];vfs_write_[k] 4096'
	gives "$data/bpftrace.txt" --event @lines --all --srcline <<<'main:app.c:30;step:app.c:12_[i] 10'
	gives "$data/bpftrace.txt" --event @lines --no-inline <<<'main 10'
	gives "$data/bpftrace.txt" --event @raw --addrs <<<'[unknown <401200>];[unknown <401136>] 1'
}

test_bcc_profile() {
	gives "$data/bcc-profile.txt" --kernel --pid <<-'END'
		Worker_1-77;[libapp.so];foo::bar 5
		app-42;[truncated];do_sys_open_[k];getname_[k] 2
		app-42;main;read;ksys_read_[k];vfs_read_[k] 7
		java-9;java.lang.Thread.run_[j];acme.Engine.work_[j] 11
	END
	assert_has <(flamegraph "$data/bcc-profile.txt") '<title>all \(25 samples'
}

test_bccs_other_tools() {
	printf '%s\n' 'Tracing 1 functions for "submit_bio"... Hit Ctrl-C to end.' '^C' '12:00:01' \
		'  submit_bio' '  kjournald2' '    jbd2/sda1-8 [301]' '    4' '' \
		'  ffffffff8133bd40 submit_bio+0x0' '  7f21c0de1000     write+0x14' '    9' '' 'Detaching...' >stackcount
	gives stackcount --kernel <<<$'jbd2/sda1-8;kjournald2;submit_bio 4\nwrite;submit_bio_[k] 9'
	printf '  inner\n  outer\n    4\n\n' >plain
	gives plain <<<'outer;inner 4'
	gives <(printf 'Tracing 1 functions\n  read\n  dd\n    4\n') <<<'dd;read 4'
	gives <(printf 'warning: 1 generated:\nTracing 1 functions\n' && cat plain) <<<'outer;inner 4'
	printf '%s\n' 'Tracing off-CPU time (us) of all threads for 2 secs.' '    #0  0xffffffff81000010 schedule+0x4c' \
		'    #1  0x0000aaaaac618de4 (/bin/app+0x8de4)' '    #2  0x0000ffff908d7818 main+0x98 (/bin/app+0x818)' \
		'    -                app (110)' '        2691' >offcputime
	gives offcputime --kernel <<<'app;main;[app];schedule_[k] 2691'
	assert_has err microseconds
}

# The order is that of the tools' own -f.
test_bccs_wakeups() {
	printf '%s\n' '    target:          vmstat' '    ffffffff810df082 hrtimer_wakeup' \
		'    ffffffff810dfba8 hrtimer_interrupt' '    waker:           swapper/1' '        4000' >wakeuptime
	gives wakeuptime <<<'swapper/1;hrtimer_interrupt;hrtimer_wakeup;vmstat 4000'
	printf '%s\n' '    waker:           cat 12' '    write' '    pipe_write' '    --               --' \
		'    schedule' '    pipe_read' '    target:          wc 13' '        90' >offwaketime
	gives offwaketime <<<'wc;pipe_read;schedule;--;pipe_write;write;cat 90'
}

test_memleak_shows_its_last_report() {
	gives "$data/bcc-memleak.txt" <<<$'main;cache_add 4096\nmain;grow 160'
	assert_has err 'last of memleak.s 2 reports'
	gives "$data/bcc-memleak.txt" --weight samples <<<$'main;cache_add 1\nmain;grow 10'
}

test_dtrace() {
	gives "$data/dtrace.txt" --kernel <<-'END'
		[unknown] 6
		mysqld;1234;main;[libc.so.1] 4
		node;main;<< adaptor >>;handle at /app/server.js line 12 8
		read;sys_syscall_[k];fop_read_[k];lo_read_[k] 3
		sched;thread_start_[k];idle_[k] 50
		thread_start_[k];idle_[k];i86_mwait_[k] 1249
	END
	assert_has err 'the tracer lost data: dtrace: 3 aggregation drops'
	assert_has err 'histograms are left out'
}

# aggregation ENTRY...: prints as libdtrace does. An entry is its keys and then its value, parted by
# commas. A key is s=STRING, i=INTEGER or k=FRAMES, which are parted by blanks.
aggregation() {
	local entry keys key frame
	echo
	for entry; do
		IFS=, read -ra keys <<<"$entry"
		for key in "${keys[@]}"; do
			case $key in
			s=*) printf '  %-50s' "${key#s=}" ;;
			i=*) printf ' %8d' "${key#i=}" ;;
			k=*) echo && for frame in ${key#k=}; do printf '%14s%s\n' '' "${frame/:/\`}+0x1c"; done ;;
			*) printf ' %16d\n' "$key" ;;
			esac
		done
	done
}

# Each sample that is taken in a program has no kernel stack, and a kernel thread has no other.
test_dtraces_keys_around_empty_stacks() {
	aggregation 's=app,k=,k=app:f app:main,3' 's=sched,k=unix:idle,k=,4' 's=idle,k=,k=,5' \
		's=app,k=unix:read,k=app:main,6' >text
	gives text <<<$'app;main;f 3\napp;main;read 6\nidle 5\nsched;idle 4'
	aggregation 'i=4242,k=,k=app:main,3' 'i=0,k=,k=,4' 'i=77,k=unix:read,k=app:main,5' >text
	gives text <<<$'0 4\n4242;main 3\n77;main;read 5'
	aggregation 's=app,i=42,k=,k=app:main,3' 's=app,i=43,k=,k=app:main,4' >text
	gives text <<<$'app;42;main 3\napp;43;main 4'
	aggregation 'k=,s=sched,2' 'k=app:main,s=app,3' 'k=,s=fsflush,4' >text
	gives text <<<$'app;main 3\nfsflush 4\nsched 2'
	aggregation 'k=,k=,2' 'k=,k=app:main,3' 'k=unix:idle,k=,4' >text
	gives text <<<$'[unknown] 2\nidle 4\nmain 3'
}

# shellcheck disable=SC2016 # The backquotes are DTrace's.
test_dtraces_tables_and_functions_are_no_frames() {
	{
		aggregation 's=unix`idle,40' 's=unix`read,90'
		aggregation 'k=unix:idle,7'
		aggregation 's=app,1' 's=sched,2'
	} >text
	gives text <<<'idle 7'
	aggregation 's=unix`read,k=app:main,3' >text
	gives text <<<'unix`read;main 3'
	echo 'dtrace: error on enabled probe ID 1 (ID 7: profile:::profile-99): invalid address (0x0)' >>text
	gives text <<<'unix`read;main 3'
	assert_has err 'the tracer lost data: dtrace: error'
}

test_bccs_python_tools_as_their_sources_print() {
	printf '%s\n' 'Tracing 1 functions for "vfs_read"... Hit Ctrl-C to end.' '' "  b'vfs_read'" "  b'read'" \
		"    b'bash' [812]" '    4' '' "$(printf '  %-16x %s\n' 0x4005d0 main 16 '[unknown]')" \
		"    b'dd' [9]" '    5' >stackcount
	gives stackcount --pid <<<$'bash-812;read;vfs_read 4\ndd-9;[unknown];main 5'
	printf '%s\n' '    waker:           kworker/0:1 12' '    --               --' '    read' \
		'    target:          wc 13' '        90' >offwaketime
	gives offwaketime <<<'wc;read;--;kworker/0:1 90'
}

test_a_stack_at_the_limit_of_bpf_is_marked() {
	{ echo '@[' && seq -f '    r+%.0f' 127 && echo ']: 1'; } >text
	assert_has <(collapse-stacks text) '^\[truncated\];r;'
	assert_lacks <(sed 2d text | collapse-stacks) truncated
}

test_the_way_it_was_saved_changes_nothing() {
	local text file
	for text in "$data"/*.txt; do
		collapse-stacks --kernel "$text" >want
		sed 's/$/ \r/' "$text" >crlf
		iconv -t UTF-16 "$text" >utf16
		expand "$text" | gzip >expanded
		{ printf 'My profile, 25 Dec\n\n# a note\n' && cat "$text"; } >titled
		printf %s "$(cat "$text")" >unended
		for file in crlf utf16 expanded titled unended; do
			collapse-stacks --strict --kernel "$file" | cmp want - || fail "$text: $file"
		done
	done
	for text in "$data"/{bpftrace,bcc-profile}.txt; do
		assert_eq "$(sed -E 's/^\s+//' "$text" | collapse-stacks --strict)" "$(collapse-stacks "$text")"
	done
}

test_a_cut_stack_is_reported() {
	local text
	# shellcheck disable=SC2016
	for text in '@[\n    x+1\n]: 2\n@[\n    b+1\n' '@[\n    b+1\n@[\n    x+1\n]: 2\n' '    b+1\n]: 5\n@[\n    x+1\n]: 2\n' \
		'@[\n    x+1\n]: 2\n@[\n    b+1\n]: -5\n' '    x\n    2\n\n    b\n' '    m`x\n    2\n\n    m`b+0x1\n'; do
		printf %b "$text" >text
		run 0 collapse-stacks text
		assert_eq "$(cat out)" 'x 2'
		assert_has err 'line [0-9]: (a stack ends without its count|the start of|the value is not)'
		run 1 collapse-stacks --strict text
	done
	printf '    x\n    2' >text
	run 0 collapse-stacks text
	assert_has err 'line 2 has no line end'
}

test_what_cannot_be_drawn_is_refused() {
	printf '@[\n    a+1\n]: \n[1]  1 |@@@@|\n' >text
	run 1 collapse-stacks text
	assert_has err 'line 3: the stacks have histograms'
	run 1 collapse-stacks --time 0,1 "$data/dtrace.txt"
	{ echo '@[' && seq -f ' a+%.0f' 1100000 && echo ']: 1'; } >deep
	run 1 collapse-stacks --input-format stacks deep
	assert_has err 'deeper than the limit'
}

run_tests
