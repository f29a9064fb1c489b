#include "profile/remedy.h"

/* The first phrase that fits is taken. */
static const struct {
	const char *perf, *recorder;
} phrases[] = {
	{ "--call-graph dwarf and without --user-regs", "--unwind dwarf" },
	{ "--call-graph dwarf,", "--stack-size " },
	{ "--call-graph fp, without defer", "--unwind dwarf" },
	{ "--call-graph fp", "--unwind fp" },
	{ "a larger N in --call-graph fp,N", "--unwind dwarf" },
	{ "a larger buffer (-m) or a lower rate (-F)",
	  "a lower rate (-F) or a smaller --stack-size" },
	{ "--switch-events and a larger buffer (-m)",
	  "a smaller --stack-size, or with --unwind fp" },
	{ "every switch, with -e context-switches/period=1/ and a large enough -m",
	  "with a smaller --stack-size, or with --unwind fp" },
	{ "a larger -m", "a lower -F" },
	{ ", or be in an earlier piece of --switch-output", "" },
};

void pf_remedy_add_for_recorder(struct pf_buf *text, const char *remedy)
{
	while (*remedy) {
		size_t i = 0;
		while (i < PF_ARRAY_SIZE(phrases) && !pf_string_starts(remedy, phrases[i].perf))
			i++;
		if (i == PF_ARRAY_SIZE(phrases)) {
			pf_buf_add_char(text, *remedy++);
		} else {
			pf_buf_add_string(text, phrases[i].recorder);
			remedy += strlen(phrases[i].perf);
		}
	}
}
