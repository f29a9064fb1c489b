/* BCC's profile, offcputime, stackcount, wakeuptime, offwaketime and memleak, in Python or in C. */
#include "import/stacks_reader.h"

#include <inttypes.h>

static struct pf_error *end_leak(struct pf_stacks_reader *reader)
{
	if (!reader->in_leak)
		return NULL;
	reader->in_leak = false;
	PF_TRY(pf_stacks_entry_build(&reader->entry));
	if (!pf_array_push(&reader->leaks, reader->entry.sample))
		return pf_error_nomem();
	pf_stacks_entry_clear(&reader->entry);
	return NULL;
}

static struct pf_error *take_banner(struct pf_stacks_reader *reader, struct pf_span line)
{
	PF_TRY(end_leak(reader));
	pf_stacks_abandon(reader, line);
	/* Each report of memleak has all that is still allocated. */
	if (pf_span_ends(line, " outstanding allocations:")) {
		reader->leaks.len = 0;
		reader->reports++;
	}
	if (reader->events.len)
		return NULL;
	reader->unit = pf_span_starts(line, "Sampling at ") ? PF_UNIT_SAMPLES : NULL;
	if (pf_span_find(line, " time (us) "))
		pf_diag_note(reader->sink->diag,
			     "the weights are microseconds; --countname us says so in a graph");
	return NULL;
}

/* The thread that is named last is the root. One before it is the other side of a wakeup. */
static void take_thread(struct pf_stacks_entry *entry, struct pf_stacks_thread thread)
{
	struct pf_profile *profile = entry->sink->profile;
	struct pf_sample *sample = &entry->sample;
	struct pf_span names[] = { thread.name, pf_span_interned(&profile->strings, sample->comm) };
	/* offwaketime puts an id after each name. */
	for (size_t i = 0; entry->has_waker && i < PF_ARRAY_SIZE(names); i++) {
		struct pf_span rest = names[i];
		if (pf_span_all(pf_span_take_last_word(&rest), pf_char_is_digit) && rest.len)
			names[i] = pf_span_trim(rest);
	}
	if (sample->comm) {
		struct pf_frame_info label = { names[1].text, names[1].len, .kind = PF_KIND_LABEL };
		entry->leaf = pf_profile_intern_frame(profile, &label);
	}
	sample->comm = pf_intern_add(&profile->strings, names[0].text, names[0].len);
	sample->pid = sample->tid = thread.id;
}

static bool is_dash(char c)
{
	return c == '-';
}

/* "--" ends the kernel's stack, and two such words end the waker's. */
static bool take_divider(struct pf_stacks_entry *entry, struct pf_span text)
{
	if (!pf_span_all(pf_span_take_word(&text), is_dash) ||
	    (text.len && !pf_span_all(pf_span_trim(text), is_dash)))
		return false;
	if (text.len)
		pf_stacks_entry_end_waker(entry);
	else if (!entry->sample.comm || entry->has_waker)
		pf_stacks_entry_end_stack(entry, true);
	return true;
}

struct pf_error *pf_bcc_take_line(struct pf_stacks_reader *reader, struct pf_span line)
{
	struct pf_stacks_entry *entry = &reader->entry;
	struct pf_span text = pf_span_trim(line),
		       digits = pf_span_skip(text, pf_span_starts(text, "-"));
	struct pf_stacks_thread thread;
	struct pf_tally tally;
	if (pf_stacks_is_banner(text))
		return take_banner(reader, text);
	if (pf_stacks_parse_leak(text, &tally.weight, &tally.count)) {
		PF_TRY(end_leak(reader));
		pf_stacks_abandon(reader, line);
		entry->sample.tally = tally;
		reader->in_leak = true;
		return NULL;
	}
	if (pf_span_all(digits, pf_char_is_digit) && !reader->in_leak)
		return pf_stacks_take_value(reader, 0, line, text);
	/* What is not indented is a time stamp or a message. */
	if (!text.len || (text.len == line.len && !reader->signs.is_flat) ||
	    pf_span_starts(text, "addr = ") || take_divider(entry, text))
		return NULL;
	if (!pf_stacks_parse_thread(text, &thread))
		return pf_stacks_entry_add_frame(entry, text);
	take_thread(entry, thread);
	return NULL;
}

struct pf_error *pf_bcc_finish(struct pf_stacks_reader *reader)
{
	struct pf_sink *sink = reader->sink;
	uint32_t event;
	if (reader->in_leak && reader->lines.unended)
		pf_lines_note_unended(&reader->lines, sink->diag);
	PF_TRY(end_leak(reader));
	if (!reader->leaks.len)
		return NULL;
	if (reader->reports > 1)
		pf_diag_note(sink->diag, "showing the last of memleak's %" PRIu64 " reports",
			     reader->reports);
	reader->unit = PF_UNIT_BYTES;
	PF_TRY(pf_stacks_find_event(
		reader, pf_intern_add_string(&sink->profile->strings, "outstanding"), &event));
	for (size_t i = 0; i < reader->leaks.len && !sink->stopped; i++) {
		reader->leaks.items[i].event = event;
		PF_TRY(pf_sink_add(sink, &reader->leaks.items[i]));
	}
	return NULL;
}
