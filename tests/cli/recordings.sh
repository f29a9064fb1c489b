#!/usr/bin/env bash
# Real frame-pointer recordings of a program whose stacks are known.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# compile OUTPUT [FLAG]...
compile() {
	need gcc
	gcc -O0 -fno-omit-frame-pointer -pthread -Wl,--build-id "$top/tests/programs/lives.c" -o "$@" -ldl
}

# assert_stack CALLERS FUNCTION: the function has samples, and all but a stray one in its first or last
# instructions have these callers. Starting and ending a process can take any time, so no bound counts that.
assert_stack() {
	assert_between "$(share out "$1;$2[; ]" ";$2[; ]")" 90 100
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
	assert_stack '^app;.*main;in_(child|parent)' work
	assert_between "$(share out ';in_child;work[; ]' ';work[; ]')" 20 80
}

test_an_exec_at_the_same_addresses_gets_the_new_names() {
	need_perf
	compile first -no-pie -DWORK=before
	compile x -no-pie -DWORK=after
	record -g -o perf.data -- ./first exec ./x
	run 0 collapse-stacks perf.data
	assert_stack '^first;.*main' before
	assert_stack '^x;.*main' after
	assert_lacks out '^first;.*;after|^x;.*;before[; ]'
}

test_plugins_loaded_in_turn_at_one_address_keep_their_own_names() {
	need_perf
	compile app
	# The loader puts each where it was linked for, if that is free.
	compile one.so -shared -fPIC -DPLUGIN -DWORK=one -Wl,-Ttext-segment=0x30000000
	compile two.so -shared -fPIC -DPLUGIN -DWORK=two -Wl,-Ttext-segment=0x30000000
	record -g -o perf.data -- ./app plugins ./one.so one ./two.so two >addresses
	assert_eq "$(uniq addresses | wc -l)" 1
	run 0 collapse-stacks perf.data
	assert_stack 'main;run_plugin' '(one|two)'
	assert_between "$(share out ';one[; ]' ';(one|two)[; ]')" 20 80
}

test_the_caller_of_a_noreturn_function_is_named() {
	need_perf
	compile app
	record -g -o perf.data -- ./app noreturn
	run 0 collapse-stacks perf.data
	assert_stack 'main;doomed;never_returns' work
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

# check_forms OPTIONS...: a recording with each set of options holds the samples that perf sees.
check_forms() {
	compile app
	local form
	for form; do
		echo "perf record $form"
		rm -rf perf.data
		# shellcheck disable=SC2086
		record $form -o perf.data -- ./app
		run 0 collapse-stacks --strict --list-events perf.data
		assert_eq "$(weight <(cut -f3 out))" "$(perf_count perf.data)"
		run 0 collapse-stacks --strict perf.data
		assert_stack "^app${form:+;.*main}" work
	done
}

test_every_form_holds_the_samples_that_perf_sees() {
	need_perf
	check_forms -g '-g -k mono' '-g --overwrite --tail-synthesize' '-g --per-thread' '-g -e task-clock' ''
}

test_compressed_records_hold_the_samples_that_perf_sees() {
	need_perf_with -z
	check_forms '-g -z'
}

test_a_folder_of_threads_holds_the_samples_that_perf_sees() {
	need_perf_with --threads
	need_perf_with -z
	check_forms '-g --threads' '-g --threads -z'
}

test_build_ids_in_mappings_leave_the_samples_that_perf_sees() {
	need_perf_with --buildid-mmap
	check_forms '-g --buildid-mmap'
}

test_a_pipe_and_compressed_copies_give_the_same_bytes() {
	need_perf
	need gzip zstd
	compile app
	record -g -o - -- ./app | tee pipe.data | collapse-stacks >live
	assert_has live 'main;work[; ]'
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
	need_perf '{cpu-clock,page-faults}:S'
	compile app
	perf record -q -N -e '{cpu-clock,page-faults}:S' -g -o perf.data -- ./app
	perf script -i perf.data -G -F event,period |
		awk '{ n[$2]++; w[$2] += $1 } END { for (e in n) printf "%s\t%d\t%d\n", substr(e, 1, length(e) - 1), n[e], w[e] }' |
		sort >expected
	assert_has expected '^cpu-clock'
	collapse-stacks --list-events | awk -F'\t' 'NR > 1 && $3' | cut -f2- | sort | diff expected -
}

test_a_killed_recorder_leaves_its_samples() {
	need_perf
	compile app
	./app forever &
	local app=$! recorder
	perf record -q -N --no-bpf-event -e cpu-clock -F 10000 -m 4 -g -o perf.data -p $app &
	recorder=$!
	for _ in {1..2400}; do
		[ "$(stat -c %s perf.data 2>/dev/null || echo 0)" -lt 100000 ] || break
		sleep 0.05
	done
	kill -KILL $recorder $app
	wait
	run 0 collapse-stacks perf.data
	assert_stack main work
	assert_eq "$(grep -c 'offset 0x.*killed' err)" 1
	run 1 collapse-stacks --strict perf.data
	assert_eq "$(wc -c <out)" 0
}

test_a_rebuilt_binary_is_never_used() {
	need_perf_with -z
	local form
	for form in file zstd pipe clock; do
		compile app -DWORK=original
		case $form in
		file) record -g -o perf.data -- ./app ;;
		zstd) record -g -z -o perf.data -- ./app ;;
		pipe) record -g -o - -- ./app >perf.data ;;
		clock) record -g -k mono -o - -- ./app >perf.data ;;
		esac
		run 0 collapse-stacks perf.data
		assert_stack main original
		sleep 0.05
		compile app -DWORK=impostor -Wl,--build-id=md5
		# A recording that was copied has a later time, but its build ids or its clock still tell.
		[[ $form != file && $form != clock ]] || touch perf.data
		run 0 collapse-stacks perf.data
		assert_lacks out 'impostor|original'
		assert_has out ';\[app\];\[app\][; ]'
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
	need_perf_with --buildid-mmap
	export HOME=$PWD
	compile app -DWORK=original
	compile next -DWORK=impostor
	record -g -o perf.data -- sh -c './app && mv next app && ./app'
	run 0 collapse-stacks perf.data
	assert_has err 'warning: .*several files were mapped as .*/app,'
	compile next -DWORK=third
	record -g --buildid-mmap -o perf.data -- sh -c './app && mv next app && ./app'
	run 0 collapse-stacks perf.data
	assert_lacks err 'several files'
	assert_stack main third
}

run_tests
