/* Spelling and ranking the labels of a profile's frames. */
#include "profile/labels.h"

#include <inttypes.h>

static void spell(const struct pf_profile *profile, const struct pf_frame *frame,
		  enum pf_annotate annotate, struct pf_buf *text)
{
	pf_buf_truncate(text, 0);
	pf_buf_add(text, pf_profile_string(profile, frame->name),
		   pf_intern_len(&profile->strings, frame->name));
	if (frame->file)
		pf_buf_printf(text, ":%s:%" PRIu32,
			      pf_path_base(pf_profile_string(profile, frame->file)), frame->line);
	if (profile->is_compat)
		return;
	for (size_t i = 0; i < text->len; i++) {
		if (text->data[i] == ';')
			text->data[i] = ':';
		else if (text->data[i] == '\n' || text->data[i] == '\r')
			text->data[i] = ' ';
	}
	pf_buf_add_string(text, pf_frame_suffix(frame, annotate));
}

static int compare_labels(const void *left, const void *right)
{
	const struct pf_label *a = left, *b = right;
	return pf_span_compare((struct pf_span){ a->text, a->len },
			       (struct pf_span){ b->text, b->len });
}

struct pf_error *pf_labels_init(struct pf_labels *labels, const struct pf_profile *profile,
				enum pf_annotate annotate)
{
	uint32_t frames = pf_intern_count(&profile->frames);
	PF_AUTO_BUF struct pf_buf text = { 0 };
	labels->ranks = calloc(frames, sizeof(uint32_t));
	if (!labels->ranks)
		return pf_error_nomem();
	/* ranks holds text ids at first. Frame 0 reads as the empty text, which has id 0. */
	for (uint32_t frame = 0; frame < frames; frame++) {
		spell(profile, pf_profile_frame(profile, frame), annotate, &text);
		uint32_t id = pf_intern_add(&labels->texts, text.data, text.len);
		struct pf_label label = { pf_intern_bytes(&labels->texts, id), text.len, frame };
		if (text.failed || labels->texts.failed ||
		    (id == labels->sorted.len && !pf_array_push(&labels->sorted, label)))
			return pf_error_nomem();
		labels->ranks[frame] = id;
	}
	pf_array_sort(&labels->sorted, compare_labels);
	PF_AUTO_FREE uint32_t *by_text = calloc(pf_intern_count(&labels->texts), sizeof(uint32_t));
	if (!by_text)
		return pf_error_nomem();
	for (uint32_t rank = 0; rank < labels->sorted.len; rank++)
		by_text[labels->ranks[labels->sorted.items[rank].frame]] = rank;
	for (uint32_t frame = 0; frame < frames; frame++)
		labels->ranks[frame] = by_text[labels->ranks[frame]];
	return NULL;
}

void pf_labels_deinit(struct pf_labels *labels)
{
	free(labels->ranks);
	free(labels->sorted.items);
	pf_intern_deinit(&labels->texts);
}

int32_t pf_label_cpu(struct pf_span name)
{
	uint64_t cpu;
	if (!pf_span_take(&name, PF_CPU_PREFIX) || !pf_span_decimal(name, &cpu) || cpu > INT32_MAX)
		return -1;
	return (int32_t)cpu;
}
