#!/usr/bin/env bash
# The tests' own tools: a check that cannot fail, or a failure that is not shown, hides faults.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# script FILE BODY...: a test file with one test for each body.
script() {
	local body count=0
	{
		printf '. %q\n' "$top/tests/cli/lib.sh"
		for body in "${@:2}"; do
			printf 'test_case_%02d() {\n%s\n}\n' $((++count)) "$body"
		done
		echo run_tests
	} >"$1"
}

# shellcheck disable=SC2016
test_checks_fail_when_there_is_nothing_to_check() {
	local bodies=(
		'assert_lacks absent word'
		'echo text >file; assert_lacks file "("'
		'echo word >file; assert_lacks file word'
		'assert_has absent word'
		'assert_eq "$(weight absent)" 0'
		'assert_between "$(share absent word)" 0 5'
		'echo "a 1" >file; assert_between "$(share file "b;c" b)" 0 5'
		'assert_between "" 0 5'
		'assert_between "1 2" 0 5'
		'assert_eq "$(collapse-stacks absent)" "$(collapse-stacks absent)"'
		'assert_lacks <(collapse-stacks absent) word'
		'assert_eq "$(no-such-program)" ""'
		'assert_eq "$(sh -c "kill -SEGV \$\$")" ""'
		': "$(assert_eq 1 2)"'
		'false | cat; true'
		'run 0 false'
	)
	script cases.sh "${bodies[@]}"
	PF_SRCDIR=$top PF_BUILDDIR=$build bash cases.sh >out
	assert_lacks out '^ok'
	assert_eq "$(grep -c '^not ok' out)" ${#bodies[@]}
}

# suite BODY...: a build folder whose "make check" runs these tests, and after them many that pass.
suite() {
	need make
	local driver=$top/build-aux/tap-driver.sh
	mkdir -p tests
	script tests/first.sh "$@"
	script tests/second.sh true true true
	cat >Makefile <<-END
		check: first second
		first second: ; @bash '$driver' --test-name tests/\$@.sh --log-file tests/\$@.log \\
		    --trs-file tests/\$@.trs -- bash tests/\$@.sh && ! grep -Eq 'FAIL|ERROR' tests/\$@.trs
	END
	export PF_SRCDIR=$top PF_BUILDDIR=$build MAKEFLAGS=k
	unset PF_ALLOWED_SKIPS
}

test_the_output_ends_with_the_cause_of_a_failure() {
	suite 'seq 1000; assert_eq apples pears' true
	run 2 "$top/tests/run" .
	assert_has out '^4 passed, 1 failed, 0 skipped$'
	tail -n 50 out >end
	assert_has end '^FAIL: tests/first.sh 1 - case 01$'
	assert_has <(tail -n 1 out) "got 'apples', expected 'pears'"

	echo 'echo 1..1; echo the last words >&2; exit 3' >tests/first.sh
	run 2 "$top/tests/run" .
	assert_has <(tail -n 4 out) 'the last words'
}

test_only_the_listed_skips_are_allowed() {
	suite 'skip "../shared is absent"' 'skip "perf may not record a here"' 'skip "perf may not record b here"'
	PF_ALLOWED_SKIPS=allowed
	printf '%s\n' '# Reasons' '' '\.\./shared is absent' 'perf may not record .*' >allowed
	export PF_ALLOWED_SKIPS
	run 0 "$top/tests/run" .
	assert_eq "$(grep WARNING out)" 'WARNING: PERF MAY NOT RECORD HERE, SO 2 TESTS DID NOT RUN.'

	script tests/first.sh 'need no-such-program'
	run 1 "$top/tests/run" .
	assert_eq "$(tail -n 1 out)" 'tests/first 1 - case 01: no-such-program is not installed'
}

run_tests
