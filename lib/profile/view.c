/* A view must equal what the sources of names make when they are asked for less. */
#include "profile/view.h"

#include "profile/detail.h"

#include <inttypes.h>

#define PLACED (PF_FRAME_OFFSET | PF_FRAME_ADDRESS)

uint32_t pf_frame_place(struct pf_profile *profile, uint32_t id, enum pf_frame_flag flag,
			uint64_t offset, uint32_t flags)
{
	struct pf_frame frame = *pf_profile_frame(profile, id);
	bool keeps_address = (flags & PF_READ_ADDRS) && (frame.flags & PF_FRAME_UNNAMED);
	if (!(flags & PF_READ_FULL_DETAIL) || (flag == PF_FRAME_ADDRESS && !keeps_address))
		return id;
	frame.flags |= flag;
	frame.offset = offset;
	return pf_intern_add(&profile->frames, &frame, sizeof(frame));
}

/* From "[libfoo.so]" to "[libfoo.so <1a2b>]". */
static uint32_t name_with_offset(struct pf_profile *profile, const struct pf_frame *frame)
{
	PF_AUTO_BUF struct pf_buf name = { 0 };
	size_t len = pf_intern_len(&profile->strings, frame->name);
	pf_buf_add(&name, pf_profile_string(profile, frame->name), len ? len - 1 : 0);
	pf_buf_printf(&name, " <%" PRIx64 ">]", frame->offset);
	profile->strings.failed |= name.failed;
	return pf_intern_add(&profile->strings, name.data, name.len);
}

static struct pf_frame without_name(struct pf_profile *profile, const struct pf_frame *frame)
{
	uint32_t id = pf_profile_intern_unnamed(
		profile, frame->module ? pf_profile_string(profile, frame->module) : NULL,
		frame->kind == PF_KIND_KERNEL ? PF_KIND_KERNEL : PF_KIND_UNKNOWN, NULL);
	struct pf_frame unnamed = *pf_profile_frame(profile, id);
	unnamed.flags |= frame->flags & PLACED;
	unnamed.offset = frame->offset;
	return unnamed;
}

uint32_t pf_frame_view(struct pf_profile *profile, struct pf_frame frame, uint32_t flags)
{
	uint32_t details = pf_details_shown(flags);
	if ((details & PF_DETAIL_NO_INLINE) &&
	    (frame.flags & (PF_FRAME_INLINED | PF_FRAME_OUTERMOST)) == PF_FRAME_INLINED)
		return 0;
	/* Such a read does not open the DWARF. */
	if ((frame.flags & PF_FRAME_BY_DWARF) &&
	    (details & ~PF_DETAIL_SIGNATURES) == PF_DETAIL_NO_INLINE)
		frame = without_name(profile, &frame);
	if ((details & PF_DETAIL_SIGNATURES) && frame.signature) {
		frame.name = frame.signature;
		frame.signature = 0;
	}
	if (!(details & PF_DETAIL_POSITIONS))
		frame.file = frame.line = 0;
	if (!(details & PF_DETAIL_FULL)) {
		if ((flags & PF_READ_ADDRS) && (frame.flags & PF_FRAME_UNNAMED) &&
		    (frame.flags & PLACED))
			frame.name = name_with_offset(profile, &frame);
		frame.flags &= ~(PLACED | PF_FRAME_OUTERMOST | PF_FRAME_BY_DWARF);
		frame.offset = frame.signature = frame.build_id = 0;
	} else if ((frame.flags & PF_FRAME_ADDRESS) && !(flags & PF_READ_ADDRS)) {
		frame.flags &= ~PF_FRAME_ADDRESS;
		frame.offset = 0;
	}
	return pf_intern_add(&profile->frames, &frame, sizeof(frame));
}
