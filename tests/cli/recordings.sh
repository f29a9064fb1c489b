#!/usr/bin/env bash
# Real frame-pointer recordings of a program whose stacks are known.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# compile OUTPUT [FLAG]...
compile() {
	need gcc
	gcc -O0 -fno-omit-frame-pointer -pthread -Wl,--build-id "$top/tests/programs/lives.c" -o "$@" -ldl
}

# Checks that nearly all of the user time is under the frames that match.
assert_mostly() {
	assert_between "$(share out "$1")" 70 100
}

# The samples in a recording, as perf itself counts them.
perf_count() {
	perf script -i "$1" -G -F tid 2>/dev/null | wc -l
}

test_a_fork_keeps_its_parents_symbols() {
	need_perf
	compile app
	record -g -o perf.data -- ./app fork
	run 0 collapse-stacks
	assert_between "$(share out '^app;.*main;in_child;work[; ]')" 30 60
	assert_between "$(share out '^app;.*main;in_parent;work[; ]')" 30 60
}

test_an_exec_at_the_same_addresses_gets_the_new_names() {
	need_perf
	compile first -no-pie -DWORK=before
	compile x -no-pie -DWORK=after
	record -g -o perf.data -- ./first exec ./x
	run 0 collapse-stacks perf.data
	assert_between "$(share out '^first;.*main;before[; ]')" 30 60
	assert_between "$(share out '^x;.*main;after[; ]')" 30 60
	assert_lacks out '^first;.*;after|^x;.*;before[; ]'
}

test_plugins_loaded_in_turn_at_one_address_keep_their_own_names() {
	need_perf
	compile app
	compile one.so -shared -fPIC -DPLUGIN -DWORK=one
	compile two.so -shared -fPIC -DPLUGIN -DWORK=two
	record -g -o perf.data -- ./app plugins ./one.so one ./two.so two >addresses
	[ "$(uniq addresses | wc -l)" = 1 ] || skip "the loader did not reuse the address"
	run 0 collapse-stacks perf.data
	assert_between "$(share out 'main;run_plugin;one[; ]')" 30 60
	assert_between "$(share out 'main;run_plugin;two[; ]')" 30 60
}

test_the_caller_of_a_noreturn_function_is_named() {
	need_perf
	compile app
	record -g -o perf.data -- ./app noreturn
	run 0 collapse-stacks perf.data
	assert_mostly 'main;doomed;never_returns;work[; ]'
	assert_lacks out named_thread
}

test_odd_thread_names_stay_apart_and_whole() {
	need_perf
	compile x
	record -g -o perf.data -- ./x threads 'Worker 1' 'Worker 2' '#io' 'a;b' $'new\nline'
	run 0 collapse-stacks perf.data
	assert_eq "$(grep ';work' out | cut -d';' -f1 | uniq | xargs -d '\n')" '#io Worker_1 Worker_2 a:b new_line'
	run 0 collapse-stacks --tid perf.data
	assert_has out '^Worker_1-[0-9]+/[0-9]+;'
}

test_every_container_holds_the_samples_that_perf_sees() {
	need_perf
	compile app
	local form
	for form in -g '-g -z' '-g --threads' '-g --threads -z' '-g --buildid-mmap' '-g -k mono' \
		'-g --overwrite --tail-synthesize' '-g --per-thread' '-g -e task-clock' ''; do
		rm -rf perf.data
		# shellcheck disable=SC2086
		record $form -o perf.data -- ./app || continue
		run 0 collapse-stacks --strict --list-events perf.data
		assert_eq "$form $(weight <(cut -f3 out))" "$form $(perf_count perf.data)"
		run 0 collapse-stacks --strict perf.data
		assert_mostly '^app;(.*main;)?work[; ]'
	done
}

test_a_pipe_and_compressed_copies_give_the_same_bytes() {
	need_perf
	need gzip zstd
	compile app
	record -g -o - -- ./app | tee pipe.data | collapse-stacks >live
	assert_between "$(share live 'main;work[; ]')" 70 100
	collapse-stacks pipe.data | cmp - live
	record -g -o perf.data -- ./app
	collapse-stacks >plain
	gzip -k perf.data
	zstd -q perf.data
	collapse-stacks perf.data.gz | cmp - plain
	collapse-stacks - <perf.data.zst | cmp - plain
	collapse-stacks < <(cat perf.data) | cmp - plain
}

test_leader_sampling_agrees_with_perf() {
	need_perf
	compile app
	perf record -q -N -e '{cpu-clock,page-faults}:S' -g -o perf.data -- ./app || skip "no leader sampling"
	perf script -i perf.data -G -F event,period |
		awk '{ n[$2]++; w[$2] += $1 } END { for (e in n) printf "%s\t%d\t%d\n", substr(e, 1, length(e) - 1), n[e], w[e] }' |
		sort >expected
	collapse-stacks --list-events | awk -F'\t' 'NR > 1 && $3' | cut -f2- | sort | diff expected -
}

test_a_killed_recorder_leaves_its_samples() {
	need_perf
	compile app
	./app forever &
	local app=$! recorder
	perf record -q -N --no-bpf-event -e cpu-clock -F 10000 -m 4 -g -o perf.data -p $app &
	recorder=$!
	for _ in {1..200}; do
		[ "$(stat -c %s perf.data 2>/dev/null || echo 0)" -lt 100000 ] || break
		sleep 0.05
	done
	kill -KILL $recorder $app
	wait
	run 0 collapse-stacks perf.data
	assert_mostly 'main;work[; ]'
	assert_eq "$(grep -c 'offset 0x.*killed' err)" 1
	run 1 collapse-stacks --strict perf.data
	assert_eq "$(wc -c <out)" 0
}

test_a_rebuilt_binary_is_never_used() {
	need_perf
	local form
	for form in file zstd pipe clock; do
		compile app -DWORK=original
		case $form in
		file) record -g -o perf.data -- ./app ;;
		zstd) record -g -z -o perf.data -- ./app || continue ;;
		pipe) record -g -o - -- ./app >perf.data ;;
		clock) record -g -k mono -o - -- ./app >perf.data ;;
		esac
		run 0 collapse-stacks perf.data
		assert_mostly 'main;original[; ]'
		sleep 0.05
		compile app -DWORK=impostor -Wl,--build-id=md5
		# A recording that was copied has a later time, but its build ids or its clock still tell.
		[[ $form != file && $form != clock ]] || touch perf.data
		run 0 collapse-stacks perf.data
		assert_lacks out 'impostor|original'
		assert_mostly '\[app\]'
		assert_has err 'warning: .*app.*(build id|modified)'
	done
}

test_stats_and_maps_tell_where_names_come_from() {
	need_perf
	need strip
	compile app
	strip app
	# perf's cache may hold an unstripped build with the same id.
	export HOME=$PWD
	record -g -o perf.data -- ./app
	run 0 collapse-stacks --stats
	assert_has err "samples read +$(perf_count perf.data)$"
	assert_has err '^ +[0-9]+ +/.*/app: '
	assert_has err 'warning: .* end in an unnamed frame'
	run 0 collapse-stacks --print-maps
	assert_has out '^process [0-9]+ app$'
	assert_has out "$PWD/app"
}

test_cpu_frames_appear_only_where_a_cpu_was_recorded() {
	need_perf
	compile app
	record -g -o perf.data -- ./app
	run 0 collapse-stacks --cpu
	assert_lacks out '^CPU-'
	record -g --sample-cpu -o perf.data -- ./app
	run 0 collapse-stacks --cpu
	assert_eq "$(share out '^CPU-[0-9]+;')" 100.00
}

test_a_program_replaced_during_the_recording_is_not_misnamed_silently() {
	need_perf
	export HOME=$PWD
	compile app -DWORK=original
	compile next -DWORK=impostor
	record -g -o perf.data -- sh -c './app && mv next app && ./app'
	run 0 collapse-stacks perf.data
	assert_has err 'warning: .*several files were mapped as .*/app,'
	compile next -DWORK=third
	record -g --buildid-mmap -o perf.data -- sh -c './app && mv next app && ./app' || return 0
	run 0 collapse-stacks perf.data
	assert_lacks err 'several files'
	assert_between "$(share out 'main;third[; ]')" 10 70
}

run_tests
