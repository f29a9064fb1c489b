/*
 * The categories' names and colours. Colours differ in lightness as well as in hue, so that they
 * stay apart for eyes that lack one kind of cone.
 */
#include "export/category.h"

static const struct {
	const char *name;
	uint32_t color;
} categories[PF_CATEGORY_COUNT] = {
	[PF_CATEGORY_COMPILED] = { "Java/JIT compiled", 0x4abf89 },
	[PF_CATEGORY_INLINED] = { "inlined", 0xb9e8c5 },
	[PF_CATEGORY_C1] = { "C1 compiled", 0xecef70 },
	[PF_CATEGORY_INTERPRETED] = { "interpreted", 0xf27559 },
	[PF_CATEGORY_STUB] = { "VM stub", 0x9ea9e9 },
	[PF_CATEGORY_NATIVE] = { "native", 0xf3a34e },
	[PF_CATEGORY_NATIVE_INLINED] = { "native inlined", 0xffd199 },
	[PF_CATEGORY_KERNEL] = { "kernel", 0xc980b9 },
	[PF_CATEGORY_OFF_CPU] = { "off CPU", 0x2d9cf0 },
	[PF_CATEGORY_WAKER] = { "waker", 0x7ce0fc },
	[PF_CATEGORY_UNKNOWN] = { "unknown", 0xa6a6a7 },
	[PF_CATEGORY_TRUNCATED] = { "truncated", 0xf1526a },
	[PF_CATEGORY_LABEL] = { "thread or label", 0xd9dfe6 },
};

enum pf_category pf_category_of(const struct pf_frame *frame)
{
	static const uint8_t by_kind[PF_KIND_COUNT] = {
		[PF_KIND_UNKNOWN] = PF_CATEGORY_UNKNOWN,
		[PF_KIND_NATIVE] = PF_CATEGORY_NATIVE,
		[PF_KIND_KERNEL] = PF_CATEGORY_KERNEL,
		[PF_KIND_COMPILED] = PF_CATEGORY_COMPILED,
		[PF_KIND_C1] = PF_CATEGORY_C1,
		[PF_KIND_INTERPRETED] = PF_CATEGORY_INTERPRETED,
		[PF_KIND_STUB] = PF_CATEGORY_STUB,
		[PF_KIND_LABEL] = PF_CATEGORY_LABEL,
		[PF_KIND_TRUNCATED] = PF_CATEGORY_TRUNCATED,
		[PF_KIND_OFF_CPU] = PF_CATEGORY_OFF_CPU,
		[PF_KIND_WAKER] = PF_CATEGORY_WAKER,
	};
	if (frame->flags & PF_FRAME_INLINED && pf_kind_is_jit(frame->kind))
		return PF_CATEGORY_INLINED;
	if (frame->flags & PF_FRAME_INLINED && frame->kind == PF_KIND_NATIVE)
		return PF_CATEGORY_NATIVE_INLINED;
	if (frame->flags & PF_FRAME_UNNAMED && frame->kind == PF_KIND_NATIVE)
		return PF_CATEGORY_UNKNOWN;
	return by_kind[frame->kind];
}

const char *pf_category_name(enum pf_category category)
{
	return categories[category].name;
}

uint32_t pf_category_color(enum pf_category category)
{
	return categories[category].color;
}
