# shellcheck shell=bash
# Bash completion for the four commands. The options come from each command's own --help.

_perfflame() {
	local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} choices i
	COMPREPLY=()
	for ((i = 1; i < COMP_CWORD; i++)); do
		[ "${COMP_WORDS[i]}" != -- ] || return 0
	done
	# Bash splits --option=value at the sign.
	[ "$option" != = ] || option=${COMP_WORDS[COMP_CWORD - 2]}
	[ "$word" != = ] || word=
	case $option in
	--input-format) choices='perf script folded diff jfr' ;;
	--format) choices='folded pprof' ;;
	--unwind) choices='auto fp dwarf vm vmx' ;;
	--weight) choices='period samples' ;;
	--profiler) choices='perf jfr async-profiler' ;;
	--sort) choices='name width' ;;
	--color | --colors) choices='hot mem io wakeup chain java js perl red green blue aqua yellow purple orange' ;;
	--bgcolor | --bgcolors) choices='yellow blue green grey' ;;
	*)
		[[ $word == -* ]] || return 0
		choices=$("$1" --help | sed -En 's/^  (-., )?(--[a-z-]+).*/\2/p')
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _perfflame collapse-stacks flamegraph flamegraph-record flamegraph-report
