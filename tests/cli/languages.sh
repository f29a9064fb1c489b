#!/bin/bash
# Names that take more than a symbol and a demangler: stripped Go, and Ada.
# shellcheck source=tests/cli/symbols_lib.sh
. "$(dirname "$0")/symbols_lib.sh"

# check_go [OPTION]...: stripped, a program has the frames and lines that LLVM finds in its DWARF.
check_go() {
	need go llvm-symbolizer llvm-nm
	export GOCACHE=$scratch/go-cache GOPATH=$PWD/path GO111MODULE=off
	go build "$@" -o whole "$programs/known_stack.go"
	"${strip:-strip}" whole -o stripped
	# Go's table also has the wrappers of methods, which its DWARF leaves out.
	llvm-nm -S whole | awk '$3 ~ /[tT]/ && $4 ~ /^(main\.|runtime\.(gc|map|malloc))/ { print $1, $2 }' |
		while read -r start size; do
			for ((at = 0; at < 16#$size; at += 28)); do printf '0x%x\n' $((16#$start + at)); done
		done >probe
	llvm-symbolizer --obj whole --basenames <probe |
		awk -v RS= -F '\n' '{ line = ""
			for (i = 1; i < NF; i += 2) { sub(/:[0-9]+$/, "", $(i + 1)); sub(/\.abi0$/, "", $i); line = $i ":" $(i + 1) (i > 1 ? ";" : "") line }
			print line }' >want
	symbolize --srcline stripped <probe >got
	assert_between "$(grep -c ';' want)" 100 100000
	paste want got | awk -F '\t' '$1 !~ /\?\?/ && $1 != $2' >different
	assert_eq "$(head -3 different)" ''
	assert_eq "$(symbolize --no-inline stripped <probe)" "$(sed 's/:.*//' got)"
}

test_stripped_go() {
	check_go
}

test_stripped_go_that_is_relocated() {
	check_go -buildmode=pie
}

# lld leaves the pointers to their relocations, and the table gets no section of its own.
test_stripped_go_from_an_external_linker() {
	need gcc ld.lld
	check_go -buildmode=pie -ldflags='-linkmode=external -extldflags=-fuse-ld=lld'
}

test_stripped_go_for_aarch64() {
	need aarch64-linux-gnu-strip
	GOARCH=arm64 strip=aarch64-linux-gnu-strip check_go
}

test_names_are_adas_only_where_gnat_was_used() {
	need gcc nm
	echo 'void shop__cart__Oadd__2(void) {} void _ada_main(void) {} int main(void) { return 0; }' >app.c
	gcc app.c -o app
	lines "$(address app shop__cart__Oadd__2)" "$(address app _ada_main)" >probe
	expect "$(lines shop__cart__Oadd__2 _ada_main)" app
	gcc app.c -Wl,--defsym=__gnat_initialize=0 -o app
	expect "$(lines 'shop.cart."+"' main)" app
}

run_tests
