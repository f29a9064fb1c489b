/*
 * Advice is drawn from the finished profile, so it is the same for every format that has modules.
 */
#include "input/advice.h"

#include "base/map.h"
#include "base/text.h"
#include "jit/runtime_table.h"
#include "symbols/binary.h"

/* The percentage of samples below which nothing is said. */
#define MUCH 20
/* A frame's class is one of these bits, or the bit of its runtime's row. */
#define GENERATED (UINT32_C(1) << 31)
#define OTHER (UINT32_C(1) << 30)
#define MAX_RUNTIMES 30

static uint32_t classify_module(const char *path)
{
	const struct pf_runtime *runtime = pf_runtime_of_module(path);
	bool interprets = runtime && runtime->interpreter_advice;
	return interprets ? UINT32_C(1) << (runtime - pf_runtimes) % MAX_RUNTIMES : OTHER;
}

/* Fills @classes, by frame id, and returns all of them together. */
static uint32_t classify_frames(const struct pf_profile *profile, uint32_t *classes,
				struct pf_diag *diag)
{
	struct pf_map by_module = { 0 };
	uint32_t all = 0;
	for (uint32_t id = 1; id < pf_intern_count(&profile->frames); id++) {
		const struct pf_frame *frame = pf_profile_frame(profile, id);
		uint32_t class = pf_map_get(&by_module, frame->module);
		if (!class) {
			class = classify_module(pf_profile_string(profile, frame->module));
			if (!pf_map_set(&by_module, frame->module, class))
				pf_diag_nomem(diag);
		}
		all |= classes[id] = pf_kind_is_jit(frame->kind) ? GENERATED : class;
	}
	pf_map_deinit(&by_module);
	return all;
}

void pf_advise_on_interpreters(const struct pf_profile *profile, struct pf_diag *diag)
{
	PF_AUTO_FREE uint32_t *classes =
		calloc(pf_intern_count(&profile->frames), sizeof(*classes));
	if (!classes)
		pf_diag_nomem(diag);
	if (!classes || !(classify_frames(profile, classes, diag) & ~(GENERATED | OTHER)))
		return;
	uint64_t samples[MAX_RUNTIMES] = { 0 }, total = profile->now.total.count;
	uint32_t named = 0; /* The runtimes that share some stack with named generated code. */
	for (uint32_t id = 1; id < profile->now.len; id++) {
		struct pf_stack stack = pf_profile_stack(profile, id);
		uint64_t count = profile->now.items[id].count;
		uint32_t seen = 0;
		for (size_t i = 0; count && i < stack.depth; i++)
			seen |= classes[pf_stack_frame(stack, i)];
		named |= seen & GENERATED ? seen : 0;
		for (seen &= ~(GENERATED | OTHER); seen; seen &= seen - 1)
			samples[__builtin_ctz(seen)] += count;
	}
	for (size_t i = 0; i < MAX_RUNTIMES; i++)
		if (!(named >> i & 1) && pf_percent(samples[i], total) >= MUCH)
			pf_diag_note(diag, "%.0f%% of the samples show only %s's interpreter: %s",
				     pf_percent(samples[i], total), pf_runtimes[i].name,
				     pf_runtimes[i].interpreter_advice);
}

void pf_advise_on_stripped_code(const struct pf_profile *profile, struct pf_diag *diag)
{
	const struct pf_quality *quality = &profile->quality;
	const struct pf_cause *most = NULL;
	for (size_t i = 0; i < quality->causes.len; i++) {
		const struct pf_cause *cause = &quality->causes.items[i];
		if (cause->flaw == PF_FLAW_UNNAMED &&
		    strcmp(cause->reason, PF_REASON_STRIPPED) == 0 &&
		    (!most || cause->samples > most->samples))
			most = cause;
	}
	double share = most ? pf_percent(most->samples, quality->counted) : 0;
	if (most && share >= MUCH)
		pf_diag_note(
			diag,
			"[%s] hides %.0f%% of the samples; --addrs gives each of its functions "
			"a frame, named by its address",
			pf_path_base(most->module), share);
}

void pf_advise_on_saved_flaws(const struct pf_profile *profile, struct pf_diag *diag)
{
	if (pf_quality_share(&profile->quality, PF_FLAW_TRUNCATED) > PF_WARN_ABOVE ||
	    pf_quality_share(&profile->quality, PF_FLAW_UNNAMED) > PF_WARN_ABOVE)
		pf_diag_note(diag, "its names and stacks were settled when it was saved: apply the "
				   "remedy to the recording, and save that again");
}
