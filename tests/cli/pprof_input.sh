#!/usr/bin/env bash
# Reading pprof: Go's runtime against "go tool pprof", our own output, and messages built here.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/cli/samples.sh
. "$top/tests/cli/samples.sh"

# Has Go's runtime write its profiles, once, and copies them here.
go_profiles() {
	need go
	export GOCACHE=$scratch/go-cache
	if [ ! -d "$scratch/go" ]; then
		go build -o program "$top/tests/programs/go_profiles.go"
		mkdir "$scratch/go"
		(cd "$scratch/go" && "$OLDPWD/program")
	fi
	cp "$scratch"/go/* .
}

# traces FILE TYPE UNIT: the stacks that pprof lists, as folded text.
traces() {
	go tool pprof -symbolize=none -traces -sample_index="$2" -unit="$3" "$1" | awk '
		/^-+\+-+$/ { if (value) sum[stack] += value; value = 0; stack = ""; inside = 1; next }
		!inside || /^ *[a-z]+:  / { next }
		{ sub(/ \(inline\)$/, "") }
		stack == "" { value = $1 + 0; stack = $2; next }
		{ stack = $1 ";" stack }
		END { for (stack in sum) printf "%s %.0f\n", stack, sum[stack] }' | sort
}

# These print the fields of a message as escapes for printf.
varint() {
	local value=$1
	while ((value & ~127)); do
		printf '\\x%02x' $((value & 127 | 128))
		value=$((value >> 7 & (1 << 57) - 1))
	done
	printf '\\x%02x' "$value"
}

# numbers FIELD=VALUE...
numbers() {
	local field
	for field; do
		varint $((${field%=*} << 3))
		varint "${field#*=}"
	done
}

# message FIELD ESCAPES
message() {
	varint $(($1 << 3 | 2))
	varint "$(printf %b "$2" | wc -c)"
	printf %s "$2"
}

strings() {
	local text
	for text in '' "$@"; do
		message 6 "$text"
	done
}

# The strings come first and nothing is packed, unlike in Go's profiles and ours. Location 1 is C++
# with an inlined function, 2 has only an address, and 3 is in the kernel.
tables() {
	strings wall milliseconds _ZN3foo3barEi inner /bin/app app.cc '[kernel.kallsyms]' schedule comm tenant
	message 1 "$(numbers 1=1 2=2)"
	message 3 "$(numbers 1=9 2=4096 4=256 5=5)"
	message 3 "$(numbers 1=8 5=7)"
	message 5 "$(numbers 1=1 2=3 3=3 4=6)"
	message 5 "$(numbers 1=2 2=4 4=6)"
	message 5 "$(numbers 1=3 3=8)"
	message 4 "$(numbers 1=1 2=9)$(message 4 "$(numbers 1=2 2=30)")$(message 4 "$(numbers 1=1 2=12)")"
	message 4 "$(numbers 1=2 2=9 3=4112)"
	message 4 "$(numbers 1=3 2=8)$(message 4 "$(numbers 1=3)")"
}

test_stacks_and_totals_are_those_of_go_tool_pprof() {
	local file type unit
	go_profiles
	while read -r file type unit; do
		traces "$file.pb.gz" "$type" "$unit" >want
		assert_has want 'main\.main'
		collapse-stacks --strict --event "$type" "$file.pb.gz" | diff want -
	done <<-'END'
		cpu cpu ns
		cpu samples count
		heap alloc_objects count
		heap alloc_space B
		heap inuse_objects count
		heap inuse_space B
		block contentions count
		block delay ns
	END
}

test_defaults_units_and_tags_of_go() {
	go_profiles
	run 0 collapse-stacks cpu.pb.gz
	assert_eq "$(cat err)" ''
	assert_eq "$(weight out)" "$(($(collapse-stacks --weight samples cpu.pb.gz | weight -) * 10000000))"
	run 0 collapse-stacks heap.pb.gz
	assert_has err 'showing inuse_space; --event can choose alloc_objects'
	assert_between "$(weight out ';main\.keep ')" $((100 << 16)) $((101 << 16))
	assert_has <(collapse-stacks --all --srcline cpu.pb.gz) ';main\.spin:go_profiles\.go:20;main\.inlined:go_profiles\.go:15_\[i\]'
	assert_lacks <(collapse-stacks --no-inline cpu.pb.gz) inlined
	run 0 collapse-stacks --field-frame tenant cpu.pb.gz
	assert_eq "$(weight out 'main\.spin.*;big one ')" "$(weight out 'pprof\.Do;.*main\.spin')"
	run 1 collapse-stacks --field-frame customer cpu.pb.gz
	run 1 collapse-stacks cpu.pb.gz heap.pb.gz
	assert_has err 'unlike units'
	run 1 collapse-stacks heap.txt
	assert_has err 'without debug=1'
}

test_our_own_output_reads_back() {
	local options
	{
		sample 'Worker 1' 1/1 3 7.000000 1000 cpu-clock main 'map<int>::at@/lib/liba.so'
		sample 'Worker 1' 1/1 3 7.100000 3000 cpu-clock main 'map<int>::at@/lib/liba.so'
		sample io 1/2 0 9.000000 4000 cpu-clock main read 'vfs_read@[kernel.kallsyms]'
	} >script
	collapse-stacks --cpu --format pprof -o own.pb.gz script
	for options in --all '--cpu --weight samples' '--comm ^io --no-comm'; do
		# shellcheck disable=SC2086
		assert_eq "$(collapse-stacks --strict $options own.pb.gz)" "$(collapse-stacks $options script)"
	done
	assert_eq "$(zcat own.pb.gz | collapse-stacks - script | weight -)" 16000
	printf '[truncated];a;b 1.25\nc 3\n' >folded
	collapse-stacks --format pprof folded | collapse-stacks | cmp - folded
	assert_eq "$(echo 'c 4' | collapse-stacks --format pprof | collapse-stacks - folded | tail -1)" 'c 7'
	printf 'a;b 10 20\na;c 5 0\na;d 0 7\n' >change
	collapse-stacks --format pprof change | collapse-stacks | cmp - change
}

test_fields_may_come_in_any_order_and_unpacked() {
	printf %b "$(tables)" "$(message 2 "$(numbers 1=3 1=1 2=5)$(message 3 "$(numbers 1=9 2=10)")")" \
		"$(message 2 "$(numbers 1=2 1=1 2=2)")" "$(message 2 "$(numbers 2=1)")" "$(numbers 99=1)" >profile
	run 0 collapse-stacks --strict --all profile
	assert_eq "$(cat out)" '[unknown] 1000000
foo::bar;inner_[i];[app] 2000000
tenant;foo::bar;inner_[i];schedule_[k] 5000000'
	assert_has err 'only addresses'
	assert_has <(collapse-stacks --addrs --signatures --srcline profile) \
		'^foo::bar\(int\):app.cc:12;inner:app.cc:30;\[app <110>\] '
}

test_time_keeps_all_of_a_profile_or_nothing() {
	# From 2023-11-14 22:13:20 UTC, for 30 s.
	printf %b "$(tables)" "$(numbers 9=1700000000000000000 10=30000000000)" "$(message 2 "$(numbers 1=3 2=5)")" >profile
	export TZ=UTC
	assert_eq "$(collapse-stacks --time 22:13,22:14 profile)" 'schedule 5000000'
	run 1 collapse-stacks --time 22:14,22:15 profile
	assert_has err 'leave none.*2023-11-14 22:13:20.000 to 22:13:50.000 UTC'
	run 1 collapse-stacks --time 22:13:30,22:14 profile
	assert_has err 'would split its 30.000 s'
	run 1 collapse-stacks --time 0,10 profile
}

test_damage_is_reported_with_its_place() {
	local bad why size
	while IFS='|' read -r bad why; do
		printf %b "$(tables)" "$(message 2 "$(numbers 1=3 2=5)")" "$bad" >profile
		run 0 collapse-stacks profile
		assert_eq "$(cat out)" 'schedule 5000000'
		assert_has err "offset 0x[0-9a-f]+: $why"
		run 1 collapse-stacks --strict profile
	done <<-END
		$(message 2 "$(numbers 1=77 2=1)")|a sample refers to a location
		$(message 2 "$(numbers 1=3 2=1 2=1)")|a sample does not have one value
		$(message 2 "$(numbers 1=3 2=1)$(message 3 "$(numbers 1=99)")")|a tag is malformed
		\\x12\\x7f\\x08|a field of pprof is cut short
	END
	printf %b "$(tables)" "$(tables)" >joined
	run 1 collapse-stacks joined
	assert_has err 'joined with cat'
	samples 3 main work | collapse-stacks --format pprof | zcat >whole
	for ((size = 8; size < $(wc -c <whole); size += 5)); do
		head -c "$size" whole >"cut-at-$size"
		run 1 collapse-stacks --strict "cut-at-$size"
	done
}

test_a_small_file_cannot_expand_without_limit() {
	local lines
	lines=$(for _ in {1..1000}; do printf %s '\x22\x02\x08\x02'; done)
	printf %b "$(tables)" "$(message 4 "$(numbers 1=4)$lines")" >base
	{ cat base && printf %b "$(message 2 "$(numbers 2=1)$(message 1 "$(printf '\\x04%.0s' {1..1100})")")"; } >deep
	run 1 collapse-stacks deep
	assert_has err 'deeper than the limit'
	printf %b "$(message 2 "$(numbers 2=1)$(message 1 "$(printf '\\x04%.0s' {1..1000})")")" >one
	for _ in {1..200}; do cat one; done | cat base - >wide
	run 1 collapse-stacks wide
	assert_has err 'past the limit'
}

run_tests
