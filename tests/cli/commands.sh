#!/usr/bin/env bash
# The parts of the command-line contract that hold for any input.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

example=$top/tests/data/perf-map/example.data
commands=(collapse-stacks flamegraph flamegraph-record flamegraph-report flamegraph-top)

test_help_version_and_wrong_usage() {
	local command
	for command in "${commands[@]}"; do
		run 0 "$command" --help
		assert_has out "^Usage: $command "
		run 0 "$command" --version
		assert_has out "^$command \(perfflame\) [0-9]+\.[0-9]+"
		run 2 "$command" --no-such-option
		run 2 "$command" -j 0
	done
	run 2 collapse-stacks --unwind sideways
	assert_has err "'sideways' is not one of auto, fp, dwarf, vm, vmx"
	run 2 collapse-stacks --diff one
	run 2 collapse-stacks --off-cpu --wall "$example"
}

test_each_option_is_in_its_man_page() {
	local command option
	for command in "${commands[@]}"; do
		sed 's/\\-/-/g' "$top/docs/$command.1" >page
		[ "$command" = flamegraph-record ] || sed 's/\\-/-/g' "$top/docs/collapse-stacks.1" >>page
		for option in $("$command" --help | grep -Eo '^  (-., )?--[a-z-]+' | grep -o -- '--.*'); do
			assert_has page "$option([^a-z-]|$)"
		done
	done
}

test_completion_follows_from_the_options() {
	local command
	for command in "${commands[@]}"; do
		"$command" --help >help
		assert_eq "$("$command" --complete -)" "$(sed -En 's/^  (-., )?(--[a-z-]+).*/\2/p' help)"
		assert_eq "$("$command" --complete --unwind = v | xargs)" 'vm vmx'
		assert_eq "$("$command" --complete -o --unw)" ''
		assert_eq "$("$command" --complete -- --unw)" ''
	done
	assert_eq "$(flamegraph --complete in --sort = | xargs)" 'name width'
	assert_eq "$(flamegraph --complete --title --sort --inv)" --inverted
	assert_eq "$(flamegraph-record --complete -F 99 --prof)" --profiler
	assert_eq "$(flamegraph-record --complete ls --prof)" ''
	echo 'a 1' >in
	run 1 collapse-stacks --comp in
	assert_has err 'no samples: --compat'
}

test_each_value_that_is_offered_is_accepted() {
	local command option value
	for command in "${commands[@]}"; do
		for option in $("$command" --complete -); do
			for value in $("$command" --complete "$option" ''); do
				run 0 "$command" "$option" "$value" --help
				assert_has out "[:, ] $value(,|$)"
			done
		done
	done
}

test_closed_standard_streams_are_not_reused() {
	printf 'a;b 1\noops\n' >in
	collapse-stacks -o result in 2>&-
	assert_eq "$(cat result)" 'a;b 1'
	collapse-stacks -o result in <&- >&- 2>&-
	assert_eq "$(cat result)" 'a;b 1'
	run 1 sh -c 'collapse-stacks in >&-'
	assert_has err 'standard output'
}

test_the_default_input_is_a_pipe_or_else_perf_data() {
	echo 'a;b 2' | collapse-stacks >out
	assert_eq "$(cat out)" 'a;b 2'
	run 1 collapse-stacks
	assert_has err 'perf.data: cannot open: No such file'
	echo 'c 3' >perf.data
	run 0 collapse-stacks
	assert_eq "$(cat out)" 'c 3'
}

test_inputs_are_merged_unless_their_units_differ() {
	printf 'a;b 2\na 1\n' >one
	printf 'a;b 0.5\n' >two
	run 0 collapse-stacks one two
	assert_eq "$(xargs <out)" 'a 1 a;b 2.5'
	run 1 collapse-stacks "$example" one
	assert_has err 'one: unlike units'
	run 0 collapse-stacks --diff one two
	assert_eq "$(xargs <out)" 'a 1 0 a;b 2 0.5'
}

test_an_input_is_never_overwritten() {
	echo 'a 1' >in
	ln -s in link
	run 1 flamegraph -o link in
	assert_has err 'is an input'
	# shellcheck disable=SC2094
	run 1 collapse-stacks -o in <in
	mkdir folder
	cp "$example" folder/perf.data
	run 1 collapse-stacks -o folder/perf.data folder
	cmp "$example" folder/perf.data
	# shellcheck disable=SC2094
	collapse-stacks in >>in && fail "appended to its input"
	run 1 collapse-stacks --kallsyms in -o in folder
	assert_eq "$(cat in)" 'a 1'
	mkdir -p threads/perf.data
	cp "$example" threads/perf.data/data
	touch threads/perf.data/data.0 folder/perf-1.map folder/perf.folded
	run 1 collapse-stacks -o threads/perf.data/data threads
	run 1 collapse-stacks -o threads/perf.data/data.0 threads/perf.data/data
	run 1 collapse-stacks -o folder/perf-1.map folder/perf.data
	run 0 collapse-stacks -o folder/perf.folded folder
	local name
	for name in vdso.so binary-00.elf kallsyms recording.json profile.flame waits.bin; do
		echo kept >"folder/$name"
		run 1 collapse-stacks -o "folder/$name" folder
		assert_eq "$(cat "folder/$name")" kept
		rm "folder/$name"
	done
	touch folder/flamegraph.svg
	run 0 flamegraph -o folder/flamegraph.svg folder
}

test_a_failed_write_leaves_no_file_and_no_success() {
	mkdir to
	echo old >to/kept.svg
	(
		ulimit -f 4
		run 1 flamegraph -o to/kept.svg "$example"
		run 1 flamegraph -o to/new.svg "$example"
	)
	assert_has err 'cannot write to/new.svg: File too large'
	assert_eq "$(ls -A to) $(cat to/kept.svg)" 'kept.svg old'
	run 1 collapse-stacks -o /dev/full "$example"
	assert_has err 'No space left on device'
	run 1 collapse-stacks -o absent/out "$example"
}

test_a_closed_pipe_is_no_success() {
	seq -f 'main;function%g 1' 100000 >in
	set +o pipefail
	collapse-stacks in | true
	[ "${PIPESTATUS[0]}" != 0 ] || fail "exited with 0"
}

test_a_signal_leaves_no_file() {
	mkdir to
	mkfifo in
	collapse-stacks -o to/out in &
	# Opening the other end shows that the command has reached its input.
	exec 3>in
	kill -TERM $!
	wait $! && fail "exited with 0"
	assert_eq "$(ls -A to)" ''
}

test_the_output_is_the_same_for_any_number_of_jobs() {
	local command
	for command in collapse-stacks flamegraph; do
		"$command" -j 1 "$example" >one
		"$command" -j 8 "$example" | cmp - one
	done
}

test_a_folder_from_a_later_version_is_refused() {
	mkdir folder
	cp "$example" folder/perf.data
	echo '{"version": 1}' >folder/recording.json
	run 0 collapse-stacks folder
	echo '{"version": 99}' >folder/recording.json
	run 1 collapse-stacks folder
	assert_has err 'version 99'
	mkdir empty
	run 1 collapse-stacks empty
	assert_has err 'holds no recording'
}

test_the_example_has_java_frames_of_each_kind() {
	run 0 collapse-stacks "$example"
	assert_has out 'acme\.Engine\.caller_\[j\];acme\.Engine\.middle_\[i\];acme\.Engine\.hotInlined_\[i\] '
	assert_has out ';Interpreter[; ]'
	run 0 collapse-stacks --no-annotate "$example"
	assert_lacks out '_\[.\]'
}

test_pipes_that_do_not_block_are_waited_for() {
	need dd
	seq -f 'main;function%06g 1' 50000 >in
	# dd leaves the flag on the descriptors that it shares with the command.
	{ sleep 0.2 && cat in; } |
		{ dd iflag=nonblock oflag=nonblock count=0 status=none && collapse-stacks; } |
		{ sleep 0.4 && cmp - in; }
}

test_a_place_for_symbols_must_exist() {
	local option
	for option in --symfs --debug-dir --map-dir --kallsyms --vmlinux; do
		run 1 collapse-stacks $option absent "$example"
		assert_has err 'absent: No such file'
	done
}

run_tests
