# shellcheck shell=bash
# What the command-line tests share. A test file sources this, defines functions named test_*, and
# ends with run_tests. Each runs under "set -e" in an empty folder, with the commands on PATH.
# To run some by hand: PF_BUILDDIR=build bash tests/cli/NAME.sh [test_name]...

top=$(cd "${PF_SRCDIR:-$(dirname "${BASH_SOURCE[0]}")/../..}" && pwd)
build=$(cd "${PF_BUILDDIR:-$top}" && pwd)
shared=${PF_SHARED:-$top/../shared}
scratch=$(mktemp -d)
selected=("$@")
trap 'rm -rf "$scratch"' EXIT
export PATH="$build/bin:$PATH" LC_ALL=C PERF_BUILDID_DIR=$scratch/perf-cache
unset DEBUGINFOD_URLS JAVA_TOOL_OPTIONS
exec </dev/null

# Fails the test. The mark does so even from $(...) or <(...), whose exit status nobody sees.
fail() {
	echo "FAILED at ${FUNCNAME[*]:1:3} (lines ${BASH_LINENO[*]:0:3}): $*" >&2
	: >"$scratch/failed"
	exit 1
}

# The trap for a command that fails unchecked. That ends the test, except within $(...) or <(...).
# There grep may well find nothing, but a crash, a missing program or a failure of ours leaves the mark.
on_error() {
	local status=$1 line=$2 command=$3
	if ((BASH_SUBSHELL == 1)) || [[ $status =~ ^(126|127|134|135|139)$ ]] ||
		[[ $status != 141 && $command =~ ^(collapse-stacks|flamegraph) ]]; then
		: >"$scratch/failed"
		echo "FAILED at ${FUNCNAME[*]:1:3} (line $line), with status $status: $command" >&2
	else
		echo "status $status in a subshell at line $line: $command" >&2
	fi
}

# Skips the test for something that this machine lacks or forbids. The reason must never be chance or
# what our own commands did. CI fails on any reason that is not in .ci/allowed-skips.
skip() {
	echo "$*" >"$scratch/skipped"
	exit 0
}

# Skips the test unless every named program is installed.
need() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

# Skips the test unless configure found the optional dependency, such as LZMA.
need_feature() {
	grep -q "define HAVE_$1 1" "$build/config.h" || skip "built without $1"
}

# Skips the test unless a program that is built without any special flags can load libperfflame.so.
need_shared_library() {
	[ -e "$build/lib/.libs/libperfflame.so" ] || skip "built with --disable-shared"
	! grep -q '^CFLAGS.*-fsanitize' "$build/Makefile" || skip "the library needs a sanitizer's runtime"
}

need_shared() {
	[ -d "$shared/corpus" ] || skip "../shared is absent"
}

# Skips the test unless perf may record call chains of the event (default cpu-clock, then any options).
need_perf() {
	need perf
	[ $# -gt 0 ] || set -- cpu-clock
	local mark="$scratch/may-record-${*//[^a-z]/_}"
	[ -e "$mark" ] || perf record -q -N -B --no-bpf-event -g -e "$@" -o "$mark" -- true >/dev/null 2>&1 ||
		{ rm -f "$mark" && skip "perf may not record $* here"; }
}

# Skips the test unless perf may record, and was built with the option. Recording must then succeed.
need_perf_with() {
	need_perf
	if [ "$1" = -z ]; then
		[[ $(perf version --build-options) == *' zstd: [ on'* ]]
	else
		[[ $(perf record --list-opts) == *"$1 "* ]]
	fi || skip "perf has no $1"
}

# perf record, quietly, on cpu-clock, and leaving perf's cache alone.
record() {
	perf record --quiet --no-buildid-cache --no-bpf-event -e cpu-clock "$@"
}

# run STATUS COMMAND...: runs a command into the files out and err, and checks its exit status.
run() {
	local want=$1 got=0
	shift
	"$@" >out 2>err || got=$?
	[ "$got" = "$want" ] || fail "'$*' exited with $got, not $want: $(head -c 2000 err)"
}

assert_eq() {
	[ "$1" = "$2" ] || fail "got '$1', expected '$2'"
}

# assert_has FILE REGEX, assert_lacks FILE REGEX: extended regular expressions.
assert_has() {
	# Counting reads a pipe to its end, so that its writer does not fail.
	[[ $(grep -aEc -- "$2" "$1") == [1-9]* ]] || fail "$1 lacks /$2/: $(head -c 2000 "$1")"
}

assert_lacks() {
	local found status=0
	found=$(grep -aE -m3 -- "$2" "$1" | tr -d '\0'; exit "${PIPESTATUS[0]}") || status=$?
	[ "$status" != 0 ] || fail "$1 has /$2/: ${found:0:2000}"
	[ "$status" = 1 ] || fail "$1 cannot be searched for /$2/"
}

# assert_between VALUE LOW HIGH
assert_between() {
	awk -v v="$1" -v low="$2" -v high="$3" 'BEGIN { exit !(v == v + 0 && v >= low && v <= high) }' ||
		fail "'$1' is not between $2 and $3"
}

# weight FILE [REGEX]: the summed weight of the folded lines that match.
weight() {
	{ grep -aE -- "${2:-}" "$1" || [ $? = 1 ] || fail "$1 cannot be searched for /${2:-}/"; } |
		awk '{ sum += $NF } END { printf "%.0f\n", sum }'
}

# share FILE REGEX [WHOLE-REGEX]: that weight as a percentage. A share of nothing is "none", which
# lies between no bounds.
share() {
	awk -v part="$(weight "$1" "$2")" -v whole="$(weight "$1" "${3:-}")" \
		'BEGIN { if (whole) printf "%.2f\n", 100 * part / whole; else print "none" }'
}

# What a failed test left in the folder $1: the last messages, and the heaviest stacks.
show_leavings() {
	local file
	for file in "$1"/{err,folded.err}; do
		[ ! -f "$file" ] || tail -n 5 "$file" | cut -c1-300 | sed "s|^|${file##*/}: |"
	done
	for file in "$1"/{out,folded}; do
		[ ! -f "$file" ] || grep -aE ';.* [0-9]+$' "$file" | awk '{ print $NF, $0 }' | sort -rn | head -n 5 |
			cut -d' ' -f2- | sed -E "s/^(.{80}).+(.{200})$/\1...\2/; s|^|${file##*/}: |"
	done
}

run_tests() {
	local count=0 name title status
	[ ${#selected[@]} -gt 0 ] || mapfile -t selected < <(compgen -A function test_)
	echo "1..${#selected[@]}"
	for name in "${selected[@]}"; do
		count=$((count + 1))
		title=${name#test_}
		title="$count - ${title//_/ }"
		rm -f "$scratch"/{skipped,failed}
		mkdir "$scratch/$count"
		(
			set -eE -o pipefail
			trap 'on_error $? $LINENO "$BASH_COMMAND"' ERR
			cd "$scratch/$count"
			"$name"
		) >"$scratch/log" 2>&1
		status=$?
		if [ $status != 0 ] || [ -e "$scratch/failed" ]; then
			echo "not ok $title"
			{ show_leavings "$scratch/$count"; cat "$scratch/log"; } | awk '{ print "# " $0 }'
		elif [ -e "$scratch/skipped" ]; then
			echo "ok $title # SKIP $(cat "$scratch/skipped")"
		else
			echo "ok $title"
		fi
		rm -rf "${scratch:?}/$count"
	done
}
