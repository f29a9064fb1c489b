#!/usr/bin/env bash
# DWARF unwinding of programs whose stacks are known, across toolchains and architectures.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

programs=$top/tests/programs
helpers=$build/tests/helpers
# Without the C library's debug file, the frames between these have no names.
root='_start;([^;]+;){1,3}main'

need_x86_64() {
	[ "$(uname -m)" = x86_64 ] || skip "this is not x86-64"
}

# Skips the test unless the compiler, with the given options, can link a program.
need_toolchain() {
	echo 'int main(void) { return 0; }' >probe.c
	"$@" probe.c -o probe 2>/dev/null || skip "'$*' cannot link a program"
}

# Records each argument as a command, all in one run of perf, and collapses that into "out".
collapse_runs() {
	need_perf cpu-clock -m 16M
	record -F 2000 -m 16M --call-graph dwarf -o perf.data -- sh -ec "$(printf './%s;' "$@")"
	run 0 collapse-stacks --weight samples --stats perf.data
}

# assert_stack COMM LEAF CALLERS: COMM has samples in LEAF, and all of them have these CALLERS.
assert_stack() {
	grep -aE "^$1;(.*;)?$2 " out >leaves || fail "$1 has no sample in $2: $(head -c 2000 out)"
	! grep -avE "^$1;$3;$2 " leaves >wrong || fail "not under $3: $(head -c 2000 wrong)"
}

# assert_calls COMM FUNCTION CALLER: COMM has samples in or under FUNCTION, and all come from CALLER.
assert_calls() {
	assert_stack "$1" "[^;]*$2.*" "$root;$3(;.*)?"
}

# Links an object as PIE, non-PIE and static, and checks the stack of each.
check_linker() {
	need_toolchain "$1" "-fuse-ld=$2" -static
	local object=$scratch/$1.o kind
	[ -e "$object" ] || "$1" -O2 -g -fPIE -fomit-frame-pointer -c "$programs/known_stack.c" -o "$object"
	for kind in pie no-pie static; do
		"$1" "-fuse-ld=$2" "-$kind" -pthread "$object" -o "$kind"
	done
	collapse_runs pie no-pie static
	for kind in pie no-pie static; do
		assert_stack "$kind" spin "$root;outer;middle"
	done
}

test_gcc_and_bfd() { check_linker gcc bfd; }
test_gcc_and_lld() { check_linker gcc lld; }
test_gcc_and_mold() { check_linker gcc mold; }
test_clang_and_bfd() { check_linker clang bfd; }
test_clang_and_lld() { check_linker clang lld; }
test_clang_and_mold() { check_linker clang mold; }

# build_known NAME OPTION...: with gcc, unless the caller sets known_cc.
build_known() {
	"${known_cc:-gcc}" -O2 -pthread "${@:2}" "$programs/known_stack.c" -o "$1"
}

check_debug_formats() {
	local known_cc=$1 name
	need "$1" objcopy
	build_known split -g -gsplit-dwarf
	build_known dwarf4-gz -gdwarf-4 -gz
	# Its only call-frame information is the .debug_frame of its separate debug file.
	build_known debuglink -g -fno-asynchronous-unwind-tables -fno-unwind-tables
	objcopy --only-keep-debug debuglink debuglink.debug
	objcopy --strip-all --add-gnu-debuglink=debuglink.debug debuglink
	collapse_runs split dwarf4-gz debuglink
	for name in split dwarf4-gz debuglink; do
		assert_stack "$name" spin "$root;outer;middle"
	done
}

test_debug_formats_of_gcc() { check_debug_formats gcc; }
test_debug_formats_of_clang() { check_debug_formats clang; }

test_rust_in_both_manglings() {
	need rustc
	# Newer versions default to v0, and keep the older scheme behind an unstable option.
	RUSTC_BOOTSTRAP=1 rustc -O -g -Zunstable-options -Csymbol-mangling-version=legacy \
		"$programs/known_stack.rs" -o legacy
	rustc -O -g -Csymbol-mangling-version=v0 "$programs/known_stack.rs" -o v0
	assert_has legacy _ZN11known_stack5outer
	assert_has v0 _11known_stack5outer
	collapse_runs legacy v0
	local name crate=known_stack::
	for name in legacy v0; do
		assert_stack "$name" "${crate}spin(;.*)?" "$root;.*;${crate}main;${crate}outer;${crate}middle"
	done
}

test_go() {
	need go
	GOCACHE=$PWD/cache GOPATH=$PWD/path GO111MODULE=off go build -o known "$programs/known_stack.go"
	collapse_runs known
	assert_stack known main.spin 'runtime.goexit[^;]*;runtime.main;main.main;main.outer;main.middle'
}

test_signal_frames_and_threads() {
	need gcc
	build_known signal -g
	cp signal altstack
	cp signal thread
	collapse_runs "signal signal" "altstack altstack" "thread thread"
	assert_stack signal spin "$root;interrupted;[^;]+;handler;outer;middle"
	assert_stack thread spin '([^;]*clone[^;]*|\[libc[^;]*);[^;]+;worker;outer;middle'
	assert_stack altstack spin '\[truncated\];interrupted;[^;]+;handler;outer;middle'
	assert_has err 'on another stack'
}

test_a_page_that_was_never_touched_ends_the_copy() {
	need_x86_64
	need gcc
	build_known hole -g -fno-stack-clash-protection
	collapse_runs "hole hole"
	assert_stack hole spin '\[truncated\];reserve;outer;middle'
	assert_has err 'a page of the stack that is not in memory'
}

test_a_coroutine_is_its_own_root() {
	need_x86_64
	need gcc
	build_known context -g
	collapse_runs "context context"
	assert_stack context spin '(__start_context|\[libc[^;]*);outer;middle'
}

test_vdso_and_kernel() {
	need gcc
	build_known vdso -g
	cp vdso syscall
	collapse_runs "vdso vdso" "syscall syscall"
	assert_has out "^vdso;$root;ask_time;[^;]*clock_gettime[^;]*;(__(vdso|kernel)_clock_gettime|\[vdso\])"
	assert_calls vdso clock_gettime ask_time
	assert_calls syscall getppid ask_kernel
}

test_i386() {
	need_x86_64
	need_toolchain gcc -m32
	./probe || skip "this kernel does not run i386 programs"
	build_known known -g -m32
	cp known syscall
	collapse_runs known "syscall syscall"
	assert_stack known spin "$root;outer;middle"
	assert_calls syscall getppid ask_kernel
}

test_code_without_call_frame_information() {
	need_x86_64
	need gcc
	build_known framed -O0 -fno-asynchronous-unwind-tables
	build_known frameless -fno-asynchronous-unwind-tables -fomit-frame-pointer
	collapse_runs framed frameless
	assert_stack framed spin "$root;outer"
	assert_stack frameless spin '\[truncated\];outer'
	assert_has err 'frameless: .*neither.*-fasynchronous-unwind-tables'
}

test_a_wild_register_number_is_paid_for_once() {
	need_x86_64
	need gcc
	gcc -O2 -S "$programs/known_stack.c" -o - | sed '/^spin:/,/cfi_startproc/s/.*cfi_startproc/&\n.cfi_offset 100000, -16/' >wild.s
	gcc -pthread wild.s -o wild
	collapse_runs wild
	assert_eq "$(grep -c 'call-frame information is damaged.*/wild' err)" 1
	assert_has out '^wild;.*spin '
}

test_missing_binary() {
	need gcc
	build_known gone -g
	collapse_runs gone
	assert_stack gone spin "$root;outer;middle"
	mv out named
	rm gone
	run 0 collapse-stacks --weight samples --stats perf.data
	# Its start-up code keeps frame pointers, and so may have callers. spin does not.
	assert_between "$(weight out '^gone;\[truncated\];\[gone\] ')" "$(weight named ';spin ')" "$(weight named ^gone)"
	grep -A2 '^samples truncated' err >causes
	assert_has causes '/gone: '
}

test_deep_stacks_are_marked_or_stitched() {
	need gcc
	build_known deep -g
	collapse_runs "deep deep"
	assert_stack deep spin "($root|\[truncated\](;[^;]*libc[^;]*)*(;main)?)(;descend)+"
	assert_between "$(share out '\[truncated\].*;spin ' ';spin ')" 50 99
	assert_has err 'deeper than the 8192 bytes.*--call-graph dwarf,32768, or add --stitch'
	local whole
	whole=$(weight out)

	run 0 collapse-stacks --weight samples --stitch perf.data
	assert_has err 'stitching completed [0-9]+ of'
	assert_eq "$(weight out)" "$whole"
	assert_between "$(share out "^deep;$root(;descend){1,81};spin " ';spin ')" 90 100
	assert_has out "^deep;$root(;descend){70,81};spin "
	assert_lacks out '(;descend){82}'
}

test_unwind_option() {
	need gcc
	build_known known -O0 -g -fno-omit-frame-pointer
	collapse_runs known
	mv out auto
	run 0 collapse-stacks --weight samples --unwind dwarf perf.data
	cmp auto out
	run 0 collapse-stacks --unwind fp perf.data
	assert_between "$(share out ';main;outer;middle;spin ' ';spin ')" 90 100
	assert_lacks out '_start;.*;spin '

	record -g -o chains.data -- ./known
	run 1 collapse-stacks --unwind dwarf chains.data
	assert_has err 'no stack copies.*--call-graph dwarf'
}

test_agrees_with_libdwfl() {
	need_x86_64
	need gcc
	need_perf cpu-clock -m 16M
	build_known known -g
	for mode in signal vdso deep; do
		record -F 2000 -m 16M --call-graph dwarf -o perf.data -- ./known $mode
		run 0 "$helpers/unwind_oracle" perf.data -v
		# Start-up code without call-frame information, where both guess, gets a rare sample.
		assert_between "$(share out '^same ' '^(same|ours|theirs|different)')" 95 100
		assert_between "$(weight out '^agreed-frames')" 100 1e9
	done
}

# Collapses what the snapshots program left, and checks that each instruction has its true stack.
check_snapshots() {
	"$helpers/snapshots_to_perf" "$1" >perf.data
	run 0 collapse-stacks perf.data
	! grep -avE "^snapshots;$root(;flip_trap_flag|;outer(;middle(;inner(;.*)?)?|;__x86[^;]*)?|;[^;]*(setitimer|plt)[^;]*)? " \
		out >wrong || fail "wrong stacks: $(head -c 2000 wrong)"
	assert_has out ';outer;middle;inner;[^;]*strtol'
}

# Steps through prologues, epilogues, the PLT and the dynamic linker's lazy binding.
check_every_instruction() {
	need_x86_64
	need_toolchain gcc "${@:2}"
	./probe || skip "this kernel does not run $1 programs"
	gcc -O2 -g -Wl,-z,lazy "${@:2}" "$programs/snapshots.c" -o snapshots.bin
	./snapshots.bin
	check_snapshots "$1"
	assert_between "$(weight out)" 300 4000
}

test_every_instruction_with_bfd() { check_every_instruction x86_64 -fuse-ld=bfd; }
test_every_instruction_with_lld() { check_every_instruction x86_64 -fuse-ld=lld; }
test_every_instruction_with_mold() { check_every_instruction x86_64 -fuse-ld=mold; }
test_every_instruction_on_i386() { check_every_instruction i386 -m32; }
test_every_instruction_on_i386_with_lld() { check_every_instruction i386 -m32 -fuse-ld=lld; }

test_aarch64_with_signed_return_addresses() {
	need aarch64-linux-gnu-gcc qemu-aarch64
	need_toolchain aarch64-linux-gnu-gcc
	local libc
	libc=$(aarch64-linux-gnu-gcc -print-file-name=libc.so.6)
	aarch64-linux-gnu-gcc -O2 -g -mbranch-protection=standard "$programs/snapshots.c" -o snapshots.bin
	qemu-aarch64 -cpu max -L "$(dirname "$libc")/.." ./snapshots.bin
	check_snapshots aarch64
}

run_tests
