/* The container of a built perf.data: a file's header and features, or a pipe's first records. */
#include "support/perf_builder.h"

#include <zstd.h>

#define MAGIC 0x32454c4946524550
#define HEADER_SIZE 104
#define FEATURE_COUNT 32
#define SAMPLE_ID_ALL_BIT 18
/* Small and odd, so that inner records straddle the compressed ones. */
#define COMPRESSED_CHUNK 101

enum {
	TRACING_DATA = 1,
	HOSTNAME = 3,
	OS_RELEASE = 4,
	ARCH = 6,
	EVENT_DESC = 12,
	DIR_FORMAT = 24,
	CLOCK_DATA = 29
};
enum { ATTR_RECORD = 64, TRACING_RECORD = 66, FEATURE_RECORD = 80, COMPRESSED2_RECORD = 83 };

#define put(buf, value, size) pf_test_perf_put(perf, buf, value, size)

static void put_attr(const struct pf_test_perf *perf, struct pf_buf *buf,
		     const struct pf_test_event *event)
{
	uint64_t flags = event->flags | 1 << SAMPLE_ID_ALL_BIT, laid_out = 0;
	for (int bit = 0; bit < 64; bit++)
		laid_out |= (flags >> bit & 1) << (perf->big_endian ? 63 - bit : bit);
	size_t start = buf->len;
	put(buf, event->type, 4);
	put(buf, perf->attr_size, 4);
	put(buf, event->config, 8);
	put(buf, event->period, 8);
	put(buf, event->fields, 8);
	put(buf, event->read_format, 8);
	put(buf, laid_out, 8);
	put(buf, 0, 24);
	put(buf, event->branch_type, 8);
	put(buf, event->regs_user, 8);
	put(buf, event->stack_user, 4);
	put(buf, CLOCK_MONOTONIC, 4);
	put(buf, 0, 12);
	put(buf, event->max_stack, 2);
	put(buf, 0, 18);
	/* Fields from the future are not zero. */
	while (buf->len - start < perf->attr_size)
		put(buf, 0xa5, 1);
	pf_buf_truncate(buf, start + perf->attr_size);
}

static void put_string(const struct pf_test_perf *perf, struct pf_buf *buf, const char *text)
{
	if (!text)
		return;
	size_t len = strlen(text), size = (len + 64) / 64 * 64;
	put(buf, size, 4);
	pf_buf_add(buf, text, len);
	put(buf, 0, size - len);
}

static void make_features(struct pf_test_perf *perf, struct pf_buf *features)
{
	features[TRACING_DATA] = perf->tracing_data;
	put_string(perf, &features[HOSTNAME], perf->hostname ? perf->hostname : "example");
	put_string(perf, &features[OS_RELEASE], perf->os_release);
	put_string(perf, &features[ARCH], perf->arch);
	put(&features[DIR_FORMAT], 1, perf->is_directory ? 8 : 0);
	/* One that no reader knows. */
	put(&features[FEATURE_COUNT - 2], UINT64_MAX, 8);
	if (perf->events[0].name) {
		struct pf_buf *names = &features[EVENT_DESC];
		put(names, perf->event_count, 4);
		put(names, perf->attr_size, 4);
		for (size_t i = 0; i < perf->event_count; i++) {
			put_attr(perf, names, &perf->events[i]);
			put(names, 1, 4);
			put_string(perf, names, perf->events[i].name);
			put(names, pf_test_perf_id(i), 8);
		}
	}
	if (perf->wall_time) {
		put(&features[CLOCK_DATA], 1, 4);
		put(&features[CLOCK_DATA], CLOCK_MONOTONIC, 4);
		put(&features[CLOCK_DATA], perf->wall_time, 8);
		put(&features[CLOCK_DATA], perf->clock_time, 8);
	}
}

static void put_header(const struct pf_test_perf *perf, struct pf_buf *buf, uint32_t type,
		       size_t body)
{
	put(buf, type, 4);
	put(buf, 0, 2);
	put(buf, 8 + body, 2);
}

/* As perf does: one zstd stream, flushed but never ended. */
static void compress_records(struct pf_test_perf *perf)
{
	PF_AUTO_BUF struct pf_buf plain = perf->records;
	ZSTD_CStream *stream = ZSTD_createCStream();
	perf->records = (struct pf_buf){ 0 };
	for (size_t at = 0; at < plain.len; at += COMPRESSED_CHUNK) {
		char packed[2 * COMPRESSED_CHUNK];
		ZSTD_inBuffer in = { plain.data + at, pf_min(COMPRESSED_CHUNK, plain.len - at) };
		ZSTD_outBuffer out = { packed, sizeof(packed) };
		ZSTD_compressStream2(stream, &out, &in, ZSTD_e_flush);
		bool sized = perf->compression == COMPRESSED2_RECORD;
		size_t padding = sized ? -out.pos % 8 : 0;
		put_header(perf, &perf->records, perf->compression,
			   (sized ? 8 : 0) + out.pos + padding);
		put(&perf->records, out.pos, sized ? 8 : 0);
		pf_buf_add(&perf->records, packed, out.pos);
		put(&perf->records, 0, padding);
	}
	ZSTD_freeCStream(stream);
}

static void write_pipe(struct pf_test_perf *perf, const struct pf_buf *features,
		       struct pf_buf *file)
{
	put(file, 16, 8);
	for (size_t i = 0; i < perf->event_count; i++) {
		put_header(perf, file, ATTR_RECORD, perf->attr_size + 8);
		put_attr(perf, file, &perf->events[i]);
		put(file, pf_test_perf_id(i), 8);
	}
	for (size_t i = 0; i < FEATURE_COUNT; i++) {
		if (!features[i].len)
			continue;
		if (i == TRACING_DATA) {
			put_header(perf, file, TRACING_RECORD, 4);
			put(file, features[i].len, 4);
		} else {
			put_header(perf, file, FEATURE_RECORD, 8 + features[i].len);
			put(file, i, 8);
		}
		pf_buf_add(file, features[i].data, features[i].len);
	}
	pf_buf_add(file, perf->records.data, perf->records.len);
}

static void write_file(struct pf_test_perf *perf, const struct pf_buf *features,
		       struct pf_buf *file)
{
	size_t stride = perf->attr_size + 16, attrs = HEADER_SIZE + 8 * perf->event_count;
	size_t data = attrs + stride * perf->event_count, next = data + perf->records.len;
	uint64_t present = 0;
	for (size_t i = 0; i < FEATURE_COUNT; i++) {
		present |= (uint64_t)(features[i].len != 0) << i;
		next += features[i].len ? 16 : 0;
	}
	const uint64_t header[] = {
		HEADER_SIZE, stride, attrs, data - attrs, data, perf->records.len, 0, 0, present,
		0,	     0,	     0
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(header); i++)
		put(file, header[i], 8);
	for (size_t i = 0; i < perf->event_count; i++)
		put(file, pf_test_perf_id(i), 8);
	for (size_t i = 0; i < perf->event_count; i++) {
		put_attr(perf, file, &perf->events[i]);
		put(file, HEADER_SIZE + 8 * i, 8);
		put(file, 8, 8);
	}
	pf_buf_add(file, perf->records.data, perf->records.len);
	for (size_t i = 0; i < FEATURE_COUNT; i++) {
		if (features[i].len) {
			put(file, next, 8);
			put(file, features[i].len, 8);
			next += features[i].len;
		}
	}
	for (size_t i = 0; i < FEATURE_COUNT; i++)
		pf_buf_add(file, features[i].data, features[i].len);
}

void pf_test_perf_finish(struct pf_test_perf *perf, struct pf_buf *file)
{
	struct pf_buf features[FEATURE_COUNT] = { 0 };
	if (!perf->attr_size)
		perf->attr_size = 128;
	make_features(perf, features);
	if (perf->compression)
		compress_records(perf);
	put(file, MAGIC, 8);
	if (perf->pipe)
		write_pipe(perf, features, file);
	else
		write_file(perf, features, file);
	for (size_t i = 0; i < FEATURE_COUNT; i++)
		pf_buf_deinit(&features[i]);
	pf_buf_deinit(&perf->records);
}
