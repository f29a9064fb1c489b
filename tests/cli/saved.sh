#!/usr/bin/env bash
# Saved profiles: of every kind of input, merged, away from their binaries, and in recording folders.
# shellcheck source=tests/cli/record_lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/record_lib.sh"

example=$top/tests/data/perf-map/example.data

save() {
	run 0 collapse-stacks --format profile -o "$@"
}

# assert_same INPUT SAVED OPTIONS...: each of the OPTIONS is a list of words.
assert_same() {
	local input=$1 saved=$2 options words
	shift 2
	for options; do
		read -ra words <<<"$options"
		run 0 collapse-stacks "${words[@]}" "$input"
		mv out expected
		run 0 collapse-stacks "${words[@]}" "$saved"
		cmp expected out || fail "$input differs under '$options': $(diff expected out | head -4)"
	done
}

write_script() {
	cat <<-END
		# hostname : $1
		app 7/8 [001] 5.000000: 10 ${2:-cpu-clock}:
		    1130 ns::inner(int) (inlined)
		  a.h:3
		    1130 outer(long) (/bin/app)
		  a.cc:9
		    7f0012345678 [unknown] (/lib/libc.so.6)

		app 7/9 [000] 6.500000: 1 sched:sched_stat_runtime: comm=a b runtime=52 [ns] where=0xffff888100000000
		    ffffffff81000010 schedule ([kernel.kallsyms])

		app 7/9 [000] 7.000000: 5 ${2:-cpu-clock}:
		    7f0000001000 Lacme/Engine;::run(J)J (/tmp/perf-7.map)

	END
}

# A C++ program with an inlined function, whose debug file is debug/app.debug.
build_app() {
	need g++ objcopy
	cat >app.cc <<-'END'
		static inline __attribute__((always_inline)) void inner(volatile long &n) { while (n < 300000000) n = n + 1; }
		__attribute__((noinline)) void outer(long start) { volatile long n = start; inner(n); }
		int main() { outer(0); return 0; }
	END
	g++ -O1 -g -fno-omit-frame-pointer -Wl,--build-id app.cc -o app
}

# Moves the symbols of app to where --debug-dir debug finds them.
split_app() {
	local id
	id=$(readelf -n app | awk '/Build ID/ { print $3 }')
	mkdir -p "debug/.build-id/${id:0:2}"
	objcopy --only-keep-debug app "debug/.build-id/${id:0:2}/${id:2}.debug"
	strip app
}

test_a_remedy_is_said_to_be_for_the_recording() {
	run 0 collapse-stacks "$top/tests/data/saved/java.flame"
	assert_has err 'put a copy under --symfs'
	assert_has err 'apply the remedy to the recording'
	run 0 collapse-stacks "$top/tests/data/saved/native.flame"
	assert_lacks err .
}

test_script_text_keeps_its_details_and_fields() {
	write_script web1 >in.txt
	save in.flame in.txt
	assert_same in.txt in.flame "" "--srcline --signatures --all" "--no-inline --tid --cpu --host" \
		"--time 1," "--event 1 --kernel" "--weight runtime --field-frame comm" --list-events
	run 1 collapse-stacks --field-frame where in.flame
	assert_has err 'holds addresses.*--addrs'
	save in.flame --addrs in.txt
	assert_same in.txt in.flame --addrs "--field-frame where"
}

test_jfr_keeps_its_events_lines_and_signatures() {
	local input
	for input in "$top"/tests/data/jfr/{jdk17-exec,ap-alloc}.jfr.gz; do
		save in.flame "$input"
		assert_same "$input" in.flame "" "--srcline --signatures" "--no-inline --tid" "--time 0.2," --list-events
	done
}

test_jfr_keeps_its_wall_time() {
	need_shared
	local input=$shared/corpus/jvm/ap-cpu-wall-recordcpu.jfr
	save in.flame "$input"
	assert_same "$input" in.flame --cpu --wall "--wall --time 0.3,1"
}

test_folded_text_keeps_its_fractions_and_threads() {
	printf 'CPU-1;pool-1;f_[j];g_[i] 1.25\npool-2;f_[k] 3\n' >in.txt
	save in.flame in.txt
	assert_same in.txt in.flame "" --no-inline --no-comm "--merge-threads --cpu" "--comm 2" --list-events
	echo 'a 1 2' >diff.txt
	run 1 collapse-stacks --format profile -o diff.flame diff.txt
	assert_has err 'two-column diff cannot be saved'
}

test_a_reader_that_follows_the_specification_agrees() {
	need python3 zstd
	save in.flame "$example"
	run 0 collapse-stacks --no-annotate "$example"
	"$top/tests/helpers/read_flame.py" folded in.flame | cmp - out
	# No number in it is large enough to be an address.
	"$top/tests/helpers/read_flame.py" numbers in.flame >found
	assert_lacks found '.{9}'
}

test_it_can_be_piped_and_compressed() {
	save in.flame "$example"
	collapse-stacks --format profile - <"$example" 2>/dev/null | gzip | collapse-stacks --list-events >piped
	run 0 collapse-stacks --list-events in.flame
	cmp piped out
	run 0 flamegraph -o graph.svg in.flame
	assert_has graph.svg 'acme.Engine.hotInlined'
}

test_merging_keeps_hosts_and_units_apart() {
	write_script web1 >web1.txt
	write_script web2 >web2.txt
	write_script db cycles >db.txt
	save web1.flame web1.txt
	save fleet.flame web1.flame web2.txt
	run 0 collapse-stacks --host --include run fleet.flame
	assert_eq "$(cat out)" $'web1;app;acme.Engine.run_[j] 5\nweb2;app;acme.Engine.run_[j] 5'
	run 0 collapse-stacks --host --include '^web2$' fleet.flame
	assert_eq "$(weight out)" 15
	assert_lacks err 'left out'
	save db.flame db.txt
	cat fleet.flame db.flame >all.flame
	run 1 collapse-stacks all.flame
	assert_has err 'part 3, from db: it counts cycles, and the parts before it nanoseconds'
	run 0 collapse-stacks --event cpu-clock all.flame
	assert_eq "$(weight out)" 30
	assert_has err 'part 3, from db: left out'
	run 1 collapse-stacks --strict --event cpu-clock all.flame
}

test_the_fleet_recipe() {
	need parallel
	local host
	for host in web1 web2 web3; do
		write_script $host >$host.txt
	done
	HOME=$PWD parallel --will-cite --halt now,fail=1 collapse-stacks --format profile ::: web?.txt >fleet.flame
	run 0 collapse-stacks --weight samples fleet.flame
	assert_eq "$(weight out)" 6
}

test_saving_can_choose_samples_but_not_reshape_them() {
	write_script web1 >in.txt
	save in.flame in.txt
	save late.flame --time 1, --event cpu-clock in.flame
	run 0 collapse-stacks --time 1.9, late.flame
	assert_eq "$(cat out)" 'app;acme.Engine.run_[j] 5'
	run 1 collapse-stacks --time 0,1 late.flame
	run 2 collapse-stacks --format profile --hide outer -o no.flame in.txt
	run 2 collapse-stacks --format profile --diff -o no.flame in.txt in.txt
	[ ! -e no.flame ]
	save in.flame --srcline in.txt
	assert_has err 'keeps every detail'
	run 0 collapse-stacks --symfs . --stitch in.flame
	assert_has err '--symfs has no effect on a saved profile'
}

test_it_remembers_that_its_recording_was_damaged() {
	head -c 200000 "$example" >cut.data
	save cut.flame cut.data
	run 0 collapse-stacks cut.flame
	assert_has err 'when it was saved: offset 0x'
	run 1 collapse-stacks --strict cut.flame
}

test_it_needs_no_binary() {
	need_perf cpu-clock:u
	build_app
	record --user-callchains -g -o perf.data -- ./app
	save app.flame --addrs perf.data
	assert_same perf.data app.flame "" --no-inline "--srcline --signatures --all" "--no-inline --srcline" --addrs
	rm app
	run 0 collapse-stacks --srcline --signatures app.flame
	assert_has out ';outer\(long\):app.cc:2;inner[^;]*:app.cc:1 '
}

# --no-inline opens no DWARF, so it may show another of the functions that were folded into one.
test_twins_have_the_names_that_each_option_gives_them() {
	need_perf cpu-clock:u
	need clang++ ld.lld
	clang++ -x c++ -O1 -g -fno-omit-frame-pointer -ffunction-sections -fuse-ld=lld -Wl,--icf=all \
		-DFIRST=pear_tree -DSECOND=pear -DTURNS=50000000 "$top/tests/programs/sym_twins.c" -o app
	record --user-callchains -g -o perf.data -- ./app
	save app.flame perf.data
	save again.flame --comm app app.flame
	assert_same perf.data app.flame "" --no-inline "--no-inline --signatures" "--no-inline --srcline"
	run 0 collapse-stacks again.flame
	assert_has out ';pear_tree;in_pear_tree '
	assert_lacks out ';pear[; ]'
	run 0 collapse-stacks --no-inline --signatures again.flame
	assert_has out ';pear\(long\) '
}

test_a_name_that_only_dwarf_has_is_lost_as_in_the_recording() {
	need_perf cpu-clock:u
	build_app
	objcopy --strip-symbol _Z5outerl app
	record --user-callchains -g -o perf.data -- ./app
	save app.flame --addrs perf.data
	assert_same perf.data app.flame "" --no-inline "--no-inline --addrs"
	assert_has out ';\[app <[0-9a-f]+>\] '
	run 0 collapse-stacks app.flame
	assert_has out ';outer;inner '
}

test_offsets_are_those_that_addr2line_takes() {
	need_perf cpu-clock:u
	need addr2line
	build_app
	record --user-callchains -g -o perf.data -- ./app
	save app.flame perf.data
	run 0 collapse-stacks --format script app.flame
	awk '$2 == "inner" { print $1 }' out | sort -u | addr2line -se app >found
	assert_eq "$(sed 's/ (disc.*//' found | sort -u)" app.cc:1
}

test_a_folder_keeps_the_names_that_it_had() {
	need_recorder
	build_app
	split_app
	run 0 flamegraph-record --debug-dir debug -o folder -- ./app
	assert_eq "$(stat -c %a folder/profile.flame)" "$(stat -c %a folder/flamegraph.svg)"
	run 0 collapse-stacks --debug-dir debug folder
	assert_lacks err profile.flame
	mv out recorded
	assert_has recorded ';main;outer;inner '
	rm -r debug app
	run 0 collapse-stacks folder
	assert_has err 'reading profile.flame, as this machine lacks what named app'
	cmp recorded out
	# Another recording in its place is not mistaken for the one that was saved.
	cp "$example" folder/perf.data
	run 0 collapse-stacks folder
	assert_lacks out outer
}

test_a_folder_gains_names_from_debug_files() {
	need_recorder
	build_app
	split_app
	run 0 flamegraph-record -o folder -- ./app
	# Then only the saved profile is left to read.
	rm folder/perf.data
	run 0 collapse-stacks folder
	assert_lacks out ';outer[; ]'
	run 0 collapse-stacks --stats --srcline --debug-dir debug folder
	assert_has out ';outer:app.cc:2;inner:app.cc:1 '
	assert_lacks err 'app: it is stripped'
}

test_the_example_program_builds_and_filters_a_profile() {
	need gcc
	! grep -q '^CFLAGS.*-fsanitize' "$build/Makefile" || skip "the library needs a sanitizer's runtime"
	gcc -Wall -Wextra -Werror -I"$top/lib" "$top/docs/examples/own_stacks.c" -L"$build/lib/.libs" -lperfflame -o own_stacks
	LD_LIBRARY_PATH=$build/lib/.libs run 0 ./own_stacks out.flame
	assert_eq "$(cat out)" $'parse at query.lua:40: 6144 bytes in 3 samples'
	run 0 collapse-stacks --srcline out.flame
	assert_eq "$(cat out)" 'worker;serve:app.lua:12;parse:query.lua:40 6144
worker;serve:app.lua:12;render:page.lua:7 300'
}

run_tests
