/* Decoding the ordered records, and turning a group's running totals into samples. */
#include "perfdata/perfdata.h"

#define AHEAD ((size_t)8)
#define FETCH_AHEAD ((size_t)24)
#define LARGE_RECORD 2048

struct pf_perfdata {
	struct pf_header header;
	struct pf_order *order;
	struct pf_diag *diag;
	struct pf_deferred deferred;
	struct pf_intern counters; /* Of an event id and a tid. */
	PF_ARRAY(uint64_t) totals; /* By counter: its last value. */
	uint64_t waited;
	pf_record_fn *emit;
	pf_expect_fn *expect;
	void *context;
};

bool pf_perfdata_detect(const uint8_t *bytes, size_t len)
{
	return len >= sizeof(uint64_t) && (pf_load_u64(bytes, false) == PF_PERF_MAGIC ||
					   pf_load_u64(bytes, true) == PF_PERF_MAGIC);
}

struct pf_error *pf_perfdata_create(struct pf_stream *stream, const char *path,
				    const struct pf_order_opts *opts, struct pf_diag *diag,
				    struct pf_perfdata **ret)
{
	PF_CLEANUP(pf_perfdata_cleanup) struct pf_perfdata *data = calloc(1, sizeof(*data));
	if (!data)
		return pf_error_nomem();
	data->diag = diag;
	PF_TRY(pf_order_create(stream, path, &data->header, opts, diag, &data->order));
	*ret = PF_TAKE(data);
	return NULL;
}

void pf_perfdata_destroy(struct pf_perfdata *data)
{
	if (!data)
		return;
	pf_order_destroy(data->order);
	pf_deferred_deinit(&data->deferred);
	pf_intern_deinit(&data->counters);
	free(data->totals.items);
	pf_header_deinit(&data->header);
	free(data);
}

const struct pf_header *pf_perfdata_header(const struct pf_perfdata *data)
{
	return &data->header;
}

/* Emits @record as a sample of the event @id, weighed by how far its counter has moved. */
static struct pf_error *emit_member(struct pf_perfdata *data, const struct pf_record *record,
				    uint64_t id, uint64_t total)
{
	struct pf_record member = *record;
	member.bytes = NULL;
	member.attr = pf_header_attr(&data->header, id);
	if (!member.attr)
		return NULL;
	/* An inherited counter is read for each thread on its own. */
	uint64_t key[] = { id,
			   pf_attr_flag(record->attr, PF_ATTR_INHERIT) ? record->tid : PF_NO_ID };
	uint32_t counter = pf_intern_add(&data->counters, key, sizeof(key));
	if (!counter || !pf_array_extend(&data->totals, (size_t)counter + 1))
		return pf_error_nomem();
	uint64_t last = data->totals.items[counter];
	data->totals.items[counter] = total;
	member.sample.period = total >= last ? total - last : total;
	return member.sample.period ? data->emit(data->context, &member) : NULL;
}

static struct pf_error *emit_sample(void *context, const struct pf_record *record)
{
	struct pf_perfdata *data = context;
	struct pf_words values = record->sample.values;
	uint64_t format = record->attr->read_format;
	if (pf_likely(!values.count) || !(format & PF_VALUE_ID))
		return data->emit(data->context, record);
	size_t times =
		__builtin_popcountll(format & (PF_VALUE_TIME_ENABLED | PF_VALUE_TIME_RUNNING));
	if (!(format & PF_VALUE_GROUP))
		return emit_member(data, record, pf_record_word(record, values, 1 + times),
				   pf_record_word(record, values, 0));
	for (size_t at = 1 + times; at < values.count; at += format & PF_VALUE_LOST ? 3 : 2)
		PF_TRY(emit_member(data, record, pf_record_word(record, values, at + 1),
				   pf_record_word(record, values, at)));
	return NULL;
}

/* False if the record is damaged. */
static bool parse(struct pf_perfdata *data, const struct pf_entry *entry, struct pf_record *record)
{
	const char *fault =
		pf_record_parse(entry->block->bytes + entry->position,
				data->header.attrs.items[entry->attr], data->header.swap, record);
	record->is_untimed = record->time > INT64_MAX;
	record->time = entry->time;
	if (pf_unlikely(fault))
		pf_segment_damage(data->diag, entry->block, entry->position, "%s", fault);
	return !fault;
}

static struct pf_error *deliver(struct pf_perfdata *data, const struct pf_record *record)
{
	if (record->type == PF_RECORD_SAMPLE) {
		if (pf_unlikely(pf_deferred_awaits_chain(record)))
			return pf_deferred_hold(&data->deferred, record, emit_sample, data);
		return emit_sample(data, record);
	}
	if (record->type == PF_RECORD_CALLCHAIN_DEFERRED)
		return pf_deferred_complete(&data->deferred, record, emit_sample, data);
	/* After an exec the awaited chain would be that of the new program. */
	if (record->type == PF_RECORD_EXIT ||
	    (record->type == PF_RECORD_COMM && (record->misc & PF_MISC_COMM_EXEC)))
		PF_TRY(pf_deferred_drop_thread(&data->deferred, record->tid, emit_sample, data));
	return data->emit(data->context, record);
}

/* The size of a stack copy comes after it, at the far end of its record. */
static void prefetch_record(const struct pf_entry *entry)
{
	const uint8_t *bytes = entry->block->bytes + entry->position;
	pf_prefetch(bytes, 2 * PF_CACHE_LINE);
	if (entry->size > LARGE_RECORD) {
		pf_prefetch(bytes + 2 * PF_CACHE_LINE, 3 * PF_CACHE_LINE);
		pf_prefetch_line(bytes + entry->size - 2 * sizeof(uint64_t));
	}
}

/* Records are fetched, decoded and announced some steps before they are delivered. */
static struct pf_error *deliver_chunk(struct pf_perfdata *data, const struct pf_entries *entries,
				      const bool *stop)
{
	enum { RING = 2 * AHEAD };
	struct pf_record records[RING];
	bool is_sound[RING] = { 0 };
	for (size_t i = 0; i < entries->len + AHEAD && !*stop; i++) {
		size_t far = i % RING, near = (i - AHEAD / 2) % RING, due = (i - AHEAD) % RING;
		if (i + FETCH_AHEAD < entries->len)
			prefetch_record(&entries->items[i + FETCH_AHEAD]);
		is_sound[far] = i < entries->len && parse(data, &entries->items[i], &records[far]);
		if (data->expect && is_sound[far] && is_sound[near])
			data->expect(data->context, &records[near], &records[far]);
		if (is_sound[due])
			PF_TRY(deliver(data, &records[due]));
	}
	return NULL;
}

void pf_perfdata_set_expect(struct pf_perfdata *data, pf_expect_fn *expect)
{
	data->expect = expect;
}

struct pf_error *pf_perfdata_next(struct pf_perfdata *data, pf_record_fn *emit, void *context,
				  const bool *stop, struct pf_block **spent, bool *ended)
{
	const struct pf_chunk *chunk;
	data->emit = emit;
	data->context = context;
	uint64_t start = pf_clock_now();
	PF_TRY(pf_order_next(data->order, &chunk));
	data->waited += pf_clock_now() - start;
	*spent = chunk ? chunk->spent : NULL;
	PF_TRY(chunk ? deliver_chunk(data, &chunk->entries, stop) :
		       pf_deferred_flush(&data->deferred, emit_sample, data));
	*ended = !chunk || *stop;
	return NULL;
}

void pf_perfdata_release(struct pf_perfdata *data, struct pf_block *spent)
{
	pf_order_release(data->order, spent);
}

struct pf_error *pf_perfdata_run(struct pf_perfdata *data, pf_record_fn *emit, void *context,
				 const bool *stop)
{
	for (bool ended = *stop; !ended;) {
		struct pf_block *spent;
		PF_TRY(pf_perfdata_next(data, emit, context, stop, &spent, &ended));
		pf_perfdata_release(data, spent);
	}
	return NULL;
}

struct pf_perfdata_times pf_perfdata_times(const struct pf_perfdata *data)
{
	return (struct pf_perfdata_times){ pf_order_time(data->order), data->waited };
}
