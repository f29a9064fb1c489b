#!/bin/bash
# Inputs that are large in one way, and files that change while they are read. The recordings are built.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

need_plain_build() {
	! grep -q '^CFLAGS.*-fsanitize' "$build/Makefile" || skip "a sanitizer has its own allocator and handlers"
}

# make_programs N: copies of a program, and a recording with three samples in spin() of each in turn.
make_programs() {
	need gcc nm
	echo 'int spin(int n) { return n * 3 + 1; } int main(void) { return spin(2); }' >p.c
	gcc -g -O0 -pie -fPIE p.c -o p
	seq -f 'p%g' "$1" | xargs -n 200 sh -c 'tee "$@" <p' sh >/dev/null
	"$build/tests/helpers/many_programs" "$PWD/p" "$1" "$(nm p | awk '$3 == "spin" { print $1 }')" >perf.data
}

test_thousands_of_binaries_are_all_named_in_little_memory() {
	need time
	need_plain_build
	make_programs 2000
	command time -f %M -o peak collapse-stacks -j 2 --weight samples --srcline -o out perf.data
	assert_eq "$(cat out)" 'p;spin:p.c:1 6000'
	# With all of them open it takes over 150 MB.
	assert_between "$(cat peak)" 1 90000
}

test_a_file_that_is_cut_while_it_is_read_is_an_error() {
	need_plain_build
	make_programs 1
	gcc -D_GNU_SOURCE -shared -fPIC "$top/tests/programs/cut_when_mapped.c" -o cut.so -ldl
	for file in p1 perf.data; do
		CUT_FILE=$file LD_PRELOAD=$PWD/cut.so run 1 collapse-stacks -o result perf.data
		assert_has err "^collapse-stacks: /.*/$file: it was cut short"
		[ ! -e result ] || fail "there is an output"
	done
}

run_tests
