# shellcheck shell=bash
# Bash completion. Each command knows its options and their values; where it offers none, Bash
# offers files.

_perfflame() {
	mapfile -t COMPREPLY < <("${1/#\~\//$HOME/}" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}

complete -o default -F _perfflame \
	collapse-stacks flamegraph flamegraph-record flamegraph-report flamegraph-top
