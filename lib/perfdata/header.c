/* What a header holds: the events of a recording, its build ids and its clock. */
#include "perfdata/header.h"

#include "base/limits.h"

#define MAX_IDS ((size_t)1 << 24)

void pf_header_deinit(struct pf_header *header)
{
	free(header->attrs.items);
	free(header->early_names.items);
	free(header->build_ids.items);
	pf_buf_deinit(&header->tracing_data);
	pf_map_deinit(&header->attrs_by_id);
	pf_intern_deinit(&header->paths);
	pf_arena_deinit(&header->arena);
}

struct pf_error *pf_header_add_attr(struct pf_header *header, struct pf_cursor *bytes,
				    struct pf_cursor *ids)
{
	if (pf_cursor_left(bytes) < PF_ATTR_MIN_SIZE)
		return pf_error_at(bytes->origin, "an event's description has an impossible size");
	if (header->attrs.len == PF_MAX_EVENTS ||
	    header->attrs_by_id.len + pf_cursor_left(ids) / sizeof(uint64_t) > MAX_IDS)
		return pf_error_at(bytes->origin,
				   "more than the limit of %zu events or %zu event ids",
				   PF_MAX_EVENTS, MAX_IDS);
	struct pf_attr *attr = pf_arena_alloc(&header->arena, sizeof(*attr));
	if (!attr || !pf_array_push(&header->attrs, attr))
		return pf_error_nomem();
	pf_attr_parse(bytes, attr);
	attr->index = header->attrs.len - 1;
	if (attr->index < header->early_names.len)
		attr->name = header->early_names.items[attr->index];
	while (pf_cursor_left(ids) >= sizeof(uint64_t))
		if (!pf_map_set_pointer(&header->attrs_by_id, pf_cursor_u64(ids), attr))
			return pf_error_nomem();
	return NULL;
}

struct pf_build_id pf_header_build_id(const struct pf_header *header, const char *path)
{
	uint32_t id = pf_intern_find(&header->paths, path, strlen(path));
	return id ? header->build_ids.items[id] : (struct pf_build_id){ 0 };
}

uint64_t pf_header_wall_time(const struct pf_header *header, uint64_t time)
{
	if (!header->wall_time)
		return 0;
	/* Records of what existed before the recording began have no time. */
	return header->wall_time + (time > header->clock_time ? time - header->clock_time : 0);
}
