#!/usr/bin/env bash
# Root may open any process's files and enter any container, and other users may not. Where the
# tests run as root, this runs those of the recorder that could tell the difference as nobody.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# as_nobody FILE [TEST]...: runs them from a copy, as the source and the build may lie in root's home.
as_nobody() {
	[ "$(id -u)" = 0 ] || skip "the other tests already ran as a user who is not root"
	need setpriv
	mkdir -p bin tests/cli tests/programs
	cp "$build"/bin/{flamegraph-record,collapse-stacks,flamegraph} bin
	cp "$build/config.h" .
	cp "$top"/tests/cli/{lib,record_lib,"$1"}.sh tests/cli
	cp "$top"/tests/programs/{service,signal_at}.c tests/programs
	mkdir -m 777 home
	chmod -R a+rX .
	chmod a+x "$scratch"
	"${nobody[@]}" env HOME="$PWD/home" TMPDIR="$PWD/home" PF_SRCDIR="$PWD" PF_BUILDDIR="$PWD" \
		bash "tests/cli/$1.sh" "${@:2}" | tee results
	assert_lacks results '^not ok'
	assert_has results '^ok'
	! grep -q ' # SKIP ' results || skip "$(sed -n '/ # SKIP / { s/.* # SKIP //p; q }' results)"
}

test_containers_and_files_that_change() {
	as_nobody record_files test_a_{running,launched}_containers_program_is_kept \
		test_a_launched_container_gives_its_system_libraries_and_its_map \
		test_two_containers_with_one_path_are_told_apart \
		test_a_program_that_is_deleted_or_rebuilt_keeps_its_names \
		test_a_library_that_is_upgraded_keeps_its_names_and_its_callers \
		test_a_library_that_is_deleted_once_loaded_keeps_its_names \
		test_plain_perf_is_doubted_only_where_the_inode_says_so test_an_overlay_raises_no_false_alarm
}

test_trees_of_processes_and_many_mappings() {
	as_nobody record_services test_descendants_and_several_pids_are_recorded \
		test_workers_that_end_as_perf_attaches_do_not_stop_it test_a_process_with_very_many_mappings_has_whole_stacks
}

test_signals_pipes_and_a_perf_that_lacks_features() {
	as_nobody record_safety test_an_early_signal_keeps_the_earlier_recording test_a_closed_pipe_does_not_end_it \
		test_a_quit_signal_to_the_whole_group_does_not_end_it test_no_output_replaces_a_file_of_the_folder \
		test_each_feature_of_perf_is_found_on_its_own test_another_perf_of_the_user_does_not_stop_it
}

run_tests
