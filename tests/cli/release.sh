#!/usr/bin/env bash
# The two promises to users of release 0.1: their programs and scripts keep working without a change
# or a rebuild, and what they stored still opens whole. tests/data/release-0.1/README has the files.
# shellcheck source=tests/cli/record_lib.sh
. "$(dirname "$0")/record_lib.sh"

old=$top/tests/data/release-0.1
# The binaries of this machine must not add names.
export HOME=$scratch

unpack() {
	need tar xz gzip
	tar -xmf "$old/stored.tar.xz"
	cp "$old/script.txt" .
}

# replay TRANSCRIPT: its commands print what they printed then.
replay() {
	local command
	sed -n 's/^\$ //p' "$old/$1" | while IFS= read -r command; do
		echo "\$ $command"
		bash -o pipefail -c "$command" 2>>messages </dev/null || echo "status $?"
	done >replayed
	diff -u "$old/$1" replayed
}

old_symbols() {
	grep -Eo 'pf_[a-z_]+' "$old/perfflame.sym" | sort
}

# Links client.c with a stand-in for the old library, so that it asks for the old name and versions.
build_client() {
	need gcc
	need_shared_library
	old_symbols | sed 's/.*/void &(void) {}/' >stand-in.c
	gcc -shared -fPIC "-Wl,-soname,libperfflame.so.0,--version-script=$old/perfflame.sym" stand-in.c -o stand-in.so
	gcc -Wall -Wextra -Werror "$old/client.c" stand-in.so -Wl,-z,now -o client
	export LD_LIBRARY_PATH=$build/lib/.libs
}

test_an_old_program_runs_without_a_rebuild() {
	unpack
	build_client
	run 0 ./client
	diff -u "$old/client.out" out
	assert_has client.svg '>An old client<'
	assert_has client.maps /srv/app/steps
	assert_eq "$(collapse-stacks client.pb.gz)" $'app;main;parse 90\napp;main;render 110'
	grep -Eo 'pf_[a-z_]+\(' "$old/client.c" | tr -d '(' | sort -u | diff <(old_symbols) -
}

test_an_old_program_records() {
	need_recorder
	build_client
	run 7 ./client awk 'BEGIN { for (i = 0; i < 3e6; i++) s += i; exit 7 }'
	run 0 collapse-stacks recorded
	assert_has out '^awk;'
}

test_the_old_symbol_version_is_frozen() {
	need nm
	need_shared_library
	nm -D --defined-only "$build/lib/.libs/libperfflame.so.0" | sed -En 's/.* T (.*)@PERFFLAME_0\.1$/\1/p' |
		tr -d @ | sort | diff <(old_symbols) -
}

test_constants_fields_and_prototypes_are_unchanged() {
	need gcc
	gcc -E -P "$old/perfflame.h" >declarations
	{
		printf '#include "perfflame.h"\n#include <stdio.h>\n'
		# To declare a function again with another type is an error.
		tr '\n' ' ' <declarations | grep -Eo '(__attribute__\(\(visibility|typedef [a-z]+ pf_)[^;]*;'
		echo 'int main(void) {'
		grep -Eo '\bPF_[A-Z0-9_]+' declarations | sort -u | sed 's/.*/printf("& %d\\n", &);/'
		awk '/^struct pf_.* \{/ { type = $1 " " $2; next } /^\}/ { type = "" }
			type { gsub(/[*;]/, "", $NF); print "printf(\"" type " " $NF " %zu %zu\\n\", offsetof(" type ", " $NF "),",
				"sizeof(((" type " *)0)->" $NF "));" }' declarations
		echo '}'
	} >layout.c
	assert_eq "$(grep -c visibility layout.c)" "$(old_symbols | wc -l)"
	gcc -I"$old" layout.c -o before
	gcc -I"$top/lib" layout.c -o after
	./before >expected
	assert_has expected '^PF_READ_KEEP_ORDER 262144$'
	assert_has expected '^struct pf_recorder_opts frequency [0-9]+ 4$'
	./after | diff expected -
}

test_every_old_option_is_still_offered() {
	local command long rest value short
	while read -r command long rest; do
		[ -e "$command.help" ] || "$command" --help >"$command.help"
		short='(-., )?' value='(\[|  |$)'
		[[ $rest != *-? ]] || short="${rest: -2}, "
		[[ $rest != [A-Z]* ]] || value=' [A-Z]'
		assert_has "$command.help" "^ +$short$long$value"
	done <"$old/options"
}

test_old_options_mean_what_they_meant() {
	unpack
	replay options.transcript
}

test_old_drawing_options_still_change_the_picture() {
	unpack
	local option inputs
	printf 'parse\thref=parse.html\n' >links
	for option in --title=T --subtitle=T --notes=T --width=600 --height=20 --minwidth=50% --fonttype=serif \
		--fontsize=9 --fontwidth=30 --nametype=T --colors={hot,mem,io,java,js} --bgcolors={blue,#102030} --hash --random \
		--sort=width --reverse --inverted --flamechart --negate --factor=2 --total=200 --nameattr=links \
		--encoding=ISO-8859-1 --countname=bytes; do
		inputs=(before.folded)
		[ "$option" != --negate ] || inputs=(--diff before.folded after.folded)
		run 0 flamegraph -o plain.svg "${inputs[@]}"
		run 0 flamegraph "$option" "${inputs[@]}"
		assert_has out '</svg>'
		! cmp -s out plain.svg || fail "$option changes nothing"
	done
	run 0 flamegraph --cp before.folded
	assert_has palette.map '^parse->rgb'
}

test_stored_folders_give_the_stacks_that_they_gave() {
	unpack
	replay stored.transcript
}

test_stored_saved_profiles_give_the_stacks_of_their_folders() {
	unpack
	local folder
	for folder in native off-cpu java java-vm jfr; do
		rm -r "$folder"
		cp "$top/tests/data/saved/$folder.flame" "$folder"
	done
	replay stored.transcript
}

test_stored_saved_profiles_keep_their_details() {
	cp "$top"/tests/data/saved/*.flame .
	run 0 collapse-stacks --strict --host --cpu --tid --all --srcline --signatures version-1.flame
	assert_eq "$(cat out)" "web1;CPU-0;app-7/9;acme.Engine.run(long)_[j] 5
web1;CPU-1;app-7/8;[libc.so.6];outer(long):a.cc:9;ns::inner(int):a.h:3_[i] 10"
	run 0 collapse-stacks --weight runtime --field-frame comm version-1.flame
	assert_eq "$(cat out)" "app;schedule;a b 52"
	run 0 collapse-stacks --strict --srcline twins.flame
	assert_eq "$(cat out)" 'twins;[libc.so.6];main:twins.c:25;pear_tree:twins.c:20;in_pear_tree:twins.c:21 50000000'
	# By "perf script -F tod", three of its ten samples lie in this range.
	TZ=UTC run 0 collapse-stacks --no-inline --addrs --weight samples --time 05:45:56.4,05:45:56.5 twins.flame
	assert_eq "$(cat out)" 'twins;[libc.so.6 <27249>];main;pear 3'
	cat twins.flame native.flame >both.flame
	run 0 collapse-stacks --strict --host --weight samples both.flame
	assert_eq "$(weight out '^example;steps;') $(weight out '^web2;twins;')" '8 10'
}

test_stored_folders_open_in_every_command_and_stay_as_they_are() {
	unpack
	need jq
	local folder folders=(native off-cpu java java-vm jfr)
	find "${folders[@]}" -type f -exec cksum {} + | sort >before
	for folder in "${folders[@]}"; do
		run 0 flamegraph --strict "$folder"
		assert_has out '<title>(Steps\.)?compute '
		run 0 flamegraph-top --strict "$folder"
		assert_has out 'compute'
		run 0 collapse-stacks --strict --format profile -o "$folder.flame" "$folder"
		collapse-stacks "$folder" >expected
		collapse-stacks "$folder.flame" | diff expected -
	done
	run 0 flamegraph-report --strict -o new "${folders[@]}"
	assert_eq "$(jq '[.profiles[] | select(.samples > 0)] | length' new/summary.json)" 5
	find "${folders[@]}" -type f -exec cksum {} + | sort | diff before -
}

test_a_stored_folder_can_be_recorded_into_again() {
	need_recorder
	unpack
	echo mine >java/notes.txt
	run 0 flamegraph-record -o java -- awk 'BEGIN { for (i = 0; i < 3e6; i++) s += i }'
	assert_eq "$(find java -name '*.jvm' -o -name notes.txt)" java/notes.txt
}

# assert_summary_kept FOLDER STATUS ARGUMENT...: a report written over the stored one has all its values,
# under the same keys. Only messages may be worded anew.
assert_summary_kept() {
	cp "$1/summary.json" stored.json
	touch -d @0 "$1/summary.json"
	run "$2" flamegraph-report -o "$1" "${@:3}"
	[ "$(stat -c %Y "$1/summary.json")" != 0 ] || fail "the report was not written"
	jq -c --slurpfile new "$1/summary.json" 'paths(type != "object" and type != "array") as $path |
		[$path, getpath($path), ($new[0] | getpath($path))] |
		select(if $path[-1] == "error" then .[2] | type != "string" else .[1] != .[2] end)' stored.json >changed
	assert_eq "$(cat changed)" ''
}

test_summaries_keep_their_keys_and_values() {
	unpack
	need jq
	assert_summary_kept report 1 --baseline before.folded --fail-if 'parse>50' --fail-if-grew 'render>5' \
		after.folded bad.folded
	assert_summary_kept report-of-folders 3 --fail-if 'compute>50' native jfr
}

run_tests
