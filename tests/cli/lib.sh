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

fail() {
	echo "FAILED at ${FUNCNAME[*]:1:3} (lines ${BASH_LINENO[*]:0:3}): $*" >&2
	exit 1
}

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
	grep -aEq -- "$2" "$1" || fail "$1 lacks /$2/: $(head -c 2000 "$1")"
}

assert_lacks() {
	! grep -aEq -- "$2" "$1" || fail "$1 has /$2/: $(grep -aE -m3 -- "$2" "$1" | head -c 2000)"
}

# assert_between VALUE LOW HIGH
assert_between() {
	awk -v v="$1" -v low="$2" -v high="$3" 'BEGIN { exit !(v != "" && v >= low && v <= high) }' ||
		fail "$1 is not between $2 and $3"
}

# weight FILE [REGEX]: the summed weight of the folded lines that match.
weight() {
	{ grep -aE -- "${2:-}" "$1" || true; } | awk '{ sum += $NF } END { printf "%.0f\n", sum }'
}

# share FILE REGEX [WHOLE-REGEX]: that weight as a percentage.
share() {
	awk -v part="$(weight "$1" "$2")" -v whole="$(weight "$1" "${3:-}")" \
		'BEGIN { printf "%.2f\n", whole ? 100 * part / whole : 0 }'
}

run_tests() {
	local count=0 name title status
	[ ${#selected[@]} -gt 0 ] || mapfile -t selected < <(compgen -A function test_)
	echo "1..${#selected[@]}"
	for name in "${selected[@]}"; do
		count=$((count + 1))
		title=${name#test_}
		title="$count - ${title//_/ }"
		rm -f "$scratch/skipped"
		mkdir "$scratch/$count"
		(
			set -eE -o pipefail
			trap 'echo "FAILED at line $LINENO: $BASH_COMMAND" >&2' ERR
			cd "$scratch/$count"
			"$name"
		) >"$scratch/log" 2>&1
		status=$?
		if [ $status != 0 ]; then
			echo "not ok $title"
			sed 's/^/# /' "$scratch/log"
		elif [ -e "$scratch/skipped" ]; then
			echo "ok $title # SKIP $(cat "$scratch/skipped")"
		else
			echo "ok $title"
		fi
		rm -rf "${scratch:?}/$count"
	done
}
