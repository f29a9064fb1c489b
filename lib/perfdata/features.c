/* The feature sections that we use, and the records that stand for them in a pipe. */
#include "perfdata/header.h"

#include "base/limits.h"

#include <inttypes.h>

#define BUILD_ID_FIELD 24
#define EVENT_UPDATE_NAME 2

/* Copies up to the first NUL. NULL if the bytes are not there; *@nomem tells the other failure. */
static const char *copy_text(struct pf_header *header, struct pf_cursor *cur, uint64_t len,
			     bool *nomem)
{
	const char *text = (const char *)pf_cursor_take(cur, len, 1);
	if (!text)
		return NULL;
	text = pf_arena_copy(&header->arena, text, strnlen(text, len));
	*nomem |= !text;
	return text;
}

static const char *take_string(struct pf_header *header, struct pf_cursor *cur, bool *nomem)
{
	return copy_text(header, cur, pf_cursor_u32(cur), nomem);
}

static void set_name(struct pf_attr *attr, const char *name)
{
	if (attr && name && *name)
		attr->name = name;
}

static void take_event_names(struct pf_header *header, struct pf_cursor *cur, bool *nomem)
{
	uint32_t count = pf_cursor_u32(cur), attr_size = pf_cursor_u32(cur);
	for (uint32_t i = 0; i < count && !cur->overrun; i++) {
		pf_cursor_take(cur, attr_size, 1);
		uint32_t id_count = pf_cursor_u32(cur);
		const char *name = take_string(header, cur, nomem);
		const uint8_t *ids = pf_cursor_take(cur, id_count, sizeof(uint64_t));
		struct pf_attr *attr = NULL;
		if (ids && id_count)
			attr = pf_map_get_pointer(&header->attrs_by_id,
						  pf_load_u64(ids, cur->swap));
		if (!header->attrs.len)
			*nomem |= !pf_array_push(&header->early_names, name && *name ? name : NULL);
		set_name(attr || i >= header->attrs.len ? attr : header->attrs.items[i], name);
	}
}

static bool names_kernel(const char *path, enum pf_mode mode)
{
	return mode == PF_MODE_KERNEL && (pf_string_starts(path, "[kernel.kallsyms]") ||
					  pf_string_starts(pf_path_base(path), "vmlinux"));
}

static void take_build_id(struct pf_header *header, uint16_t misc, struct pf_cursor *body,
			  bool *nomem)
{
	pf_cursor_u32(body); /* Which machine: the mode tells that too. */
	const uint8_t *field = pf_cursor_take(body, BUILD_ID_FIELD, 1);
	const char *path = pf_cursor_string(body);
	enum pf_mode mode = misc & PF_MISC_MODE;
	if (body->overrun || mode == PF_MODE_GUEST_KERNEL || mode == PF_MODE_GUEST_USER)
		return;
	struct pf_build_id id = pf_build_id_make(
		field, misc & PF_MISC_BUILD_ID_SIZE ? field[PF_BUILD_ID_MAX] : PF_BUILD_ID_MAX);
	if (pf_build_id_equal(&id, &(struct pf_build_id){ 0 }))
		return;
	if (names_kernel(path, mode))
		header->kernel_build_id = id;
	if (!pf_array_extend(&header->build_ids, (size_t)pf_intern_count(&header->paths) + 1)) {
		*nomem = true;
		return;
	}
	header->build_ids.items[pf_intern_add_string(&header->paths, path)] = id;
	*nomem |= header->paths.failed;
}

static void take_build_ids(struct pf_header *header, struct pf_cursor *cur, bool *nomem)
{
	while (pf_cursor_left(cur)) {
		pf_cursor_u32(cur); /* The type. */
		uint16_t misc = pf_cursor_u16(cur), size = pf_cursor_u16(cur);
		struct pf_cursor body =
			pf_cursor_split(cur, (uint64_t)size - PF_RECORD_HEADER_SIZE);
		take_build_id(header, misc, &body, nomem);
		cur->overrun |= body.overrun;
	}
}

static void take_capabilities(struct pf_header *header, struct pf_cursor *cur, bool *nomem)
{
	for (uint32_t count = pf_cursor_u32(cur); count && !cur->overrun; count--) {
		const char *name = take_string(header, cur, nomem);
		const char *value = take_string(header, cur, nomem);
		if (name && value && strcmp(name, "branches") == 0)
			header->lbr_depth = strtoul(value, NULL, 10);
	}
}

static void take_pmu_capabilities(struct pf_header *header, struct pf_cursor *cur, bool *nomem)
{
	for (uint32_t count = pf_cursor_u32(cur); count && !cur->overrun; count--) {
		take_capabilities(header, cur, nomem);
		take_string(header, cur, nomem); /* The PMU's name. */
	}
}

static void take_clock(struct pf_header *header, struct pf_cursor *cur, bool *nomem)
{
	(void)nomem;
	uint32_t version = pf_cursor_u32(cur);
	pf_cursor_u32(cur); /* The clock, which the attrs name too. */
	uint64_t wall_time = pf_cursor_u64(cur), clock_time = pf_cursor_u64(cur);
	if (version == 1 && !cur->overrun) {
		header->wall_time = wall_time;
		header->clock_time = clock_time;
	}
}

static void take_tracing_data(struct pf_header *header, struct pf_cursor *cur, bool *nomem)
{
	size_t len = pf_cursor_left(cur);
	pf_buf_truncate(&header->tracing_data, 0);
	pf_buf_add(&header->tracing_data, pf_cursor_take(cur, len, 1), len);
	*nomem |= header->tracing_data.failed;
}

static void take_hostname(struct pf_header *header, struct pf_cursor *cur, bool *nomem)
{
	header->hostname = take_string(header, cur, nomem);
}

static void take_os_release(struct pf_header *header, struct pf_cursor *cur, bool *nomem)
{
	header->os_release = take_string(header, cur, nomem);
}

static void take_arch(struct pf_header *header, struct pf_cursor *cur, bool *nomem)
{
	header->arch = take_string(header, cur, nomem);
}

static const struct {
	const char *what;
	void (*take)(struct pf_header *header, struct pf_cursor *cur, bool *nomem);
} features[] = {
	[PF_FEATURE_TRACING_DATA] = { "the tracing data", take_tracing_data },
	[PF_FEATURE_BUILD_ID] = { "the table of build ids", take_build_ids },
	[PF_FEATURE_HOSTNAME] = { "the host name", take_hostname },
	[PF_FEATURE_OS_RELEASE] = { "the kernel's release", take_os_release },
	[PF_FEATURE_ARCH] = { "the architecture's name", take_arch },
	[PF_FEATURE_EVENT_DESC] = { "the table of event names", take_event_names },
	[PF_FEATURE_CPU_PMU_CAPS] = { "the CPU's capabilities", take_capabilities },
	[PF_FEATURE_CLOCK_DATA] = { "the clock data", take_clock },
	[PF_FEATURE_PMU_CAPS] = { "the PMUs' capabilities", take_pmu_capabilities },
};

bool pf_header_wants_feature(uint64_t feature)
{
	return feature < PF_ARRAY_SIZE(features) && features[feature].take;
}

static struct pf_error *verdict(const struct pf_cursor *cur, bool nomem, const char *what)
{
	if (nomem)
		return pf_error_nomem();
	return cur->overrun ? pf_error_at(pf_cursor_offset(cur), "%s runs past its end", what) :
			      NULL;
}

struct pf_error *pf_header_take_feature(struct pf_header *header, uint64_t feature,
					struct pf_cursor *cur)
{
	bool nomem = false;
	if (!pf_header_wants_feature(feature) || !pf_cursor_left(cur))
		return NULL;
	features[feature].take(header, cur, &nomem);
	return verdict(cur, nomem, features[feature].what);
}

static struct pf_error *take_attr(struct pf_header *header, struct pf_cursor *body)
{
	struct pf_cursor start = *body;
	pf_cursor_u32(&start); /* The type. */
	uint32_t size = pf_cursor_u32(&start);
	struct pf_cursor attr = pf_cursor_split(body, size ? size : PF_ATTR_MIN_SIZE);
	return pf_header_add_attr(header, &attr, body);
}

/* Old pipes name events by their config, which means something only for tracepoints. */
static void take_event_type(struct pf_header *header, struct pf_cursor *body, bool *nomem)
{
	/* Each takes a pass over the events, and no event needs two. */
	if (header->event_types++ >= PF_MAX_EVENTS)
		return;
	uint64_t config = pf_cursor_u64(body);
	const char *name = copy_text(header, body, pf_cursor_left(body), nomem);
	for (size_t i = 0; i < header->attrs.len; i++)
		if (header->attrs.items[i]->type == PF_TYPE_TRACEPOINT &&
		    header->attrs.items[i]->config == config)
			set_name(header->attrs.items[i], name);
}

static void take_event_update(struct pf_header *header, struct pf_cursor *body, bool *nomem)
{
	uint64_t type = pf_cursor_u64(body), id = pf_cursor_u64(body);
	if (type == EVENT_UPDATE_NAME)
		set_name(pf_map_get_pointer(&header->attrs_by_id, id),
			 copy_text(header, body, pf_cursor_left(body), nomem));
}

struct pf_error *pf_header_take_record(struct pf_header *header, uint32_t type, uint16_t misc,
				       struct pf_cursor *body)
{
	bool nomem = false;
	switch (type) {
	case PF_RECORD_ATTR:
		return take_attr(header, body);
	case PF_RECORD_FEATURE:
		return pf_header_take_feature(header, pf_cursor_u64(body), body);
	case PF_RECORD_BUILD_ID:
		take_build_id(header, misc, body, &nomem);
		break;
	case PF_RECORD_EVENT_TYPE:
		take_event_type(header, body, &nomem);
		break;
	case PF_RECORD_EVENT_UPDATE:
		take_event_update(header, body, &nomem);
		break;
	default:
		break;
	}
	return verdict(body, nomem, "a record that describes the recording");
}
