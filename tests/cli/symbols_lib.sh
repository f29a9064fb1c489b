# shellcheck shell=bash
# What the tests of symbols share.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

programs=$top/tests/programs
export PERF_BUILDID_DIR=cache

# Prints the names of the addresses on standard input, and leaves the warnings in the file err.
symbolize() {
	timeout 60 "$build/tests/helpers/symbolize" "$@" 2>err
}

# address FILE SYMBOL [OFFSET]
address() {
	local value
	value=$(nm "$1" | awk -v name="$2" '$3 == name { print $1 }')
	[ -n "$value" ] || fail "$1 has no symbol $2"
	printf '%x\n' $((0x$value + ${3:-0}))
}

build_id() {
	readelf -n "$1" 2>/dev/null | awk '/Build ID/ { print $3 }'
}

# store FILE FOLDER ID SUFFIX: copies a file to its place in a .build-id folder.
store() {
	install -D "$1" "$2/.build-id/${3:0:2}/${3:2}$4"
}

# Builds app from sym_inline.c with any further options, and puts the address of its marker in probe.
build_app() {
	need "${compiler:=gcc}" nm objcopy readelf
	"$compiler" -O1 -g -Wl,--build-id "$@" "$programs/sym_inline.c" -o app
	address app marker >probe
}

# Moves the symbols and DWARF of app to app.debug.
split_app() {
	objcopy --only-keep-debug app app.debug
	objcopy --strip-all app
}

# expect NAMES [OPTION]... PATH: the addresses in the file probe get these names, and no warning.
expect() {
	assert_eq "$(symbolize "${@:2}" <probe)" "$1"
	assert_eq "$(cat err)" ""
}

# expect_warning REGEX NAMES [OPTION]... PATH: the same with one warning.
expect_warning() {
	assert_eq "$(symbolize "${@:3}" <probe)" "$2"
	assert_has err "$1"
	assert_eq "$(wc -l <err)" 1
}

lines() {
	printf '%s\n' "$@"
}
