/*
 * Functions that begin a stack or leave it, and whose call-frame information does not say so. Going
 * on from one of them would take whatever lies above it for a caller.
 */
#include "base/span.h"
#include "unwind/rule.h"

enum quirk { ORDINARY, ROOT, BEGINS, SWITCHES, INTERRUPTS };

static const struct {
	const char *name;
	enum quirk quirk;
} quirks[] = {
	{ "_dl_start_user", ROOT },
	{ "_start", ROOT },
	{ "__clone", BEGINS },
	{ "clone", BEGINS },
	{ "runtime.goexit", ROOT },
	{ "runtime.mstart", ROOT },
	{ "runtime.rt0_go", ROOT },
	/* The scheduler runs under it on the thread's own stack, and never returns. */
	{ "runtime.mcall", ROOT },
	{ "runtime.asmcgocall", SWITCHES },
	{ "runtime.cgocallback", SWITCHES },
	{ "runtime.morestack", SWITCHES },
	{ "runtime.nanotime1", SWITCHES },
	{ "runtime.systemstack", SWITCHES },
	{ "runtime.walltime", SWITCHES },
	{ "time.now", SWITCHES },
	{ "runtime.asyncPreempt", INTERRUPTS },
	{ "runtime.sigpanic", INTERRUPTS },
};

/* A pf_frame_fn whose context is an enum quirk. */
static void match_name(void *context, const struct pf_frame_info *frame)
{
	struct pf_span name = { frame->name, frame->name_len };
	pf_span_drop(&name, ".abi0"); /* Go's mark of assembly. */
	for (size_t i = 0; i < PF_ARRAY_SIZE(quirks); i++)
		if (pf_span_is(name, quirks[i].name))
			*(enum quirk *)context = quirks[i].quirk;
}

void pf_cfi_apply_quirks(struct pf_cfi_rule *rule, struct pf_binary *binary, uint64_t address,
			 struct pf_diag *diag)
{
	enum quirk quirk = ORDINARY;
	pf_binary_describe(binary, address, PF_DETAIL_NO_INLINE, diag, match_name, &quirk);
	if (quirk == ROOT || quirk == SWITCHES) {
		rule->kind = quirk == ROOT ? PF_CFI_ROOT : PF_CFI_SWITCH;
		rule->count = 0;
	} else if (quirk == BEGINS) {
		rule->flags |= PF_CFI_BEGINS;
	} else if (quirk == INTERRUPTS) {
		rule->flags |= PF_CFI_INTERRUPTS;
	}
}
