#!/bin/bash
# Inlined frames and source positions, wherever and however the debug information is kept.
# shellcheck source=tests/cli/symbols_lib.sh
. "$(dirname "$0")/symbols_lib.sh"

whole='outer;middle;inner'
stripped='? it is stripped'

# The frames at the probe with their positions, as the comments in the source mark them.
positions() {
	local name
	for name in outer middle inner; do
		echo "$name:sym_inline.c:$(grep -n "at $name \*/" "$programs/sym_inline.c" | cut -d: -f1)"
	done | paste -sd';'
}

split_app_with_link() {
	split_app
	objcopy --add-gnu-debuglink=app.debug app
}

check_forms() {
	local form
	for form; do
		# shellcheck disable=SC2086 # A form is several options.
		build_app $form
		expect $whole app
		expect "$(positions)" --srcline app
	done
}

test_forms_of_gcc() {
	check_forms -gdwarf-5 '-gdwarf-4 -gz=zlib' -gz=zlib-gnu '-flto -O2' -g1
	check_forms -gsplit-dwarf '-gsplit-dwarf -gdwarf-4'
}

test_forms_of_clang() {
	compiler=clang
	check_forms -gdwarf-5 -gdwarf-4 -gline-tables-only
	clang -O1 -g -gsplit-dwarf -c "$programs/sym_inline.c"
	clang sym_inline.o -o app
	address app marker >probe
	expect "$(positions)" --srcline app
}

test_no_inline() {
	build_app
	expect outer --no-inline app
	expect "$(positions | cut -d';' -f1)" --no-inline --srcline app
}

test_dwarf_names_a_function_that_lost_its_symbol() {
	build_app
	objcopy --strip-symbol=outer --strip-symbol=marker app
	expect $whole app
}

# probe_names FILE [OPTION]...: the innermost name at each of its probes.
probe_names() {
	nm "$1" | awk '$3 ~ /^probe_/ { print $1 }' | symbolize "${@:2}" "$1" | sed 's/.*;//'
}

# An inlined function has the name that its symbol has in a build without inlining.
check_cxx_names() {
	need "$1" nm
	"$1" -std=c++17 -O1 -g "$programs/sym_names.cc" -o inlined
	"$1" -std=c++17 -w -DINLINE='__attribute__((noinline))' "$programs/sym_names.cc" -o called
	assert_eq "$(probe_names inlined --signatures)" "$(probe_names called --signatures)"
	assert_eq "$(probe_names inlined)" "$(probe_names called)"
	assert_eq "$(probe_names inlined --no-inline | uniq)" main
	probe_names inlined >out
	assert_has out '^\(anonymous namespace\)::local::method$'
	assert_has out '^outer::nested::box<\(color\)0>::operator->$'
	assert_has out '^outer::nested::file_local<unsigned long>$'
	assert_has out '^with_lambdas\(point const&, unsigned long\)::\{lambda\(int\)#1\}::operator\(\)$'
}

test_cxx_names_of_gcc() {
	check_cxx_names g++
}

test_cxx_names_of_clang() {
	check_cxx_names clang++
}

# DWARF leaves default template arguments out of the name, and the symbol has them.
test_inlined_and_called_copies_share_a_name() {
	need g++ nm
	cat >app.cc <<-'END'
		template <class T, class U = int> struct pair {};
		template <class T> static inline __attribute__((always_inline)) void work()
		{ __asm__ volatile("probe_%=: nop" :); }
		void (*volatile taken)();
		int main() { auto l = [](pair<char>) {}; taken = work<decltype(l)>; work<decltype(l)>(); }
	END
	g++ -O1 -g app.cc -o app
	assert_eq "$(probe_names app | uniq -c | xargs)" '2 work<main::{lambda(pair<char, int>)#1}>'
}

# Compares the frames and lines at every instruction of the functions that match with LLVM's.
check_against_llvm() {
	llvm-objdump -d --no-show-raw-insn app |
		awk -v want="$1" '/>:$/ { on = $2 ~ want } on && $1 ~ /:$/ { print "0x" $1 }' | tr -d : >probe
	llvm-symbolizer --obj=app --basenames --no-demangle --output-style=GNU --addresses <probe |
		sed 's/ (discriminator.*//' | c++filt -p -i |
		awk '/^0x/ { if (NR > 1) print chain; chain = ""; next }
			{ getline place; chain = $0 ":" place (chain ? ";" : "") chain } END { print chain }' |
		paste -d'\t' - <(symbolize --srcline app <probe) | grep -v '^??\|	? ' >both
	assert_has both ';.*;.*	'
	assert_eq "$(awk -F'\t' '$1 != $2' both | head -3)" ""
}

test_rust_agrees_with_llvm_in_both_manglings() {
	need rustc llvm-objdump llvm-symbolizer c++filt
	rustc -g -O "$programs/sym_inline.rs" -o app
	check_against_llvm sym_inline
	assert_has both '	sym_inline::outer:.*;sym_inline::engine::Wheel::turn:'
	rustc -g -O -C symbol-mangling-version=v0 "$programs/sym_inline.rs" -o app
	check_against_llvm sym_inline
	assert_has both '	sym_inline::outer:.*;<sym_inline::engine::Wheel>::turn::<'
}

test_debuglink_in_each_place() {
	build_app -Wl,--build-id=none
	split_app_with_link
	expect $whole app
	install -D app.debug .debug/app.debug
	rm app.debug
	expect $whole app
	install -D .debug/app.debug "debug$PWD/app.debug"
	rm -r .debug
	expect "$stripped" app
	expect $whole --debug-dir debug "$PWD/app"
}

test_debuglink_to_another_build_is_refused() {
	build_app -Wl,--build-id=none
	split_app_with_link
	echo >>app.debug
	expect_warning 'app.debug is from another build .*checksum' "$stripped" app
	build_app
	split_app_with_link
	gcc -g -Wl,--build-id "$programs/sym_plt.c" -o app.debug
	expect_warning 'app.debug is from another build .*build id' "$stripped" app
	rm app.debug
	mkfifo app.debug
	expect_warning 'app.debug is not a regular file' "$stripped" app
}

test_debug_file_by_build_id() {
	build_app
	local id
	id=$(build_id app)
	split_app
	mv app.debug kept
	expect "$stripped" app
	store kept debug "$id" .debug
	expect $whole --debug-dir debug app
	store kept root/usr/lib/debug "$id" .debug
	install -D app root/bin/app
	expect $whole --symfs root /bin/app
	store kept cache "$id" /debug
	expect $whole app
}

test_minidebuginfo() {
	need_feature LZMA
	need xz
	build_app -Wl,--export-dynamic-symbol=main
	address app main >>probe
	objcopy --only-keep-debug app mini
	objcopy --strip-all --keep-symbol=outer mini
	xz mini
	objcopy --strip-all --add-section .gnu_debugdata=mini.xz app with
	expect "$(lines outer main)" with
	head -c 100 mini.xz >cut.xz
	objcopy --strip-all --add-section .gnu_debugdata=cut.xz app with
	expect_warning 'MiniDebugInfo of with is damaged' "$(lines "$stripped" main)" with
}

test_dwz() {
	need dwz
	build_app
	cp app twin
	dwz -m common.debug -M common.debug app twin
	expect "$(positions)" --srcline app
	install -D common.debug debug/common.debug
	rm common.debug
	mkfifo common.debug
	expect $whole --debug-dir debug app
	expect_warning 'dwz.*not found; using the symbol table' outer app
}

test_split_dwarf_that_cannot_be_read() {
	build_app -gsplit-dwarf -gdwarf-4
	address app main >>probe
	local dwo
	dwo=$(echo ./*.dwo)
	mv "$dwo" kept
	expect_warning '\.dwo is missing' "$(lines outer main)" app
	expect "$(lines outer main)" --no-inline app
	mkfifo "$dwo"
	expect_warning '\.dwo is not a regular file' "$(lines outer main)" app
}

# What only a newer libdw can read gives either all the frames, or the symbol and a warning.
expect_all_or_warning() {
	[ "$(symbolize "${@:2}" app <probe)" = $whole ] || expect_warning "$1" outer "${@:2}" app
}

test_dwarf_package() {
	need llvm-dwp
	build_app -gsplit-dwarf -gdwarf-4
	llvm-dwp ./*.dwo -o app.dwp
	rm ./*.dwo
	expect_all_or_warning 'cannot read \.dwp files; using the symbol table'
	split_app_with_link
	expect_all_or_warning 'is in .*/app\.dwp, and this libdw cannot'
	mkdir symbols
	mv app.debug app.dwp symbols
	expect_all_or_warning 'is in .*/symbols/app\.dwp, and this libdw cannot' --debug-dir symbols
}

# The addresses of the loop in the one copy of the twins in app, as a set of names.
twin_frames() {
	local offset
	for offset in $(seq 0 40); do address app "$1" "$offset"; done | symbolize app | grep ';' | sort -u
}

test_folded_twins_are_not_mixed() {
	need clang ld.lld ld.gold nm
	local language linker first second
	for language in c c++; do
		for linker in lld gold; do
			# Either twin may be the one that is kept, and the one with the better name.
			for first in pear pear_tree; do
				second=$([ $first = pear ] && echo pear_tree || echo pear)
				clang -x $language -O1 -g -ffunction-sections -fuse-ld=$linker -Wl,--icf=all \
					-DFIRST=$first -DSECOND="$second" "$programs/sym_twins.c" -o app
				assert_eq "$(nm app | awk '/ T .*pear/ { print $1 }' | uniq | wc -l)" 1
				twin_frames "$(nm app | awk '/ T .*pear_tree/ { print $3 }')" >frames
				assert_has frames '^(pear;in_pear|pear_tree;in_pear_tree)$'
				assert_eq "$(wc -l <frames)" 1
			done
		done
	done
}

test_zstd_sections() {
	build_app
	objcopy --compress-debug-sections=zstd app 2>/dev/null || skip "objcopy lacks zstd"
	expect_all_or_warning 'compressed with zstd.*using the symbol table'
	expect outer --no-inline app
}

test_damaged_dwarf() {
	build_app
	objcopy --update-section .debug_info="$programs/sym_inline.c" app
	expect_warning 'DWARF in app is damaged' outer app
}

test_debuginfod_only_on_request() {
	need_feature DEBUGINFOD
	need node
	build_app
	local id port
	id=$(build_id app)
	split_app
	install -D app.debug "served/buildid/$id/debuginfo"
	install -D app "served/buildid/$id/executable"
	rm app.debug
	expect_warning 'DEBUGINFOD_URLS names no server' "$stripped" --debuginfod app
	mkfifo ready
	node "$top/tests/helpers/serve_files.js" served requests >ready &
	server=$!
	trap 'kill $server' EXIT
	read -r port <ready
	export DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_CACHE_PATH=$PWD/downloads no_proxy='*'
	expect "$stripped" app
	[ ! -e requests ] || fail "the server was asked without --debuginfod"
	expect $whole --debuginfod app
	expect $whole --debuginfod --build-id "$id" /absent/app
	expect '? its file was not found' --debuginfod --build-id 0123456789abcdef /absent/app
}

test_recording_with_frame_pointers() {
	need_perf
	build_app -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer
	split_app_with_link
	record -g -o perf.data -- ./app
	run 0 collapse-stacks perf.data
	assert_between "$(share out ";${whole}[; ]")" 50 100
	run 0 collapse-stacks --all perf.data
	assert_has out ';outer;middle_\[i\];inner_\[i\] '
	run 0 collapse-stacks --srcline perf.data
	assert_has out ";$(positions | cut -d';' -f1,2);inner:sym_inline.c:[0-9]+ "
}

run_tests
