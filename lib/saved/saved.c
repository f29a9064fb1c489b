/* A saved profile in memory, and adding the caller's own samples to it. */
#include "saved/saved.h"

#include "base/limits.h"
#include "base/opts.h"
#include "base/output.h"

#include <inttypes.h>

struct pf_error *pf_saved_create(struct pf_saved **ret)
{
	PF_CLEANUP(pf_saved_cleanup) struct pf_saved *saved = calloc(1, sizeof(*saved));
	if (!saved)
		return pf_error_nomem();
	PF_TRY(pf_profile_create(&saved->own));
	*ret = PF_TAKE(saved);
	return NULL;
}

void pf_saved_destroy(struct pf_saved *saved)
{
	if (!saved)
		return;
	pf_part_writer_destroy(saved->writer);
	pf_profile_destroy(saved->own);
	pf_buf_deinit(&saved->file);
	free(saved);
}

struct pf_error *pf_saved_finish(struct pf_saved *saved)
{
	if (saved->is_open)
		PF_TRY(pf_part_writer_finish(saved->writer));
	saved->is_open = false;
	return saved->file.failed ? pf_error_nomem() : NULL;
}

struct pf_error *pf_saved_close_part(struct pf_saved *saved)
{
	PF_TRY(pf_saved_finish(saved));
	pf_part_writer_destroy(PF_TAKE(saved->writer));
	return NULL;
}

struct pf_error *pf_saved_write(struct pf_saved *saved, struct pf_output *out)
{
	PF_TRY(pf_saved_finish(saved));
	if (!saved->file.len)
		return pf_error_empty("there are no samples to save");
	pf_output_write(out, saved->file.data, saved->file.len);
	return NULL;
}

struct pf_error *pf_saved_add_frame(struct pf_saved *saved, const struct pf_frame_opts *opts,
				    uint32_t *ret)
{
	struct pf_intern *strings = &saved->own->strings;
	struct pf_frame_opts whole;
	PF_TRY(pf_opts_copy(&whole, sizeof(whole), opts));
	if (!whole.name || !*whole.name)
		return pf_error_usage("a frame needs a name");
	if (whole.kind >= PF_KIND_COUNT)
		return pf_error_usage("%u is no kind of frame", whole.kind);
	struct pf_frame frame = {
		.line = whole.line,
		.kind = whole.kind ?: PF_KIND_NATIVE,
		.flags = (whole.inlined ? PF_FRAME_INLINED : 0) |
			 (whole.offset ? PF_FRAME_OFFSET : 0),
		.offset = whole.offset,
	};
	frame.name = pf_intern_add_string(strings, whole.name);
	frame.signature = pf_intern_add_string(strings, whole.signature);
	frame.module = pf_intern_add_string(strings, whole.module);
	frame.file = pf_intern_add_string(strings, whole.file);
	frame.build_id = pf_intern_add_string(strings, whole.build_id);
	uint32_t id = pf_intern_add(&saved->own->frames, &frame, sizeof(frame));
	PF_TRY(pf_profile_check(saved->own));
	*ret = id;
	return NULL;
}

static const char *keep_text(struct pf_profile *profile, const char *text)
{
	return pf_profile_string(
		profile,
		pf_intern_add_string(&profile->strings, text && *text ? text : PF_UNIT_SAMPLES));
}

static struct pf_error *find_event(struct pf_profile *profile, const struct pf_sample_opts *opts,
				   uint32_t *ret)
{
	struct pf_events *events = &profile->events;
	struct pf_event event = { keep_text(profile, opts->event), keep_text(profile, opts->unit) };
	for (*ret = 0; *ret < events->len; ++*ret) {
		if (events->items[*ret].name != event.name)
			continue;
		if (events->items[*ret].unit != event.unit)
			return pf_error_usage("the event %s counts %s, not %s", event.name,
					      events->items[*ret].unit, event.unit);
		return NULL;
	}
	if (events->len == PF_MAX_EVENTS)
		return pf_error_create("more than the limit of %zu events", PF_MAX_EVENTS);
	return pf_array_push(events, event) ? NULL : pf_error_nomem();
}

static struct pf_error *check_sample(const struct pf_profile *profile,
				     const struct pf_sample_opts *opts)
{
	if (opts->depth && !opts->frames)
		return pf_error_usage("a sample has a depth but no frames");
	if (opts->time > INT64_MAX)
		return pf_error_usage("a sample's time is past 2^63 - 1");
	for (size_t i = 0; i < opts->depth; i++)
		if (!opts->frames[i] || opts->frames[i] >= pf_intern_count(&profile->frames))
			return pf_error_usage("%" PRIu32 " is no frame of this saved profile",
					      opts->frames[i]);
	return NULL;
}

struct pf_error *pf_saved_add_sample(struct pf_saved *saved, const struct pf_sample_opts *opts)
{
	struct pf_profile *profile = saved->own;
	struct pf_sample_opts whole;
	PF_TRY(pf_opts_copy(&whole, sizeof(whole), opts));
	PF_TRY(check_sample(profile, &whole));
	struct pf_sample sample = {
		.time = whole.time ? (int64_t)whole.time : PF_ABSENT,
		.pid = whole.pid ? (int64_t)whole.pid : PF_ABSENT,
		.tid = whole.tid ? (int64_t)whole.tid : PF_ABSENT,
		.cpu = PF_ABSENT,
		.tally = { 1, whole.weight ?: 1 },
		.comm = pf_intern_add_string(&profile->strings, whole.thread),
	};
	PF_TRY(find_event(profile, &whole, &sample.event));
	PF_TRY(pf_profile_add_stack(profile, whole.frames, whole.depth, &sample.stack));
	PF_TRY(pf_profile_check(profile));
	if (!saved->writer) {
		profile->start = PF_ABSENT;
		PF_TRY(pf_part_writer_create(profile, (struct pf_part_opts){ 0 }, &saved->file,
					     &saved->writer));
	} else if (!saved->is_open) {
		pf_part_writer_resume(saved->writer);
	}
	saved->is_open = true;
	/* The caller's samples may come in any order. */
	if (whole.time && (profile->start == PF_ABSENT || sample.time < profile->start))
		profile->start = sample.time;
	return pf_part_writer_add(saved->writer, &sample);
}
