/*
 * Deferred call chains. The kernel can leave the user part of a chain for the moment when the
 * thread returns to user mode, and put a cookie in its place. Such samples are held until then.
 */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "perfdata/record.h"

typedef struct pf_error *pf_record_fn(void *context, const struct pf_record *record);

/* A zeroed one holds nothing. */
struct pf_deferred {
	struct pf_map threads; /* By tid: the samples that it waits with, and its last chain. */
	size_t held_bytes;
	uint64_t serial;
};

void pf_deferred_deinit(struct pf_deferred *deferred);

static inline bool pf_deferred_awaits_chain(const struct pf_record *record)
{
	struct pf_words chain = record->sample.chain;
	return chain.count >= 2 &&
	       pf_record_word(record, chain, chain.count - 2) == PF_CONTEXT_DEFERRED;
}

/* Keeps a copy of the sample @record, or emits it if its chain is here. */
struct pf_error *pf_deferred_hold(struct pf_deferred *deferred, const struct pf_record *record,
				  pf_record_fn *emit, void *context);
/* Emits the samples that waited for the CALLCHAIN_DEFERRED @record. */
struct pf_error *pf_deferred_complete(struct pf_deferred *deferred, const struct pf_record *record,
				      pf_record_fn *emit, void *context);
/* Emits, without their user part, the samples of the thread @tid, which has ended. */
struct pf_error *pf_deferred_drop_thread(struct pf_deferred *deferred, uint32_t tid,
					 pf_record_fn *emit, void *context);
/* The same for all threads, oldest first. */
struct pf_error *pf_deferred_flush(struct pf_deferred *deferred, pf_record_fn *emit, void *context);
