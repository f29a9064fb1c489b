/* The suffixes that carry a frame's kind through text, in both directions. */
#include "profile/frame.h"

#define SUFFIX_LEN 4

static const struct {
	char text[SUFFIX_LEN + 1];
	uint8_t kind, flags;
} suffixes[] = {
	{ "_[j]", PF_KIND_COMPILED, 0 },    { "_[1]", PF_KIND_C1, 0 },
	{ "_[0]", PF_KIND_INTERPRETED, 0 }, { "_[k]", PF_KIND_KERNEL, 0 },
	{ "_[w]", PF_KIND_WAKER, 0 },	    { "_[i]", PF_KIND_COMPILED, PF_FRAME_INLINED },
};

const char *pf_frame_suffix(const struct pf_frame *frame, enum pf_annotate annotate)
{
	bool inlined = frame->flags & PF_FRAME_INLINED;
	if (annotate == PF_ANNOTATE_NONE)
		return "";
	if (frame->flags & PF_FRAME_ANNOTATED)
		annotate = PF_ANNOTATE_ALL;
	if (inlined && (pf_kind_is_jit(frame->kind) || annotate == PF_ANNOTATE_ALL))
		return "_[i]";
	if (frame->kind == PF_KIND_KERNEL && annotate == PF_ANNOTATE_JIT)
		return "";
	for (size_t i = 0; i < PF_ARRAY_SIZE(suffixes); i++)
		if (suffixes[i].kind == frame->kind)
			return suffixes[i].text;
	return "";
}

bool pf_frame_parse_suffix(struct pf_frame_info *frame)
{
	if (frame->name_len <= SUFFIX_LEN)
		return false;
	const char *tail = frame->name + frame->name_len - SUFFIX_LEN;
	for (size_t i = 0; i < PF_ARRAY_SIZE(suffixes); i++) {
		if (memcmp(tail, suffixes[i].text, SUFFIX_LEN) == 0) {
			frame->name_len -= SUFFIX_LEN;
			frame->kind = suffixes[i].kind;
			frame->flags |= suffixes[i].flags | PF_FRAME_ANNOTATED;
			return true;
		}
	}
	return false;
}
