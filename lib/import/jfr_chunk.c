/*
 * Loading a chunk and indexing its constants. The events are walked from the front, and the
 * header's offsets are not used, so that a cut chunk gives all that it still holds.
 */
#include "import/jfr_chunk.h"

#include "base/file.h"

#include <errno.h>
#include <inttypes.h>

#define MAGIC "FLR"
#define HEADER_SIZE 68
#define MAX_CHUNK_SIZE ((uint64_t)2 << 30)
#define FLAG_COMPRESSED_INTEGERS 1
#define METADATA_EVENT 0
#define CHECKPOINT_EVENT 1

bool pf_jfr_has_magic(const uint8_t *bytes, size_t len)
{
	return len >= sizeof(MAGIC) && memcmp(bytes, MAGIC, sizeof(MAGIC)) == 0;
}

void pf_jfr_chunk_deinit(struct pf_jfr_chunk *chunk)
{
	pf_jfr_metadata_deinit(&chunk->metadata);
	free(chunk->bytes.items);
}

bool pf_jfr_next_event(struct pf_cursor *events, uint64_t *type_id, struct pf_cursor *body)
{
	*body = *events;
	uint64_t size = pf_jfr_read_integer(body);
	*type_id = pf_jfr_read_integer(body);
	if (body->overrun || size < body->pos - events->pos || size > pf_cursor_left(events))
		return false;
	events->pos += size;
	body->len = events->pos;
	return true;
}

static struct pf_error *read_bytes(struct pf_jfr_chunk *chunk, int fd, size_t len)
{
	if (!pf_array_reserve(&chunk->bytes, len))
		return pf_error_nomem();
	ssize_t got = pf_file_read_at(fd, chunk->bytes.items, len, chunk->offset);
	if (got < 0)
		return pf_error_system(errno, "cannot read");
	chunk->events = (struct pf_cursor){ chunk->bytes.items, got, .origin = chunk->offset,
					    .swap = !PF_HOST_BIG_ENDIAN };
	return NULL;
}

/* Returns what is wrong with the header, or NULL. */
static struct pf_error *parse_header(struct pf_jfr_chunk *chunk)
{
	struct pf_cursor cur = chunk->events;
	if (!pf_jfr_has_magic(cur.data, cur.len))
		return pf_error_at(chunk->offset, "no JFR chunk starts here");
	pf_cursor_u32(&cur);
	unsigned int major = pf_cursor_u16(&cur), minor = pf_cursor_u16(&cur);
	chunk->size = pf_cursor_u64(&cur);
	pf_cursor_take(&cur, 2, sizeof(uint64_t)); /* Where the constants and the metadata are. */
	chunk->start_ns = pf_cursor_u64(&cur);
	pf_cursor_u64(&cur); /* Its duration. */
	chunk->start_ticks = pf_cursor_u64(&cur);
	chunk->ticks_per_second = pf_cursor_u64(&cur);
	uint32_t flags = pf_cursor_u32(&cur);
	if (cur.overrun)
		return pf_error_at(chunk->offset, "the file ends in a chunk's header");
	if (!major)
		return pf_error_at(chunk->offset,
				   "JFR version 0.%u, of Oracle's JDK 7 and 8, is not supported; "
				   "OpenJDK 8u262 and later write version 2",
				   minor);
	if (major > 2)
		return pf_error_at(chunk->offset, "JFR version %u.%u is not supported", major,
				   minor);
	if (!(flags & FLAG_COMPRESSED_INTEGERS))
		return pf_error_at(chunk->offset,
				   "JFR without compressed integers is not supported");
	if (chunk->size < HEADER_SIZE || !chunk->ticks_per_second)
		return pf_error_at(chunk->offset, "the chunk's header is malformed");
	return NULL;
}

/* Later metadata has all the types of earlier. Ends the chunk at an event that is not whole. */
static struct pf_error *find_metadata(struct pf_jfr_chunk *chunk, struct pf_diag *diag)
{
	struct pf_cursor events = chunk->events, body, last = { 0 };
	for (uint64_t type_id; pf_jfr_next_event(&events, &type_id, &body);)
		if (type_id == METADATA_EVENT)
			last = body;
	chunk->events.len = events.pos;
	if (events.pos < events.len && !chunk->cut)
		pf_diag_damage(diag, pf_error_at(pf_cursor_offset(&events),
						 "an event's size does not fit its chunk"));
	if (!last.data)
		return pf_error_at(pf_cursor_offset(&events), "the chunk has no metadata");
	return pf_jfr_metadata_parse(&chunk->metadata, &last);
}

static struct pf_error *index_checkpoint(struct pf_jfr_chunk *chunk, struct pf_cursor *cur)
{
	for (int i = 0; i < 3; i++)
		pf_jfr_read_integer(cur); /* Its time, duration, and the way to the one before. */
	pf_cursor_u8(cur);		  /* Why it was written. */
	for (uint64_t pools = pf_jfr_read_count(cur); pools && !cur->overrun; pools--) {
		struct pf_jfr_type *type =
			pf_map_get_pointer(&chunk->metadata.by_id, pf_jfr_read_integer(cur));
		if (!type)
			return pf_error_at(pf_cursor_offset(cur), "constants of no known type");
		for (uint64_t left = pf_jfr_read_count(cur); left && !cur->overrun; left--) {
			uint64_t key = pf_jfr_read_integer(cur), start = cur->pos;
			pf_jfr_skip(cur, type);
			if (!cur->overrun && !pf_map_set(&type->constants, key, start))
				return pf_error_nomem();
		}
	}
	return cur->overrun ?
		       pf_error_at(pf_cursor_offset(cur), "a pool of constants is malformed") :
		       NULL;
}

/* Damage is reported and passed over; running out of memory is not. */
static struct pf_error *tolerate(struct pf_diag *diag, struct pf_error *fault)
{
	if (!fault || pf_error_is_nomem(fault))
		return fault;
	pf_diag_damage(diag, fault);
	return NULL;
}

struct pf_error *pf_jfr_chunk_index(struct pf_jfr_chunk *chunk, struct pf_diag *diag)
{
	struct pf_cursor events = chunk->events, body;
	for (uint64_t type_id; pf_jfr_next_event(&events, &type_id, &body);)
		if (type_id == CHECKPOINT_EVENT)
			PF_TRY(tolerate(diag, index_checkpoint(chunk, &body)));
	return NULL;
}

/* Leaves the chunk without types or events. */
static struct pf_error *abandon(struct pf_jfr_chunk *chunk, struct pf_diag *diag,
				struct pf_error *fault)
{
	pf_jfr_metadata_deinit(&chunk->metadata);
	chunk->events.len = chunk->events.pos;
	return tolerate(diag, fault);
}

struct pf_error *pf_jfr_chunk_load(struct pf_jfr_chunk *chunk, int fd, uint64_t offset,
				   uint64_t file_size, struct pf_diag *diag)
{
	chunk->offset = offset;
	PF_TRY(read_bytes(chunk, fd, HEADER_SIZE));
	struct pf_error *fault = parse_header(chunk);
	chunk->cut = fault || chunk->size > file_size - offset;
	if (fault)
		return offset ? abandon(chunk, diag, fault) : fault;
	if (chunk->cut) {
		chunk->size = file_size - offset;
		pf_diag_damage(diag, pf_error_at(file_size, "the file ends within a chunk"));
	}
	if (chunk->size > MAX_CHUNK_SIZE)
		return pf_error_at(offset, "the chunk is larger than the limit of %" PRIu64 " GiB",
				   MAX_CHUNK_SIZE >> 30);
	PF_TRY(read_bytes(chunk, fd, chunk->size));
	chunk->events.pos = pf_min(HEADER_SIZE, chunk->events.len);
	fault = find_metadata(chunk, diag);
	return fault ? abandon(chunk, diag, fault) : NULL;
}

uint64_t pf_jfr_chunk_duration(const struct pf_jfr_chunk *chunk, uint64_t ticks)
{
	uint64_t rate = chunk->ticks_per_second;
	if (rate == PF_NS_PER_S)
		return ticks;
	double fraction = (double)(ticks % rate) * PF_NS_PER_S / (double)rate;
	return ticks / rate * PF_NS_PER_S + (uint64_t)fraction;
}

int64_t pf_jfr_chunk_time(const struct pf_jfr_chunk *chunk, uint64_t ticks)
{
	/* A wait may have begun before its chunk did. */
	uint64_t time =
		(int64_t)(ticks - chunk->start_ticks) < 0 ?
			chunk->start_ns - pf_jfr_chunk_duration(chunk, chunk->start_ticks - ticks) :
			chunk->start_ns + pf_jfr_chunk_duration(chunk, ticks - chunk->start_ticks);
	return (int64_t)(time & INT64_MAX);
}
