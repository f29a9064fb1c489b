/* What colour says about a frame: its kind, as legends name it and graphs paint it. */
#pragma once

#include "profile/frame.h"

/* In the order of a legend. */
enum pf_category {
	PF_CATEGORY_COMPILED,
	PF_CATEGORY_INLINED,
	PF_CATEGORY_C1,
	PF_CATEGORY_INTERPRETED,
	PF_CATEGORY_STUB,
	PF_CATEGORY_NATIVE,
	PF_CATEGORY_NATIVE_INLINED,
	PF_CATEGORY_KERNEL,
	PF_CATEGORY_OFF_CPU,
	PF_CATEGORY_WAKER,
	PF_CATEGORY_UNKNOWN,
	PF_CATEGORY_TRUNCATED,
	PF_CATEGORY_LABEL,
	PF_CATEGORY_COUNT,
};

enum pf_category pf_category_of(const struct pf_frame *frame);
/* Such as "kernel". Needs no escaping. */
const char *pf_category_name(enum pf_category category);
/* 0xrrggbb. It takes dark text, on a light page or a dark one. */
uint32_t pf_category_color(enum pf_category category);
