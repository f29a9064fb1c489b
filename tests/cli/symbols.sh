#!/bin/bash
# Symbol tables, and finding the file that a recording ran.
# shellcheck source=tests/cli/symbols_lib.sh
. "$(dirname "$0")/symbols_lib.sh"

whole='outer;middle;inner'

# offsets FILE SYMBOL OFFSET...
offsets() {
	local offset
	for offset in "${@:3}"; do
		address "$1" "$2" "$offset"
	done
}

# check_shapes COMPILER [OPTION]...
check_shapes() {
	local none='? no symbol covers the address'
	"$@" -nostdlib -static "$programs/sym_shapes.s" -o shapes 2>/dev/null || skip "$* cannot link"
	offsets shapes base 0 0x10 0x3f 0x54 0x64 0x74 0x9f 0xa4 0x20000 0x200a0 >probe
	expect "$(lines base "$none" alloc ___whole nested ___whole unsized exported "$none" "$none")" shapes
}

test_aliases_labels_and_missing_sizes() {
	need gcc nm
	check_shapes gcc
}

test_32_bit_file() {
	need clang ld.lld nm
	check_shapes clang --target=i386-linux -fuse-ld=lld
}

test_big_endian_file() {
	need clang ld.lld nm
	check_shapes clang --target=aarch64_be-linux -fuse-ld=lld
}

test_thumb_bit_and_mapping_symbols() {
	need clang ld.lld llvm-objdump
	echo 'int first(int x) { return x + 123456789; } void _start(void) { first(1); }' >arm.c
	clang --target=armv6-linux-gnueabi -mthumb -nostdlib -static -fuse-ld=lld arm.c -o arm
	llvm-objdump -d --disassemble-symbols=first arm | sed -n 's/^ *\([0-9a-f]*\):.*/\1/p' >probe
	assert_eq "$(symbolize arm <probe | sort -u)" first
}

test_exported_symbol_without_size_has_a_short_reach() {
	need gcc nm strip
	gcc -nostdlib -shared "$programs/sym_shapes.s" -o shapes.so 2>/dev/null
	offsets shapes.so base 0x20 0x54 0xa4 0x1000 >probe
	strip shapes.so
	expect "$(lines alloc '? it is stripped' exported '? it is stripped')" shapes.so
}

test_symbol_without_size_stops_at_a_stripped_function() {
	need gcc nm objcopy
	printf '%s\n' '__asm__(".text; .globl bare; bare: nop");' 'int gone(void) { return 1; }' \
		'int main(void) { return gone(); }' >app.c
	gcc -fno-toplevel-reorder -fasynchronous-unwind-tables app.c -o app
	{ address app bare && address app gone; } >probe
	objcopy --strip-symbol=gone app
	expect "$(lines bare '? no symbol covers the address')" app
}

test_versions_are_dropped_and_old_ones_lose() {
	need gcc nm strip
	printf '%s\n' 'void impl(void) {}' '__asm__(".symver impl, old@V1; .symver impl, current@@V2");' >lib.c
	echo 'V1 { global: old; local: *; }; V2 { global: current; };' >versions
	gcc -shared -fPIC -Wl,--version-script=versions lib.c -o lib.so
	address lib.so impl >probe
	expect current lib.so
	strip lib.so
	expect current lib.so
}

test_file_without_section_headers() {
	need gcc nm llvm-objcopy
	local style
	for style in gnu sysv; do
		build_app -rdynamic -Wl,--hash-style=$style
		address app main >>probe
		llvm-objcopy --strip-sections app
		expect "$(lines outer main)" app
	done
}

# check_stubs COMPILER [OPTION]...: the calls in main go where its source says.
check_stubs() {
	"$@" -O1 -w "$programs/sym_plt.c" -o app
	llvm-objdump -d --no-show-raw-insn --disassemble-symbols=main app |
		awk '$2 ~ /^(call[lq]?|bl)$/ { print $3 }' >probe
	local got want='puts@plt srand@plt chosen@plt rand@plt'
	[[ $* != *-static* ]] || want='puts srand chosen@plt rand'
	got=$(symbolize app <probe | grep -v get_pc_thunk | xargs)
	[ "$got" = "$want" ] || fail "$*: $got"
}

# check_linkers COMPILER [OPTION]...
check_linkers() {
	need "$1" llvm-objdump ld.gold ld.lld ld.mold
	"$@" -w -static "$programs/sym_plt.c" -o app || skip "$* cannot link"
	local linker
	mkdir linkers
	# A cross compiler does not look for these on the PATH.
	for linker in lld mold; do
		ln -s "$(command -v ld.$linker)" linkers/ld.$linker
	done
	for linker in bfd gold lld mold; do
		check_stubs "$@" -Blinkers -fuse-ld=$linker
	done
	check_stubs "$@" -no-pie -fno-pie
	check_stubs "$@" -static
	check_stubs "$@" -Wl,-z,ibtplt
	check_stubs "$@" -no-pie -Wl,-z,force-bti,-z,pac-plt
}

test_plt_of_x86_64() {
	check_linkers x86_64-linux-gnu-gcc
}

test_plt_of_i386() {
	check_linkers x86_64-linux-gnu-gcc -m32
}

test_plt_of_aarch64() {
	check_linkers aarch64-linux-gnu-gcc
}

test_lazy_half_of_a_split_plt() {
	need x86_64-linux-gnu-gcc readelf
	echo 'int rand(void); int main(void) { return rand(); }' >app.c
	x86_64-linux-gnu-gcc -Wl,-z,ibtplt,-z,lazy app.c -o app
	printf '%x\n' $((0x$(readelf -SW app | sed -n 's/.* \.plt  *PROGBITS *\([0-9a-f]*\).*/\1/p') + 20)) >probe
	expect rand@plt app
}

# Turns the address in the file probe into an offset in app, by its section's header.
make_probe_an_offset() {
	local start offset
	read -r start offset < <(readelf -SW app | sed -n 's/.* \.text  *PROGBITS *//p' | cut -d' ' -f1,2)
	printf '%x\n' $((0x$(cat probe) - 0x$start + 0x$offset)) >probe.new
	mv probe.new probe
}

test_offsets_in_each_layout_even_with_only_the_debug_file() {
	local linker kind id
	for linker in bfd gold lld mold; do
		need ld.$linker
		for kind in -pie -no-pie; do
			build_app -fuse-ld=$linker $kind
			make_probe_an_offset
			expect $whole --offsets app
			id=$(build_id app)
			split_app
			store app.debug debug "$id" .debug
			expect $whole --offsets --build-id "$id" --debug-dir debug /absent/app
		done
	done
}

test_build_id_must_agree() {
	build_app
	expect $whole --build-id "$(build_id app)" --until 1 app
	expect_warning 'app is not the file that was recorded .*build id.* not 0123' \
		'? its build id differs' --build-id 0123 app
	build_app -Wl,--build-id=none
	expect_warning 'build id is missing' '? its build id differs' --build-id 0123 app
}

test_short_and_long_build_ids() {
	local short=0123456789abcdef long=0123456789abcdef0123456789abcdef0123456789abcdef
	build_app -Wl,--build-id=0x$short
	store app cache $short /elf
	expect $whole --build-id ${short}000000000000000000000000 /absent/app
	build_app -Wl,--build-id=0x$long
	split_app
	store app.debug debug $long .debug
	expect $whole --build-id ${long:0:40} --debug-dir debug app
}

test_without_a_build_id_the_time_decides() {
	build_app
	touch -d @2000 app
	expect $whole --until 2000 app
	expect_warning 'modified after.*--symfs are exempt' '? it was modified after the recording' \
		--until 1999 app
	expect $whole --until 1999 --symfs / "$PWD/app"
}

test_symfs_hides_this_machine_unless_an_id_vouches() {
	build_app
	mkdir root
	expect '? its file was not found' --symfs root "$PWD/app"
	expect $whole --symfs root --build-id "$(build_id app)" "$PWD/app"
	install -D app root/opt/app
	expect $whole --symfs root /opt/app
}

test_right_copy_is_found_when_the_path_has_another_build() {
	build_app
	local id
	id=$(build_id app)
	store app cache "$id" /elf
	install -D app beside/app
	install -D app "home/.debug/.build-id/${id:0:2}/${id:2}/elf"
	gcc "$programs/sym_plt.c" -o app
	expect $whole --build-id "$id" app
	rm -r cache
	expect $whole --build-id "$id" --folder beside app
	HOME=home PERF_BUILDID_DIR='' expect $whole --build-id "$id" app
}

test_file_in_a_running_container() {
	need unshare
	unshare -rm true 2>/dev/null || skip "namespaces are not allowed"
	build_app
	echo 'int pause(void); int main(void) { puts("up"); fflush(0); pause(); }' >wait.c
	gcc -w -include stdio.h -Wl,--build-id wait.c -o waiter
	address waiter main >probe
	mkdir inside outside
	mv waiter inside/app
	mv app outside/app
	mkfifo ready
	unshare -rm sh -c 'mount --bind inside outside && exec outside/app' >ready &
	container=$!
	trap 'kill $container' EXIT
	read -r _ <ready
	expect main --pid $container "$PWD/outside/app"
	expect main --pid $container --build-id "$(build_id inside/app)" "$PWD/outside/app"
}

test_paths_that_are_not_binaries() {
	build_app
	mkfifo fifo
	head -c 3000 app >short
	expect_warning 'fifo is not a regular file' '? its path is not a regular file' fifo
	expect_warning 'not a regular file' '? its path is not a regular file' /dev/null
	expect_warning 'not an ELF file' '? its file is not an ELF file' --build-id "$(build_id app)" probe
	# Without a build id it may be a runtime's own file, which is no fault.
	expect '? its file is not an ELF file' probe
	expect_warning 'short is damaged' '? its file is damaged' short
	expect '? its file was not found' absent
}

test_a_memfd_is_found_by_its_build_id_under_any_name() {
	build_app
	address app main >probe
	local options=(--build-id "$(build_id app)" /memfd:payload)
	expect '? it ran from memory, and no file has its build id' "${options[@]}"
	expect main --folder . "${options[@]}"
	expect main --debug-dir . "${options[@]}"
}

test_vdso_needs_a_voucher_and_the_right_class() {
	need getconf
	[ "$(getconf LONG_BIT)" = 64 ] || skip "this is no 64-bit machine"
	grep -q vdso /proc/self/maps || skip "there is no vdso"
	local lost='? no copy of the recorded vdso was found'
	seq 0 16 8192 | xargs printf '%x\n' >probe
	symbolize --offsets --release "$(uname -r)" '[vdso]' <probe >out
	assert_has out '^__(vdso|kernel)_clock_gettime'
	echo 0 >probe
	expect "$lost" '[vdso]'
	expect "$lost" --release 2.6.0 '[vdso]'
	expect "$lost" --release "$(uname -r)" --32-bit '[vdso]'
	expect "$lost" --release "$(uname -r)" --build-id 0123 '[vdso]'
}

test_vdso_beside_the_recording_or_in_the_cache() {
	build_app
	install -D app beside/vdso.so
	expect $whole --folder beside '[vdso]'
	store app cache "$(build_id app)" /vdso
	expect $whole --build-id "$(build_id app)" '[vdso]'
}

test_vdso_function_that_only_jumps_to_its_body() {
	need x86_64-linux-gnu-gcc x86_64-linux-gnu-strip
	cat >vdso.s <<-'END'
		body: .cfi_startproc; nop; ret; .cfi_endproc
		other: .cfi_startproc; ret; .cfi_endproc
		.globl __vdso_time; .type __vdso_time, @function; .size __vdso_time, 5
		.weak time; .type time, @function; .size time, 5
		time: __vdso_time: {disp32} jmp body
	END
	x86_64-linux-gnu-gcc -shared -nostdlib vdso.s -o vdso.so
	{ address vdso.so time && address vdso.so body 1 && address vdso.so other; } >probe
	x86_64-linux-gnu-strip vdso.so
	expect "$(lines __vdso_time __vdso_time '? it is stripped')" --folder . '[vdso]'
}

test_recording_of_a_program_that_moved() {
	need_perf
	build_app -fno-omit-frame-pointer
	record -g -o perf.data -- ./app
	install -D app "root$PWD/app"
	rm app
	run 0 collapse-stacks perf.data
	assert_between "$(share out '\[app\]')" 50 100
	assert_has err 'app: its file was not found; .*--symfs'
	run 0 collapse-stacks --symfs root --no-inline perf.data
	assert_between "$(share out ';outer[; ]')" 50 100
	assert_lacks out inner
	run 0 collapse-stacks --symfs root --print-maps perf.data
	assert_has out "symtab of root$PWD/app"
}

run_tests
