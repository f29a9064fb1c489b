#!/bin/bash
# Names for the kernel and its modules, and which sources are trusted for them.
# shellcheck source=tests/cli/symbols_lib.sh
. "$(dirname "$0")/symbols_lib.sh"

unlisted='? no symbol of the recorded boot covers the address'
other='? the recording is not known to be of the running kernel'
kernel=(--kernel --build-id 0123 --release 1.0 --host elsewhere)
text=ffffffff81000000
moved=ffffffff85000000

write_list() {
	mkdir -p "$(dirname "$1")"
	cat >"$1" <<-END
		ffffffff81000000 T _text
		ffffffff81000000 T startup
		ffffffff81000100 T __sched_text_start
		ffffffff81000100 t schedule_local
		ffffffff81000100 T schedule
		ffffffff81100000 T __pfx_last
		ffffffff81100010 W last
		ffffffff81100100 T _etext
		ffffffff82000000 D jiffies
		not a symbol
		ffffffffc0001100 t nat_out	[nf_nat]
		ffffffffc0001000 t nat_in	[nf_nat]
		ffffffffc0100000 t bpf_prog_12ab_filter	[bpf]
	END
}

test_symbols_reach_to_the_next() {
	write_list list
	lines ffffffff80ffffff $text ffffffff810fffff ffffffff811000ff ffffffff81100100 ffffffff82000000 \
		ffffffffc0001010 ffffffffc0050000 ffffffffc0100010 ffffffffc0200000 >probe
	expect "$(lines "$unlisted" startup schedule last "$unlisted" "$unlisted" nat_in "$unlisted" \
		bpf_prog_12ab_filter "$unlisted")" "${kernel[@]}" --text $text --kallsyms list -
}

test_the_padding_before_a_function_has_no_name() {
	write_list list
	lines ffffffff81100000 ffffffff8110000f ffffffff81100010 >probe
	expect "$(lines "$unlisted" "$unlisted" last)" "${kernel[@]}" --text $text --kallsyms list -
}

test_list_of_another_boot_is_shifted_but_its_modules_are_not_used() {
	write_list list
	lines ffffffff85000100 ffffffffc0100010 ffffffffc4100010 >probe
	expect "$(lines schedule "$unlisted" "$unlisted")" "${kernel[@]}" --text $moved --kallsyms list -
	echo ffffffffc0001010 >probe
	expect '? its file was not found' "${kernel[@]}" --text $moved --kallsyms list \
		--start ffffffffc0001000 '[nf_nat]'
}

test_module_in_a_list_must_have_the_recorded_name() {
	write_list list
	echo ffffffffc0001110 >probe
	local options=("${kernel[@]}" --text "$text" --kallsyms list --start ffffffffc0001000)
	expect nat_out "${options[@]}" /lib/modules/1.0/nf-nat.ko.xz
	expect nat_out "${options[@]}" '[nf_nat]'
	expect '? its file was not found' "${options[@]}" '[xfs]'
}

test_named_list_that_does_not_fit() {
	write_list list
	echo ffffffff81000200 >probe
	expect_warning 'does not seem.*another start' schedule "${kernel[@]}" --text ffffffff81000040 --kallsyms list -
	seq -f 'ffffffff820%05g d data' 10000 >>list
	expect schedule "${kernel[@]}" --text $text --end ffffffff81100100 --kallsyms list -
	expect_warning 'does not seem.*another size' schedule "${kernel[@]}" --text $text \
		--end ffffffff81200000 --kallsyms list -
	grep -v ' _text' list >bare
	expect_warning 'bare lacks _text' schedule "${kernel[@]}" --text $text --kallsyms bare -
}

test_named_list_that_cannot_be_used() {
	write_list list
	sed 's/^[0-9a-f]* /0000000000000000 /' list >zeros
	mkfifo fifo
	echo $text >probe
	local unread="? the kernel's symbols could not be read"
	expect_warning 'all zero' '? kallsyms hides its addresses (kernel.kptr_restrict)' \
		"${kernel[@]}" --kallsyms zeros -
	expect_warning 'not a regular file' "$unread" "${kernel[@]}" --kallsyms fifo -
	expect_warning 'No such file' "$unread" "${kernel[@]}" --kallsyms absent -
	expect_warning 'not a list of symbols' "$unread" "${kernel[@]}" --kallsyms probe -
}

test_list_beside_the_recording_must_be_of_its_boot() {
	write_list beside/kallsyms
	echo $text >probe
	expect startup "${kernel[@]}" --text $text --folder beside -
	write_list kcore/kcore_dir/kallsyms
	expect startup "${kernel[@]}" --text $text --folder kcore -
	expect_warning 'not from the recorded boot' "$other" "${kernel[@]}" --text $moved --folder beside -
}

test_list_in_the_cache_names_only_the_kernel_itself() {
	write_list 'cache/[kernel.kallsyms]/0123/kallsyms'
	echo ffffffff85000100 >probe
	expect schedule "${kernel[@]}" --text $moved -
	assert_has <(symbolize "${kernel[@]}" - <probe) kptr_restrict
	echo ffffffffc0100010 >probe
	expect "$unlisted" "${kernel[@]}" --text $text -
}

running() {
	awk -v name="$1" '$3 == name && NF == 3 { print $1 }' /proc/kallsyms
}

test_running_kernel_only_if_it_is_the_recorded_one() {
	local start end here=(--kernel --release "$(uname -r)" --host "$(uname -n)")
	start=$(running _text 2>/dev/null || true)
	end=$(running _etext 2>/dev/null || true)
	[ $((0x${start:-0})) != 0 ] || skip "/proc/kallsyms is hidden"
	running schedule >probe
	expect schedule "${here[@]}" --text "$start" -
	expect "$other" --kernel --release "$(uname -r)" --host elsewhere --text "$start" -
	expect "$other" --kernel --release 1.0 --host "$(uname -n)" --text "$start" -
	[ ! -r /sys/kernel/notes ] || expect "$other" "${here[@]}" --build-id 0123 --text "$start" -
	# Without its address, it must also be the same boot.
	expect schedule "${here[@]}" -
	assert_has <(symbolize "${here[@]}" --until 1 - <probe) kptr_restrict
	# A killed recorder tells only its place and size.
	expect schedule --kernel --text "$start" --end "$end" -
	expect "$other" --kernel --text "$start" --end "$(printf %x $((0x$end + 1)))" -
}

test_vmlinux() {
	build_app -Wl,--defsym=_text=0x1000
	local id options
	id=$(build_id app)
	printf '%x\n' $((0x$(cat probe) - $((0x$(address app _text))) + 0x$moved)) >probe.new
	mv probe.new probe
	options=(--kernel --release 1.0 --text "$moved")
	expect 'outer;middle;inner' "${options[@]}" --build-id "$id" --vmlinux app -
	expect_warning 'its build id is .*not the recorded 0123' "$other" "${options[@]}" --build-id 0123 --vmlinux app -
	install -D app root/boot/vmlinux-1.0
	expect outer "${options[@]}" --build-id "$id" --symfs root --no-inline -
	expect "$other" "${options[@]}" --build-id 0123 --symfs root -
	store app debug "$id" .debug
	expect outer "${options[@]}" --build-id "$id" --debug-dir debug --no-inline -
}

test_module_file_however_it_is_compressed() {
	need gcc ld readelf gzip
	cat >module.s <<-'END'
		.text
		first: .skip 0x24
		.section .init.text, "ax"
		init: .skip 0x100
		.section .text.unlikely, "ax"
		.balign 0x10
		cold: .skip 0x10
	END
	gcc -c module.s
	ld -r --build-id module.o -o module.ko
	local options=("${kernel[@]}" --start ffffffffc0001000) packed=module.ko.gz file
	gzip -k module.ko
	if command -v zstd >/dev/null; then
		zstd -q module.ko
		packed+=' module.ko.zst'
	fi
	lines ffffffffc0001020 ffffffffc0001028 ffffffffc0001030 >probe
	for file in module.ko $packed; do
		expect "$(lines first '? no symbol covers the address' cold)" "${options[@]}" \
			--module-id "$(build_id module.ko)" "$file"
	done
	echo ffffffffc0001020 >probe
	expect_warning 'not the file that was recorded' '? its build id differs' "${options[@]}" --module-id 0123 module.ko
}

run_tests
