#!/usr/bin/env bash
# Recordings of other machines and other versions of perf, against independent totals.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

corpus=$shared/corpus/perf-data

test_events_match_the_expected_table() {
	need_shared
	local file
	tail -n +2 "$corpus/expected.tsv" >expected
	cut -f1 expected | uniq | while read -r file; do
		collapse-stacks --strict --list-events "$corpus/$file" | tail -n +2 | sed "s|^|$file\t|"
	done >got
	diff expected got
}

test_each_event_folds_to_its_samples_and_its_weight() {
	need_shared
	local file index samples sum
	while IFS=$'\t' read -r file index _ samples sum; do
		if [ "$samples" = 0 ]; then
			run 1 collapse-stacks --event "$index" "$corpus/$file"
			assert_has err "event $index has no samples"
			continue
		fi
		run 0 collapse-stacks --event "$index" --weight samples "$corpus/$file"
		assert_eq "$file $index $(weight out)" "$file $index $samples"
		run 0 collapse-stacks --event "$index" "$corpus/$file"
		assert_eq "$file $index $(weight out)" "$file $index $sum"
		sort -c out
	done < <(tail -n +2 "$corpus/expected.tsv")
}

test_another_machines_addresses_get_no_names_from_this_one() {
	need_shared
	local file
	for file in perf.data.callgraph-3.8 perf.data.piped.target-3.4 perf.data.armv7-3.4; do
		run 0 collapse-stacks --no-comm "$corpus/perf_data_converter/$file"
		sed 's/ [0-9]*$//' out | tr ';' '\n' >frames
		assert_lacks frames '^[^[]'
		assert_has err 'end in an unnamed frame'
	done
}

run_tests
