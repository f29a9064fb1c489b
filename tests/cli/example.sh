#!/usr/bin/env bash
# What a user sees first, on any machine: the example that ./quickstart draws, and the manual.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

examples=$top/docs/examples
example=$examples/shop/perf.data

test_every_frame_has_a_name_and_needs_no_binary() {
	run 0 collapse-stacks --strict --all --weight samples "$example"
	assert_eq "$(cat err)" ''
	# perf script counts 1143 samples, and they are of these two threads.
	assert_eq "$(weight out '^(worker|reloader);java\.lang\.Thread\.run_\[0\];')" 1143
	assert_lacks out ';(\[|Interpreter)'
	assert_has out 'Shop\.bench_\[0\];Shop\.render_\[j\];java\.lang\.String\.format_\[i\];.*exc_page_fault_\[k\]'
	run 0 flamegraph-top --by module --format tsv "$example"
	assert_eq "$(cut -f5 out)" $'name\nperfflame-29861.jvm\n[kernel.kallsyms]'
}

test_the_timeline_shows_the_stall() {
	run 0 flamegraph "$example"
	assert_has out 'bursts of.*reloader'
	# While it holds the lock, no worker runs.
	run 0 collapse-stacks --time 3.3,3.6 "$example"
	assert_eq "$(share out '^reloader;.*;Shop\.reload')" 100.00
}

test_the_lines_are_those_of_the_source() {
	run 0 flamegraph-top --lines Shop.reload --sort total -n 1 --source-dir "$examples" "$example"
	assert_has out 'if \(seen\.contains\(name\)\)'
	assert_eq "$(cat err)" ''
}

test_the_walkthrough_shows_what_its_commands_print() {
	local line commands=0
	while IFS= read -r line; do
		case $line in
		'    $ '*) (cd "$examples" && COLUMNS=100 LC_ALL=C.UTF-8 bash -c "${line#*$ }") >out && commands=$((commands + 1)) ;;
		'    '*%* | '    '*Time*) grep -qFx -- "${line#    }" out || fail "it does not print '$line'" ;;
		esac
	done <"$top/docs/walkthrough.md"
	assert_eq $commands 4
}

test_the_links_of_the_manual_lead_somewhere() {
	local page link target links=0
	for page in "$top/README.md" "$top"/docs/*.md; do
		while read -r link; do
			target=${link%%#*}
			target=${target:+${page%/*}/$target}
			[ -e "${target:=$page}" ] || fail "$page links to $link, which does not exist"
			links=$((links + 1))
			[[ $link = *#* ]] || continue
			sed -n 's/^##* //p' "$target" | tr -cd 'A-Za-z0-9_ \n-' | tr 'A-Z ' 'a-z-' >headings
			grep -qFx -- "${link#*#}" headings || fail "$page links to $link, which is no heading"
		done < <(grep -oP '\]\(\K[^) ]+(?=\))' "$page" || true)
	done
	assert_between $links 50 1000
}

run_tests
