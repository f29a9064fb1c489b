/* Putting a profile's quality into sentences. */
#include "report/caveats.h"

#include "base/text.h"
#include "export/amount.h"

const char *pf_caveat_word(enum pf_caveat_kind kind)
{
	static const char *const words[PF_CAVEAT_KINDS] = { [PF_CAVEAT_DAMAGED] = "damaged",
							    [PF_CAVEAT_COMPARISON] = "comparison",
							    [PF_CAVEAT_THROTTLED] = "throttled",
							    [PF_CAVEAT_FLAWED] = "flawed",
							    [PF_CAVEAT_STITCHED] = "stitched" };
	return words[kind];
}

void pf_caveats_deinit(struct pf_caveats *caveats)
{
	for (size_t i = 0; i < caveats->list.len; i++)
		free(caveats->list.items[i].message);
	free(caveats->list.items);
}

void pf_caveats_add(struct pf_caveats *caveats, struct pf_caveat caveat, const char *fmt, ...)
{
	struct pf_buf message = { 0 };
	va_list args;
	va_start(args, fmt);
	pf_buf_vprintf(&message, fmt, args);
	va_end(args);
	caveat.message = pf_buf_take(&message);
	caveat.number = caveats->list.len;
	if (caveat.message && pf_array_push(&caveats->list, caveat))
		return;
	free(caveat.message);
	caveats->failed = true;
}

struct listener {
	struct pf_caveats *caveats;
	struct pf_caveat about;
};

static void keep_warning(void *context, enum pf_log_level level, const char *message)
{
	const struct listener *listener = context;
	if (level == PF_LOG_WARNING)
		pf_caveats_add(listener->caveats, listener->about, "%s", message);
}

/* The flaws that a read warns of, in the same words. */
static void find_flaws(struct pf_caveats *caveats, struct pf_caveat about,
		       const struct pf_quality *quality)
{
	struct listener listener = { caveats, about };
	PF_CLEANUP(pf_diag_deinit) struct pf_diag diag;
	listener.about.kind = PF_CAVEAT_FLAWED;
	pf_diag_init(&diag, NULL, keep_warning, &listener);
	pf_quality_summarize(quality, &diag);
	caveats->failed |= diag.nomem;
}

void pf_caveats_find(struct pf_caveats *caveats, struct pf_caveat about,
		     const struct pf_profile *profile)
{
	const struct pf_quality *quality = &profile->quality;
	about.kind = PF_CAVEAT_DAMAGED;
	if (quality->damaged)
		pf_caveats_add(caveats, about, "%s; only what is readable is counted",
			       quality->damage ? quality->damage : "part of it is unreadable");
	about.kind = PF_CAVEAT_THROTTLED;
	if (quality->throttled)
		pf_caveats_add(caveats, about,
			       "the kernel paused sampling at times, so some work is missing; "
			       "record at a lower rate (-F)");
	find_flaws(caveats, about, quality);
	if (!quality->stitched)
		return;
	PF_AUTO_BUF struct pf_buf share = { 0 };
	pf_amount_add_percent(&share, pf_percent(quality->stitched, quality->counted));
	about.kind = PF_CAVEAT_STITCHED;
	pf_caveats_add(
		caveats, about,
		"%s of the stacks were cut, and their callers are inferred from other samples",
		pf_buf_text(&share));
	caveats->failed |= share.failed;
}

static int compare_caveats(const void *left, const void *right)
{
	const struct pf_caveat *a = left, *b = right;
	return a->kind != b->kind ? PF_COMPARE(a->kind, b->kind) : PF_COMPARE(a->number, b->number);
}

void pf_caveats_sort(struct pf_caveats *caveats)
{
	pf_array_sort(&caveats->list, compare_caveats);
}

void pf_caveats_add_damage(const struct pf_caveats *caveats, struct pf_buf *text)
{
	size_t inputs = 0;
	bool baseline = false;
	for (size_t i = 0; i < caveats->list.len; i++) {
		const struct pf_caveat *caveat = &caveats->list.items[i];
		baseline |= caveat->kind == PF_CAVEAT_DAMAGED && caveat->is_baseline;
		inputs += caveat->kind == PF_CAVEAT_DAMAGED && !caveat->is_baseline;
	}
	if (baseline)
		pf_buf_add_string(text, inputs ? "a damaged baseline and " : "a damaged baseline");
	if (inputs)
		pf_buf_printf(text, "%zu damaged input%s", inputs, inputs == 1 ? "" : "s");
}
