/* From bytes to queued records. */
#include "perfdata/segment.h"

#include "base/file.h"
#include "base/limits.h"
#include "perfdata/record.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>

#define MAX_TRACING_DATA ((uint64_t)256 << 20)
/* Stack copies of a tight loop hardly differ, so honest recordings compress very well. */
#define MAX_EXPANSION 10000
/* Yet each record has a time of its own, which no compression gets into a quarter of a byte. */
#define MAX_RECORDS_PER_BYTE 4
#define FREE_RECORDS ((uint64_t)1 << 23)

/* Stack copies have one size, so their headers can be guessed. Small records are all fetched. */
#define GUESS_AHEAD 6
#define STREAM_AHEAD ((size_t)2048)

#define BIT(type) (1U << (type))
#define QUEUED_TYPES                                                                             \
	(BIT(PF_RECORD_MMAP) | BIT(PF_RECORD_LOST) | BIT(PF_RECORD_COMM) | BIT(PF_RECORD_EXIT) | \
	 BIT(PF_RECORD_THROTTLE) | BIT(PF_RECORD_FORK) | BIT(PF_RECORD_SAMPLE) |                 \
	 BIT(PF_RECORD_MMAP2) | BIT(PF_RECORD_LOST_SAMPLES) | BIT(PF_RECORD_SWITCH) |            \
	 BIT(PF_RECORD_SWITCH_CPU_WIDE) | BIT(PF_RECORD_KSYMBOL) |                               \
	 BIT(PF_RECORD_CALLCHAIN_DEFERRED))

void pf_segment_damage(struct pf_diag *diag, const struct pf_block *block, size_t position,
		       const char *fmt, ...)
{
	PF_AUTO_BUF struct pf_buf cause = { 0 };
	va_list args;
	va_start(args, fmt);
	pf_buf_vprintf(&cause, fmt, args);
	va_end(args);
	struct pf_error *err =
		pf_error_at(block->origin + (block->unpacked ? 0 : position), "%s%s",
			    block->unpacked ? "in the compressed records from here on, " : "",
			    pf_buf_text(&cause));
	pf_diag_damage(diag, block->file ? pf_error_prefix(err, "%s", block->file) : err);
}

void pf_segment_deinit(struct pf_segment *segment)
{
	pf_decoder_destroy(segment->decoder);
	if (segment->map)
		munmap(segment->map, segment->map_size);
	if (segment->name)
		pf_fd_cleanup(&segment->fd);
	free(segment->name);
}

/* Makes sure that there is room to finish a record, moving its start to a new block if need be. */
static struct pf_error *make_room(struct pf_segment *segment, struct pf_window *window,
				  uint64_t offset)
{
	if (window->block && window->start + PF_RECORD_MAX_SIZE < PF_BLOCK_SIZE)
		return NULL;
	size_t partial = window->end - window->start;
	bool is_mapped = segment->map && window == &segment->plain;
	struct pf_block *block =
		is_mapped ? pf_queue_take_mapped(segment->queue, segment->map + offset - partial) :
			    pf_queue_take_block(segment->queue);
	if (!block)
		return pf_error_nomem();
	if (window->block && !is_mapped)
		memcpy(block->bytes, window->block->bytes + window->start, partial);
	block->unpacked = window == &segment->unpacked;
	block->origin = block->unpacked ? offset : offset - partial;
	block->file = segment->name;
	pf_queue_seal(segment->queue, window->block);
	window->block = block;
	window->start = 0;
	window->end = partial;
	return NULL;
}

/* The word at @at bytes into the record, if the record has one there. */
static bool word_at(const uint8_t *record, size_t size, size_t at, bool swap, uint64_t *ret)
{
	if (at < PF_RECORD_HEADER_SIZE || at > size - sizeof(uint64_t))
		return false;
	*ret = pf_load_u64(record + at, swap);
	return true;
}

static bool enqueue(struct pf_segment *segment, struct pf_window *window, uint32_t type,
		    size_t size)
{
	const struct pf_header *header = segment->header;
	const uint8_t *record = window->block->bytes + window->start;
	bool is_sample = type == PF_RECORD_SAMPLE;
	/* All events of a recording have their id in the same place. */
	const struct pf_attr *first = pf_header_attr(header, 0), *attr = first;
	uint64_t id = 0;
	if (header->attrs.len > 1 &&
	    word_at(record, size, is_sample ? first->id_at : size - first->id_from_end,
		    header->swap, &id))
		attr = pf_header_attr(header, id);
	if (pf_unlikely(!attr)) {
		attr = first;
		if (is_sample || !first) {
			pf_segment_damage(segment->diag, window->block, window->start,
					  "a record belongs to no known event (id %" PRIu64 ")",
					  id);
			return true;
		}
	}
	segment->has_samples |= is_sample;
	uint64_t time = segment->time;
	word_at(record, size, is_sample ? attr->time_at : size - attr->time_from_end, header->swap,
		&time);
	/* perf gives its off-CPU samples times just below the largest, to have them sorted last. */
	if (time && time <= INT64_MAX)
		segment->time = time;
	else if (time)
		time = segment->time;
	return pf_queue_add(segment->queue, window->block, window->start, size, attr->index, time);
}

static struct pf_error *start_decoding(struct pf_segment *segment, uint32_t type,
				       struct pf_cursor *body)
{
	if (!segment->decoder)
		PF_TRY(pf_decoder_create(PF_CODEC_ZSTD, MAX_EXPANSION, &segment->decoder));
	uint64_t len = type == PF_RECORD_COMPRESSED2 ? pf_cursor_u64(body) : pf_cursor_left(body);
	segment->packed = pf_cursor_split(body, len);
	segment->decoding = true;
	return NULL;
}

static struct pf_error *announce_change(const struct pf_segment *segment)
{
	return segment->hook->call ? segment->hook->call(segment->hook->context) : NULL;
}

/* Acts on a record that perf itself made. */
static struct pf_error *take_own_record(struct pf_segment *segment, struct pf_window *window,
					uint32_t type, size_t size)
{
	struct pf_header *header = segment->header;
	const struct pf_block *block = window->block;
	const uint8_t *record = block->bytes + window->start;
	struct pf_cursor body = { record, size, PF_RECORD_HEADER_SIZE,
				  block->origin + (block->unpacked ? 0 : window->start),
				  header->swap };
	if (type == PF_RECORD_AUXTRACE) {
		window->skip = pf_cursor_u64(&body);
		window->keep = false;
	} else if (type == PF_RECORD_TRACING_DATA) {
		window->skip = pf_cursor_u32(&body);
		window->keep = header->is_pipe &&
			       header->tracing_data.len + window->skip <= MAX_TRACING_DATA;
	} else if ((type == PF_RECORD_COMPRESSED || type == PF_RECORD_COMPRESSED2) &&
		   !block->unpacked) {
		PF_TRY(start_decoding(segment, type, &body));
	} else if (header->is_pipe) {
		PF_TRY(announce_change(segment));
		struct pf_error *err = pf_header_take_record(
			header, type, pf_load_u16(record + 4, header->swap), &body);
		if (err && type != PF_RECORD_ATTR)
			pf_diag_damage(segment->diag, PF_TAKE(err));
		return err;
	}
	if (body.overrun) {
		pf_segment_damage(segment->diag, block, window->start,
				  "a record's payload does not fit it");
		segment->ended = true;
	}
	return NULL;
}

static struct pf_error *skip_payload(struct pf_segment *segment, struct pf_window *window)
{
	size_t len = pf_min(window->skip, window->end - window->start);
	if (window->keep)
		pf_buf_add(&segment->header->tracing_data, window->block->bytes + window->start,
			   len);
	window->start += len;
	window->skip -= len;
	return segment->header->tracing_data.failed ? pf_error_nomem() : NULL;
}

/* perf's status lines end up in a capture made with "2>&1". They lose nothing. */
static bool is_status_text(const struct pf_segment *segment, const struct pf_window *window)
{
	const char *text = (const char *)window->block->bytes + window->start;
	size_t len = window->end - window->start;
	for (size_t i = 0; i < len; i++)
		if ((text[i] < ' ' && text[i] != '\n') || text[i] > '~')
			return false;
	return segment->header->is_pipe && window->end < PF_BLOCK_SIZE &&
	       memmem(text, len, "[ perf record:", 14);
}

static void stop_at_garbage(struct pf_segment *segment, const struct pf_window *window,
			    uint32_t type, size_t size)
{
	if (!is_status_text(segment, window))
		pf_segment_damage(segment->diag, window->block, window->start,
				  "this is no record (type %" PRIu32
				  ", size %zu), so the rest is lost",
				  type, size);
	segment->ended = true;
}

/* Takes the whole records of @window. Stops early at a round's end or a compressed record. */
static struct pf_error *cut(struct pf_segment *segment, struct pf_window *window, bool *round)
{
	bool swap = segment->header->swap, decoding = segment->decoding;
	while (!segment->ended && !*round && segment->decoding == decoding) {
		if (pf_unlikely(window->skip))
			PF_TRY(skip_payload(segment, window));
		size_t left = window->end - window->start;
		if (left < PF_RECORD_HEADER_SIZE)
			break;
		const uint8_t *record = window->block->bytes + window->start;
		uint32_t type = pf_load_u32(record, swap);
		size_t size = pf_record_size(record, swap);
		if (pf_unlikely(size < PF_RECORD_HEADER_SIZE || type >= PF_RECORD_TYPE_LIMIT)) {
			stop_at_garbage(segment, window, type, size);
			break;
		}
		if (size > left)
			break;
		/* Each record tells where the next is, so the loads would miss in turn. */
		pf_prefetch((const void *)((uintptr_t)record +
					   pf_max(GUESS_AHEAD * size, STREAM_AHEAD)),
			    size < PF_CACHE_LINE * 4 ? size : 1);
		if (type < 32 && (QUEUED_TYPES & BIT(type))) {
			if (!enqueue(segment, window, type, size))
				return pf_error_nomem();
		} else if (type == PF_RECORD_FINISHED_ROUND) {
			*round = true;
		} else if (type >= PF_RECORD_ATTR) {
			PF_TRY(take_own_record(segment, window, type, size));
		}
		window->start += size;
		segment->records++;
	}
	return NULL;
}

/* All the compressed records of a segment form one zstd stream, and inner records straddle them. */
static struct pf_error *unpack(struct pf_segment *segment, bool *round)
{
	struct pf_window *window = &segment->unpacked;
	PF_TRY(cut(segment, window, round));
	if (*round || segment->ended)
		return NULL;
	PF_TRY(make_room(segment, window, segment->packed.origin));
	size_t room = PF_BLOCK_SIZE - window->end, made;
	const char *fault = pf_decoder_run(segment->decoder, &segment->packed,
					   window->block->bytes + window->end, room, &made);
	window->end += made;
	segment->bytes += made;
	PF_TRY(cut(segment, window, round));
	if (fault) {
		struct pf_error *err = pf_error_at(segment->packed.origin,
						   "cannot decompress the records: %s", fault);
		if (pf_decoder_refused(segment->decoder))
			return err;
		pf_diag_damage(segment->diag, err);
		segment->ended = true;
	}
	segment->decoding = made == room || *round;
	return NULL;
}

static void finish(struct pf_segment *segment)
{
	const struct pf_window *plain = &segment->plain, *unpacked = &segment->unpacked;
	const struct pf_header *header = segment->header;
	const char *fault = NULL;
	if (header->unfinished && !segment->name)
		fault = "the recording ends here unfinished: was the recorder killed?";
	else if (plain->start < plain->end || plain->skip)
		fault = "the data ends in the middle of a record";
	else if (!header->is_pipe && !segment->name && segment->offset < segment->end)
		fault = "the file ends before its records do";
	else if (unpacked->start < unpacked->end)
		fault = "the data ends in the middle of a record, as when perf record -z leaves "
			"out its last block";
	if (fault)
		pf_segment_damage(segment->diag, plain->block, plain->start, "%s", fault);
	segment->ended = true;
}

static struct pf_error *refill(struct pf_segment *segment)
{
	struct pf_window *window = &segment->plain;
	PF_TRY(make_room(segment, window, segment->offset));
	uint8_t *to = window->block->bytes + window->end;
	size_t want = pf_min(PF_BLOCK_SIZE - window->end, segment->end - segment->offset), got = 0;
	if (segment->stream) {
		PF_TRY(pf_stream_read(segment->stream, to, want, &got));
	} else if (segment->map) {
		got = pf_min(want, segment->map_size - segment->offset);
	} else {
		ssize_t len = pf_file_read_at(segment->fd, to, want, segment->offset);
		if (len < 0)
			return pf_error_system(errno, "cannot read at offset 0x%" PRIx64,
					       segment->offset);
		got = len;
	}
	window->end += got;
	if (segment->stream)
		segment->packed_size = pf_stream_packed_size(segment->stream);
	segment->offset += got;
	if (!got)
		finish(segment);
	return NULL;
}

/* Holds the work to the size of the input itself, through both layers of compression. */
static struct pf_error *check_expansion(const struct pf_segment *segment)
{
	uint64_t paid = pf_min(segment->offset, segment->packed_size);
	if (segment->records > FREE_RECORDS + paid * MAX_RECORDS_PER_BYTE)
		return pf_error_at(segment->offset,
				   "it expands to more than the limit of %d records for each byte",
				   MAX_RECORDS_PER_BYTE);
	if (segment->bytes > PF_FREE_EXPANSION + paid * MAX_EXPANSION)
		return pf_error_at(segment->offset,
				   "it expands over %d-fold, which is past the limit",
				   MAX_EXPANSION);
	return NULL;
}

struct pf_error *pf_segment_advance(struct pf_segment *segment, bool *round)
{
	*round = false;
	PF_TRY(check_expansion(segment));
	if (segment->decoding)
		return unpack(segment, round);
	PF_TRY(cut(segment, &segment->plain, round));
	return *round || segment->decoding || segment->ended ? NULL : refill(segment);
}
