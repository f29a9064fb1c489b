#!/usr/bin/env bash
# What "make install" leaves: commands, library, header, man pages and completion.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# Installs once under a staging folder, and sets prefix and libdir to the places in it.
stage() {
	need make pkg-config
	[ -d "$scratch/stage" ] || MAKEFLAGS='' make -s -C "$build" install DESTDIR="$scratch/stage" >/dev/null
	PKG_CONFIG_PATH=$(dirname "$(find "$scratch/stage" -name perfflame.pc)")
	export PKG_CONFIG_PATH
	prefix=$scratch/stage$(pkg-config --variable=prefix perfflame)
	libdir=$(dirname "$PKG_CONFIG_PATH")
}

test_the_library_exports_exactly_the_header() {
	stage
	need nm readelf
	need_shared_library
	nm -D --defined-only "$libdir/libperfflame.so" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort >exported
	grep -A1 '^PF_API' "$top/lib/perfflame.h" | grep -Eo '\bpf_[a-z_]+\(' | tr -d '(' | grep -v '_fn$' | sort -u >declared
	diff declared exported
	readelf -d "$libdir/libperfflame.so" >dynamic
	assert_has dynamic 'SONAME.*libperfflame\.so\.0'
}

test_the_header_compiles_as_c11_and_as_cxx() {
	need gcc g++
	gcc -std=c11 -pedantic -Wall -Wextra -Werror -fsyntax-only -x c "$top/lib/perfflame.h"
	g++ -std=c++11 -pedantic -Wall -Wextra -Werror -fsyntax-only -x c++ "$top/lib/perfflame.h"
}

test_the_commands_use_only_the_public_header() {
	grep -h '^#include "' "$top"/bin/*.[ch] >includes
	assert_lacks includes /
}

test_the_example_program_visits_and_draws() {
	stage
	need gcc
	need_shared_library
	# shellcheck disable=SC2046
	gcc -Wall -Werror "$prefix/share/flamegraph/draw.c" \
		$(PKG_CONFIG_SYSROOT_DIR=$scratch/stage pkg-config --cflags --libs perfflame) -o draw
	LD_LIBRARY_PATH=$libdir run 0 ./draw "$top/tests/data/perf-map/example.data" out.svg
	# perf script counts 2490 samples in this recording.
	assert_has out '^2490 samples, 2[0-9]{3} in JIT-compiled code$'
	assert_has out.svg '<title>acme.Engine.hotInlined \('
}

test_a_copied_command_works_alone() {
	stage
	cp "$prefix/bin/flamegraph" .
	echo 'a;b 1' | ./flamegraph >out.svg
	assert_has out.svg '<script'
}

test_man_pages_render_cleanly() {
	stage
	need groff
	local command
	for command in collapse-stacks flamegraph flamegraph-record flamegraph-report flamegraph-top; do
		run 0 groff -man -ww -Tascii "$prefix/share/man/man1/$command.1"
		assert_eq "$(cat err)" ''
	done
}

test_completion_offers_options_and_their_values() {
	stage
	# shellcheck source=bin/perfflame.bash
	. "$prefix/share/bash-completion/completions/flamegraph"
	COMP_WORDS=(flamegraph --flame) COMP_CWORD=1
	_perfflame flamegraph
	assert_eq "${COMPREPLY[*]}" --flamechart
	COMP_WORDS=(flamegraph --unwind "=" v) COMP_CWORD=3
	_perfflame flamegraph
	assert_eq "${COMPREPLY[*]}" 'vm vmx'
}

run_tests
