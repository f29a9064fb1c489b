# shellcheck shell=bash
# What the tests of filters, reports and pprof share. Source it after tests/cli/lib.sh.

# sample THREAD PID/TID CPU TIME PERIOD EVENT FRAME...: one sample as perf script prints it. The
# frames start at the root. Each is "name", which is in /bin/app, or "name@module".
sample() {
	local i frame
	printf '%s %s [%03d] %s: %s %s:\n' "${@:1:6}"
	for ((i = $#; i > 6; i--)); do
		frame=${!i}
		[[ $frame = *@* ]] || frame+=@/bin/app
		case $frame in
		*@\[kernel*) printf '\tffffffff8100%04x' $((16 * i)) ;;
		*) printf '\t%x' $((4096 * i)) ;;
		esac
		printf ' %s (%s)\n' "${frame%@*}" "${frame##*@}"
	done
	echo
}

# samples COUNT FRAME...: that many samples of a millisecond each.
samples() {
	local text i
	text=$(sample app 1/1 0 1.000000 1000000 cpu-clock "${@:2}")
	for ((i = 0; i < $1; i++)); do
		printf '%s\n\n' "$text"
	done
}
