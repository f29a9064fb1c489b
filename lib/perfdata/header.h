/*
 * What a recording says about itself: its events, its machine, its build ids. A file has all this
 * in its header and feature sections; a pipe sends it as records, so there it grows while we read.
 */
#pragma once

#include "base/build_id.h"
#include "base/diag.h"
#include "base/intern.h"
#include "base/map.h"
#include "perfdata/attr.h"

struct pf_header {
	bool swap; /* The recording's byte order is not the host's. */
	bool is_pipe;
	bool is_directory; /* The records go on in the files data.N beside this one. */
	PF_ARRAY(struct pf_attr *) attrs;
	const char *arch, *hostname, *os_release; /* Each may be NULL. */
	/* One moment on the wall clock and on the samples' clock; 0 if that was not recorded. */
	uint64_t wall_time, clock_time;
	uint32_t lbr_depth; /* 0 if it was not recorded. */
	struct pf_build_id kernel_build_id;
	struct pf_buf tracing_data;

	uint64_t data_start, data_end; /* Of a file's records. */
	bool unfinished;	       /* The recorder never wrote the data's size. */
	struct pf_map attrs_by_id;
	PF_ARRAY(const char *) early_names; /* By index: some pipes name events before they come. */
	size_t event_types;		    /* How many EVENT_TYPE records there were. */
	struct pf_intern paths;
	PF_ARRAY(struct pf_build_id) build_ids; /* By the id of the path. */
	struct pf_arena arena;
};

void pf_header_deinit(struct pf_header *header);
/* Reads everything but the records from a file of @size bytes. Faulty features are damage. */
struct pf_error *pf_header_read_file(struct pf_header *header, int fd, uint64_t size,
				     struct pf_diag *diag);
/* Takes in the body of one of the records that stand for the header in a pipe; ignores others. */
struct pf_error *pf_header_take_record(struct pf_header *header, uint32_t type, uint16_t misc,
				       struct pf_cursor *body);
/* Adds an event from the bytes of its attr and of its ids. */
struct pf_error *pf_header_add_attr(struct pf_header *header, struct pf_cursor *attr,
				    struct pf_cursor *ids);
bool pf_header_wants_feature(uint64_t feature);
struct pf_error *pf_header_take_feature(struct pf_header *header, uint64_t feature,
					struct pf_cursor *cur);

/* The event that owns @id, or NULL. */
static inline const struct pf_attr *pf_header_attr(const struct pf_header *header, uint64_t id)
{
	/* A lone event may list no ids, and the records that perf makes up have id 0. */
	if (header->attrs.len == 1 || (!id && header->attrs.len))
		return header->attrs.items[0];
	return pf_map_get_pointer(&header->attrs_by_id, id);
}

/* The recorded build id of @path; its len is 0 if there is none. */
struct pf_build_id pf_header_build_id(const struct pf_header *header, const char *path);
/* A sample's @time in nanoseconds since the epoch, or 0 if the recording cannot tell. */
uint64_t pf_header_wall_time(const struct pf_header *header, uint64_t time);
