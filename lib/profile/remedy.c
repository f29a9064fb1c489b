/* The recorder's wordings name their command, because any of the commands may print them. */
#include "profile/remedy.h"

#define RECORDER "record with flamegraph-record "
/* perf takes the last size that it is given. Only root may lock this much memory. */
#define LARGER_BUFFER "record as root with flamegraph-record --perf-option=-m16M"
#define PERF_SWITCHES "-e context-switches/period=1/ --switch-events -g -- COMMAND"

/* In the order of enum pf_maker. Without the last, the recorder has one wording. */
static const char *const wordings[][PF_MAKER_COUNT] = {
	[PF_REMEDY_LOSE_NO_SAMPLES] = {
		"record with a larger buffer (-m) or a lower rate (-F)",
		LARGER_BUFFER ", or at a lower rate (-F)",
		RECORDER "--stack-size 8192, or at a lower rate (-F)",
	},
	[PF_REMEDY_LOSE_NO_MAPPINGS] = {
		"if records were lost, record with a larger -m; with --switch-output, the mapping "
		"may be in an earlier piece",
		"if records were lost, " LARGER_BUFFER,
		"if records were lost, " RECORDER "--stack-size 8192",
	},
	[PF_REMEDY_LOSE_NO_SWITCHES] = {
		"record every switch, with -e context-switches/period=1/ --switch-events and a "
		"large enough -m",
		LARGER_BUFFER,
		RECORDER "--stack-size 8192",
	},
	[PF_REMEDY_READ_ALL_MAPS] = {
		"record with perf record --proc-map-timeout 60000",
		RECORDER "--perf-option=--proc-map-timeout=600000",
	},
	[PF_REMEDY_FRAME_POINTERS] = {
		"build with frame pointers and record with --call-graph fp",
		"build with frame pointers and " RECORDER "--unwind fp",
	},
	[PF_REMEDY_COPY_STACKS] = {
		"record with perf record --call-graph dwarf",
		RECORDER "--unwind dwarf",
	},
	[PF_REMEDY_COPY_MORE] = {
		"record with --call-graph dwarf,",
		RECORDER "--unwind dwarf --stack-size ",
		RECORDER "--stack-size ",
	},
	[PF_REMEDY_ALL_REGISTERS] = {
		"record with --call-graph dwarf and without --user-regs",
		RECORDER "--unwind dwarf, and give perf no --user-regs",
	},
	[PF_REMEDY_DEEPER_CHAINS] = {
		"record with a larger N in --call-graph fp,N",
		RECORDER "--unwind dwarf, and give perf no --call-graph",
	},
	[PF_REMEDY_NO_DEFERRING] = {
		"record with --call-graph fp, without defer",
		RECORDER "--unwind dwarf",
	},
	[PF_REMEDY_NO_BRANCH_RECORD] = {
		"record with --call-graph fp or dwarf",
		RECORDER "--unwind dwarf, and give perf no --call-graph",
	},
	[PF_REMEDY_OFF_CPU] = {
		"record with: perf record " PERF_SWITCHES,
		RECORDER "--off-cpu",
	},
	[PF_REMEDY_WALL] = {
		"record with: perf record -e cpu-clock " PERF_SWITCHES,
		RECORDER "--off-cpu",
	},
};

const char *pf_remedy_text(enum pf_remedy remedy, enum pf_maker maker)
{
	return wordings[remedy][maker] ?: wordings[remedy][PF_MAKER_RECORDER_CHAINS];
}
