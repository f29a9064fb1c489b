/* A view must equal what the sources of names make when they are asked for less. */
#include "profile/view.h"

#include "profile/detail.h"

static uint32_t intern(struct pf_profile *profile, const struct pf_frame *frame)
{
	return pf_intern_add(&profile->frames, frame, sizeof(*frame));
}

uint32_t pf_frame_unnamed(struct pf_profile *profile, const char *module, enum pf_kind kind,
			  uint64_t address, bool is_absolute, uint32_t flags)
{
	bool is_full = flags & PF_READ_FULL_DETAIL;
	if (!(flags & PF_READ_ADDRS) && (!is_full || is_absolute))
		return pf_profile_intern_unnamed(profile, module, kind, NULL);
	uint32_t shown = pf_profile_intern_unnamed(profile, module, kind, &address);
	if (!is_full)
		return shown;
	struct pf_frame frame =
		*pf_profile_frame(profile, pf_profile_intern_unnamed(profile, module, kind, NULL));
	frame.signature = pf_profile_frame(profile, shown)->name;
	return intern(profile, &frame);
}

static uint32_t intern_symbol_name(struct pf_profile *profile, const struct pf_frame_info *info)
{
	const struct pf_symbol_name *symbol = info->by_symbols;
	if (!symbol->name)
		return pf_frame_unnamed(profile, info->module,
					info->kind == PF_KIND_KERNEL ? PF_KIND_KERNEL :
								       PF_KIND_UNKNOWN,
					symbol->start, false, PF_READ_FULL_DETAIL);
	struct pf_frame_info named = { symbol->name,
				       strlen(symbol->name),
				       info->module,
				       .kind = info->kind,
				       .signature = symbol->signature,
				       .signature_len = strlen(symbol->signature) };
	return pf_profile_intern_frame(profile, &named);
}

uint32_t pf_frame_named(struct pf_profile *profile, const struct pf_frame_info *info)
{
	uint32_t id = pf_profile_intern_frame(profile, info);
	if (pf_likely(!info->by_symbols))
		return id;
	struct pf_frame frame = *pf_profile_frame(profile, id);
	frame.by_symbols = intern_symbol_name(profile, info);
	/* The several symbols of a C++ constructor all read the same. */
	const struct pf_frame *other = pf_profile_frame(profile, frame.by_symbols);
	return other->name == frame.name && other->signature == frame.signature ?
		       id :
		       intern(profile, &frame);
}

uint32_t pf_frame_place(struct pf_profile *profile, uint32_t id, const char *build_id,
			uint64_t offset, uint32_t flags)
{
	struct pf_frame frame = *pf_profile_frame(profile, id);
	frame.build_id = pf_intern_add_string(&profile->strings, build_id);
	frame.flags |= flags;
	frame.offset = flags & PF_FRAME_OFFSET ? offset : 0;
	return intern(profile, &frame);
}

uint32_t pf_frame_view(struct pf_profile *profile, struct pf_frame frame, uint32_t flags)
{
	uint32_t details = pf_details_shown(flags);
	if ((details & PF_DETAIL_NO_INLINE) && pf_frame_has_host(&frame))
		return 0;
	if (frame.by_symbols && !pf_details_need_dwarf(details))
		frame = *pf_profile_frame(profile, frame.by_symbols);
	bool is_unnamed = frame.flags & PF_FRAME_UNNAMED;
	if (!is_unnamed && (details & PF_DETAIL_SIGNATURES) && frame.signature) {
		frame.name = frame.signature;
		frame.signature = 0;
	}
	if (details & PF_DETAIL_FULL) {
		if (is_unnamed && !(frame.flags & PF_FRAME_OFFSET) && !(flags & PF_READ_ADDRS))
			frame.signature = 0;
		return intern(profile, &frame);
	}
	if (is_unnamed && (flags & PF_READ_ADDRS) && frame.signature)
		frame.name = frame.signature;
	if (!(details & PF_DETAIL_POSITIONS))
		frame.file = frame.line = 0;
	frame.flags &= ~(PF_FRAME_OFFSET | PF_FRAME_IN_FILE | PF_FRAME_OUTERMOST);
	frame.offset = frame.signature = frame.build_id = frame.by_symbols = 0;
	return intern(profile, &frame);
}
