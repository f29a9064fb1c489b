#!/usr/bin/env bash
# --weight FIELD and --field-frame on real recordings of a program that writes by known amounts.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# record_writes OPTION...
record_writes() {
	need gcc
	need_feature TRACEEVENT
	need_perf syscalls:sys_enter_write -m 4M
	gcc -O1 -g "$top/tests/programs/waits.c" -o waits
	perf record --quiet --no-buildid-cache --no-bpf-event --call-graph dwarf,2048 -m 4M "$@" -- ./waits write
}

test_writes_weigh_their_bytes() {
	record_writes -e cpu-clock -e syscalls:sys_enter_write -e syscalls:sys_exit_write -o perf.data
	run 0 collapse-stacks --weight count perf.data
	assert_eq "$(weight out)" 12300
	assert_eq "$(weight out ';main;writer;[^;]*write')" 12300
	assert_lacks err 'print|bad op|not defined'

	run 0 collapse-stacks --weight ret perf.data
	assert_eq "$(weight out)" 12300
	assert_has err "1 samples weigh nothing.*'ret' is negative"

	run 0 collapse-stacks --field-frame ret perf.data
	assert_eq "$(weight out ';writer;.*;123 ') $(weight out ';writer;.*;-9 ')" "100 1"

	run 1 collapse-stacks --weight size perf.data
	assert_has err "sys_enter_write: no field is called 'size'; the fields are: .*fd, buf, count"
	run 1 collapse-stacks --weight buf perf.data
	assert_has err "'buf' is not a number"
	run 1 collapse-stacks --event cpu-clock --weight count perf.data
	assert_has err 'cpu-clock.*no tracepoint'
}

test_fields_in_a_pipe() {
	record_writes -e syscalls:sys_enter_write -e sched:sched_process_exec -o - >pipe.data
	run 0 collapse-stacks --weight count - <pipe.data
	assert_eq "$(weight out)" 12300
	run 0 collapse-stacks --field-frame filename - <pipe.data
	assert_has out ';\./waits 1$'
}

run_tests
