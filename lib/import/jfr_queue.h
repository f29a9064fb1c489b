/*
 * Puts samples in time order, in about as little memory as the sample table takes. The newest wait
 * in an array. When that is full it is sorted and packed as a *run*, and the runs are merged as
 * samples are taken. Of two samples with one time, the one that was added first comes first.
 */
#pragma once

#include "base/array.h"
#include "profile/samples.h"

/* Zero it. Add, sort, then take until it is empty; it can then be used again. */
struct pf_jfr_queue {
	PF_ARRAY(struct pf_jfr_queued) newest;
	size_t next;			    /* Of newest, once samples are being taken. */
	PF_ARRAY(struct pf_jfr_run *) runs; /* A heap by then, with the earliest on top. */
};

void pf_jfr_queue_deinit(struct pf_jfr_queue *queue);
/* Keeps what the sample table keeps of @sample. False without memory. */
bool pf_jfr_queue_add(struct pf_jfr_queue *queue, const struct pf_sample *sample);
void pf_jfr_queue_sort(struct pf_jfr_queue *queue);
/* False if it is empty. */
bool pf_jfr_queue_take(struct pf_jfr_queue *queue, struct pf_sample *ret);
