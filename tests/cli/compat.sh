#!/usr/bin/env bash
# --compat against the output of stackcollapse-perf.pl.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

data=$top/tests/data/compat

test_the_corpus_matches_byte_for_byte() {
	local want name count=0
	need_shared
	for want in "$shared"/corpus/perf-script/results/*.txt; do
		name=$(basename "$want" .txt)
		run 0 collapse-stacks --compat "--${name##*-}" "$shared/corpus/perf-script/${name%-collapsed-*}.txt"
		cmp out "$want"
		count=$((count + 1))
	done
	assert_eq $count 50
}

test_every_quirk_is_kept() {
	collapse-stacks --compat "$data/awkward.txt" | cmp - "$data/awkward.folded"
	collapse-stacks --compat --all --tid --addrs "$data/awkward.txt" | cmp - "$data/awkward.all-tid-addrs.folded"
	collapse-stacks --compat --srcline --kernel "$data/srcline.txt" | cmp - "$data/srcline.folded"
}

test_an_event_must_match_exactly() {
	printf 'app 1 1.0: 5 cycles:u: \n\t10 f (/a)\n\napp 1 1.1: 7 faults: \n\t10 g (/a)\n\n' >text
	assert_eq "$(collapse-stacks --compat --event-filter=faults text)" 'app;g 7'
	run 1 collapse-stacks --compat --event-filter=cycles text
	assert_eq "$(cat out)" ''
	assert_has err 'exactly cycles'
}

test_text_without_chains_gives_nothing_and_says_why() {
	echo '             app  4242 1.000000: 5 cycles:  1000 f (/a)' >text
	run 1 collapse-stacks --compat text
	assert_eq "$(cat out)" ''
	assert_has err 'only call chains'
}

test_the_loss_of_an_unended_sample_is_told() {
	printf 'app 1 1.0: 5 cycles: \n\t10 f (/a)\n\napp 1 1.1: 7 cycles: \n\t10 g (/a)\n' >text
	run 0 collapse-stacks --compat text
	assert_eq "$(cat out)" 'app;f 5'
	assert_has err 'line 5: --compat leaves out the last sample'
	assert_eq "$(echo | cat text - | collapse-stacks --compat 2>&1)" $'app;f 5\napp;g 7'
}

test_filters_and_encodings_still_apply() {
	sed 's/$/\r/' "$data/awkward.txt" | collapse-stacks --compat | cmp - "$data/awkward.folded"
	assert_eq "$(collapse-stacks --compat --comm '^a;b$' "$data/awkward.txt")" 'a;b;main 5'
}

test_inline_says_what_addr2line_says() {
	local address
	need cc addr2line nm
	cat >app.c <<-'END'
		volatile int counter;
		static inline __attribute__((always_inline)) void inner(void) { counter++; }
		__attribute__((noinline)) void outer(void) { inner(); }
		int main(void) { outer(); }
	END
	cc -O2 -g -fcf-protection=none app.c -o app || skip "cannot compile"
	address=$(nm app | awk '$3 == "outer" { sub(/^0+/, "", $1); print $1 }')
	printf 'app 1 1.0: 5 cycles: \n\t%s outer+0x0 (%s)\n\t10 kept (/absent)\n\n' "$address" "$PWD/app" >text
	addr2line -e app -i -f -s -C "$address" | paste -d: - - | tac | paste -sd';' >want
	assert_has want '^outer:app.c:3;inner:app.c:2$'
	assert_eq "$(collapse-stacks --compat --inline --context text)" "app;kept;$(cat want) 5"
	assert_eq "$(collapse-stacks --compat --inline text)" 'app;kept;outer;inner 5'
	assert_eq "$(collapse-stacks --compat text)" 'app;kept;outer 5'
}

run_tests
