/* Holding samples by thread until their cookie comes. */
#include "perfdata/deferred.h"

#include "base/error.h"

#define MAX_HELD ((size_t)256 << 20)

struct held {
	const struct pf_attr *attr;
	uint64_t cookie, serial, time;
	size_t size;
	bool swap;
	uint8_t bytes[];
};

struct waiter {
	PF_ARRAY(struct held *) samples;
	/* With several events, a sample can trail the chain that it shares with the others. */
	uint64_t cookie;
	struct pf_buf chain;
};

static void waiter_destroy(struct waiter *waiter)
{
	for (size_t i = 0; i < waiter->samples.len; i++)
		free(waiter->samples.items[i]);
	free(waiter->samples.items);
	pf_buf_deinit(&waiter->chain);
	free(waiter);
}

void pf_deferred_deinit(struct pf_deferred *deferred)
{
	struct waiter *waiter;
	for (size_t at = 0; (waiter = pf_map_next_pointer(&deferred->threads, &at));)
		waiter_destroy(waiter);
	pf_map_deinit(&deferred->threads);
}

static struct waiter *find_waiter(struct pf_deferred *deferred, uint32_t tid)
{
	struct waiter *waiter = pf_map_get_pointer(&deferred->threads, tid);
	if (waiter)
		return waiter;
	waiter = calloc(1, sizeof(*waiter));
	if (waiter && !pf_map_set_pointer(&deferred->threads, tid, waiter))
		free(PF_TAKE(waiter));
	return waiter;
}

/* Emits @waiter's samples: those with its cookie get its chain, and the rest never will get one. */
static struct pf_error *release(struct pf_deferred *deferred, struct waiter *waiter,
				pf_record_fn *emit, void *context)
{
	for (size_t i = 0; i < waiter->samples.len; i++) {
		PF_AUTO_FREE struct held *held = PF_TAKE(waiter->samples.items[i]);
		struct pf_record record;
		deferred->held_bytes -= held->size;
		pf_record_parse(held->bytes, held->attr, held->swap, &record);
		record.time = held->time;
		record.bytes = NULL;
		if (waiter->chain.data && held->cookie == waiter->cookie)
			record.sample.deferred =
				(struct pf_words){ (const uint8_t *)waiter->chain.data,
						   waiter->chain.len / sizeof(uint64_t) };
		PF_TRY(emit(context, &record));
	}
	waiter->samples.len = 0;
	return NULL;
}

struct pf_error *pf_deferred_hold(struct pf_deferred *deferred, const struct pf_record *record,
				  pf_record_fn *emit, void *context)
{
	if (deferred->held_bytes > MAX_HELD)
		PF_TRY(pf_deferred_flush(deferred, emit, context));
	size_t size = pf_record_size(record->bytes, record->swap);
	uint64_t cookie =
		pf_record_word(record, record->sample.chain, record->sample.chain.count - 1);
	struct waiter *waiter = find_waiter(deferred, record->tid);
	struct held *held = malloc(sizeof(*held) + size);
	if (!waiter || !held || !pf_array_push(&waiter->samples, held)) {
		free(held);
		return pf_error_nomem();
	}
	*held = (struct held){ record->attr,	     cookie,	  deferred->serial++, record->time,
			       sizeof(*held) + size, record->swap };
	memcpy(held->bytes, record->bytes, size);
	deferred->held_bytes += held->size;
	return waiter->chain.data && cookie == waiter->cookie ?
		       release(deferred, waiter, emit, context) :
		       NULL;
}

struct pf_error *pf_deferred_complete(struct pf_deferred *deferred, const struct pf_record *record,
				      pf_record_fn *emit, void *context)
{
	struct waiter *waiter = find_waiter(deferred, record->tid);
	if (!waiter || !pf_buf_reserve(&waiter->chain, 0))
		return pf_error_nomem();
	waiter->cookie = record->deferred.cookie;
	pf_buf_truncate(&waiter->chain, 0);
	pf_buf_add(&waiter->chain, record->deferred.chain.bytes,
		   record->deferred.chain.count * sizeof(uint64_t));
	return waiter->chain.failed ? pf_error_nomem() : release(deferred, waiter, emit, context);
}

struct pf_error *pf_deferred_drop_thread(struct pf_deferred *deferred, uint32_t tid,
					 pf_record_fn *emit, void *context)
{
	struct waiter *waiter = pf_map_get_pointer(&deferred->threads, tid);
	if (!waiter)
		return NULL;
	struct pf_error *err = release(deferred, waiter, emit, context);
	pf_map_remove(&deferred->threads, tid);
	waiter_destroy(waiter);
	return err;
}

static int compare_waiters(const void *left, const void *right)
{
	const struct waiter *const *a = left, *const *b = right;
	return PF_COMPARE((*a)->samples.items[0]->serial, (*b)->samples.items[0]->serial);
}

struct pf_error *pf_deferred_flush(struct pf_deferred *deferred, pf_record_fn *emit, void *context)
{
	PF_ARRAY(struct waiter *) waiters = { 0 };
	struct pf_error *err = NULL;
	struct waiter *waiter;
	for (size_t at = 0; !err && (waiter = pf_map_next_pointer(&deferred->threads, &at));)
		if (waiter->samples.len && !pf_array_push(&waiters, waiter))
			err = pf_error_nomem();
	pf_array_sort(&waiters, compare_waiters);
	for (size_t i = 0; i < waiters.len && !err; i++)
		err = release(deferred, waiters.items[i], emit, context);
	free(waiters.items);
	return err;
}
