/* Counting flaws by cause, and putting them into words. */
#include "profile/quality.h"

#include "base/text.h"

#include <inttypes.h>

static const struct {
	const char *title, *verb;
} flaws[PF_FLAW_COUNT] = {
	[PF_FLAW_LOST] = { "lost", "were lost" },
	[PF_FLAW_TRUNCATED] = { "truncated", "have a truncated stack" },
	[PF_FLAW_UNNAMED] = { "unnamed", "end in an unnamed frame" },
};

void pf_quality_deinit(struct pf_quality *quality)
{
	free(quality->damage);
	free(quality->causes.items);
	free(quality->timings.items);
	pf_intern_deinit(&quality->keys);
}

uint32_t pf_quality_cause(struct pf_quality *quality, enum pf_flaw flaw, const char *module,
			  const char *reason, const char *remedy)
{
	PF_AUTO_BUF struct pf_buf key = { 0 };
	pf_buf_printf(&key, "%c%s%c%s%c%s", 'a' + flaw, module ? module : "", 0, reason, 0, remedy);
	if (key.failed || !pf_array_reserve(&quality->causes, quality->causes.len + 1)) {
		quality->keys.failed = true;
		return 0;
	}
	uint32_t id = pf_intern_add(&quality->keys, key.data, key.len);
	if (id > quality->causes.len) {
		struct pf_cause *cause = &quality->causes.items[quality->causes.len++];
		*cause = (struct pf_cause){ .flaw = flaw };
		cause->module = (const char *)pf_intern_bytes(&quality->keys, id) + 1;
		cause->reason = strchr(cause->module, 0) + 1;
		cause->remedy = strchr(cause->reason, 0) + 1;
	}
	return id;
}

void pf_quality_count(struct pf_quality *quality, uint32_t cause, uint64_t samples)
{
	if (!cause)
		return;
	quality->causes.items[cause - 1].samples += samples;
	quality->flawed[quality->causes.items[cause - 1].flaw] += samples;
}

void pf_quality_note_damage(struct pf_quality *quality, const char *message)
{
	quality->damaged = true;
	if (quality->damage || !message)
		return;
	quality->damage = strdup(message);
	quality->keys.failed |= !quality->damage;
}

void pf_quality_time(struct pf_quality *quality, const char *name, uint64_t nanoseconds,
		     uint64_t samples)
{
	size_t i = 0;
	while (i < quality->timings.len && strcmp(quality->timings.items[i].name, name) != 0)
		i++;
	if (!pf_array_extend(&quality->timings, i + 1)) {
		quality->keys.failed = true;
		return;
	}
	quality->timings.items[i].name = name;
	quality->timings.items[i].nanoseconds += nanoseconds;
	quality->timings.items[i].samples += samples;
}

void pf_quality_reset(struct pf_quality *quality)
{
	quality->read = quality->counted = quality->stitched = 0;
	memset(quality->flawed, 0, sizeof(quality->flawed));
	for (size_t i = 0; i < quality->causes.len; i++)
		quality->causes.items[i].samples = 0;
}

void pf_quality_merge(struct pf_quality *quality, const struct pf_quality *other)
{
	quality->read += other->read;
	quality->counted += other->counted;
	quality->stitched += other->stitched;
	quality->tells_losses |= other->tells_losses;
	quality->throttled |= other->throttled;
	if (other->damaged)
		pf_quality_note_damage(quality, other->damage);
	for (size_t i = 0; i < other->causes.len; i++) {
		const struct pf_cause *cause = &other->causes.items[i];
		if (!cause->samples)
			continue;
		uint32_t id = pf_quality_cause(quality, cause->flaw, cause->module, cause->reason,
					       cause->remedy);
		pf_quality_count(quality, id, cause->samples);
	}
	for (size_t i = 0; i < other->timings.len; i++) {
		const struct pf_timing *timing = &other->timings.items[i];
		pf_quality_time(quality, timing->name, timing->nanoseconds, timing->samples);
	}
}

static uint64_t whole(const struct pf_quality *quality, enum pf_flaw flaw)
{
	return flaw == PF_FLAW_LOST ? quality->read + quality->flawed[flaw] : quality->counted;
}

double pf_quality_share(const struct pf_quality *quality, enum pf_flaw flaw)
{
	return pf_percent(quality->flawed[flaw], whole(quality, flaw));
}

/* The commonest first, then in order of their text. */
static int compare_causes(const void *left, const void *right)
{
	const struct pf_cause *a = left, *b = right;
	if (a->samples != b->samples)
		return PF_COMPARE(b->samples, a->samples);
	int order = strcmp(a->module, b->module);
	return order ? order : strcmp(a->reason, b->reason);
}

static const struct pf_cause *main_cause(const struct pf_quality *quality, enum pf_flaw flaw)
{
	const struct pf_cause *best = NULL;
	for (size_t i = 0; i < quality->causes.len; i++) {
		const struct pf_cause *cause = &quality->causes.items[i];
		if (cause->flaw == flaw && cause->samples &&
		    (!best || compare_causes(cause, best) < 0))
			best = cause;
	}
	return best;
}

static void add_cause(struct pf_buf *text, const struct pf_cause *cause)
{
	pf_text_add_printable(text, cause->module);
	pf_buf_add_string(text, *cause->module ? ": " : "");
	pf_text_add_printable(text, cause->reason);
	pf_buf_add_string(text, *cause->remedy ? "; " : "");
	pf_text_add_printable(text, cause->remedy);
}

void pf_quality_summarize(const struct pf_quality *quality, struct pf_diag *diag)
{
	for (enum pf_flaw flaw = 0; flaw < PF_FLAW_COUNT; flaw++) {
		const struct pf_cause *cause = main_cause(quality, flaw);
		double share = pf_quality_share(quality, flaw);
		if (!cause || (flaw == PF_FLAW_UNNAMED && share <= PF_WARN_ABOVE))
			continue;
		PF_AUTO_BUF struct pf_buf text = { 0 };
		pf_buf_printf(&text, "%" PRIu64 " of %" PRIu64 " samples (%.2f%%) %s: ",
			      quality->flawed[flaw], whole(quality, flaw), share, flaws[flaw].verb);
		if (cause->samples < quality->flawed[flaw])
			pf_buf_printf(&text, "for %" PRIu64 " of them, ", cause->samples);
		add_cause(&text, cause);
		if (share > PF_WARN_ABOVE)
			pf_diag_warn(diag, "%s", pf_buf_text(&text));
		else
			pf_diag_note(diag, "%s", pf_buf_text(&text));
	}
	if (quality->stitched)
		pf_diag_note(diag, "stitching completed %" PRIu64 " of %" PRIu64 " stacks (%.2f%%)",
			     quality->stitched, quality->counted,
			     pf_percent(quality->stitched, quality->counted));
}

static void describe_flaw(const struct pf_quality *quality, enum pf_flaw flaw, struct pf_buf *text)
{
	PF_ARRAY(struct pf_cause) sorted = { 0 };
	for (size_t i = 0; i < quality->causes.len; i++) {
		const struct pf_cause *cause = &quality->causes.items[i];
		if (cause->flaw == flaw && cause->samples && !pf_array_push(&sorted, *cause))
			text->failed = true;
	}
	pf_array_sort(&sorted, compare_causes);
	pf_buf_printf(text, "samples %-10s %10" PRIu64 "  %6.2f%%\n", flaws[flaw].title,
		      quality->flawed[flaw], pf_quality_share(quality, flaw));
	for (size_t i = 0; i < sorted.len; i++) {
		pf_buf_printf(text, "%29" PRIu64 "  ", sorted.items[i].samples);
		add_cause(text, &sorted.items[i]);
		pf_buf_add_char(text, '\n');
	}
	free(sorted.items);
}

void pf_quality_describe(const struct pf_quality *quality, struct pf_buf *text)
{
	pf_buf_printf(text, "samples read       %10" PRIu64 "\n", quality->read);
	pf_buf_printf(text, "samples counted    %10" PRIu64 "\n", quality->counted);
	if (quality->stitched)
		pf_buf_printf(text, "samples stitched   %10" PRIu64 "\n", quality->stitched);
	for (enum pf_flaw flaw = 0; flaw < PF_FLAW_COUNT; flaw++)
		describe_flaw(quality, flaw, text);
	for (size_t i = 0; i < quality->timings.len; i++) {
		const struct pf_timing *timing = &quality->timings.items[i];
		pf_buf_printf(text, "time %-13s %10.1f ms", timing->name,
			      (double)timing->nanoseconds / 1e6);
		if (timing->samples)
			pf_buf_printf(text, "  %.2f us per sample",
				      (double)timing->nanoseconds / 1e3 / (double)timing->samples);
		pf_buf_add_char(text, '\n');
	}
}
