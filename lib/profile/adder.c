/* Finding a stack takes three loads that each miss the cache, so a batch fetches them ahead. */
#include "profile/adder.h"

#define BATCH_FRAMES ((size_t)1 << 16)
#define BATCH_SAMPLES 4096
/* How many samples ahead a stack is fetched. Its slot is fetched twice as far ahead. */
#define AHEAD ((size_t)4)
#define CLAIM_DISTANCE 1024

static void fetch_ahead(const struct pf_adder *adder, size_t index)
{
	const struct pf_pending_batch *batch = &adder->adding;
	const struct pf_profile *profile = adder->profile;
	if (index + 2 * AHEAD >= batch->samples.len)
		return;
	const struct pf_pending *next = &batch->samples.items[index + AHEAD];
	pf_intern_prefetch_slot(&profile->stacks, next[AHEAD].hash);
	uint32_t likely = pf_intern_prefetch_bytes(&profile->stacks, next->hash,
						   next->depth * sizeof(uint32_t));
	if (likely < profile->now.len)
		__builtin_prefetch(&profile->now.items[likely], 1);
}

static struct pf_error *add_batch(void *context)
{
	struct pf_adder *adder = context;
	struct pf_profile *profile = adder->profile;
	const uint32_t *frames = adder->adding.frames.items;
	struct pf_pending *samples = adder->adding.samples.items;
	size_t count = adder->adding.samples.len;
	for (size_t i = 0; i < count; i++)
		samples[i].hash = pf_intern_hash(frames + samples[i].start,
						 samples[i].depth * sizeof(*frames));
	for (size_t i = 0; i < count; i++) {
		fetch_ahead(adder, i);
		uint32_t stack =
			pf_intern_add_hashed(&profile->stacks, frames + samples[i].start,
					     samples[i].depth * sizeof(*frames), samples[i].hash);
		if (!stack)
			return pf_error_nomem();
		PF_TRY(pf_profile_add(profile, &profile->now, stack, samples[i].tally, 0));
		if (adder->keep_order)
			PF_TRY(pf_profile_add_run(profile, stack, samples[i].tally, 0));
	}
	return NULL;
}

void pf_adder_init(struct pf_adder *adder, struct pf_profile *profile, bool keep_order,
		   bool may_thread)
{
	*adder = (struct pf_adder){ .worker = { add_batch, adder, may_thread },
				    .profile = profile,
				    .keep_order = keep_order };
}

void pf_adder_deinit(struct pf_adder *adder)
{
	pf_worker_deinit(&adder->worker);
	pf_ids_deinit(&adder->filling.frames);
	pf_ids_deinit(&adder->adding.frames);
	free(adder->filling.samples.items);
	free(adder->adding.samples.items);
}

/* Waits for the last batch, and puts the one that has been filled in its place. */
static struct pf_error *next_batch(struct pf_adder *adder)
{
	PF_TRY(pf_worker_wait(&adder->worker));
	struct pf_pending_batch done = adder->adding;
	adder->adding = adder->filling;
	adder->filling = done;
	adder->filling.frames.len = adder->filling.samples.len = 0;
	return NULL;
}

/* The worker's core has the lines that we write next, and each store would wait to get one back. */
static inline __attribute__((always_inline)) void claim(const void *next, size_t len)
{
	for (size_t at = 0; at < len; at += PF_CACHE_LINE) {
		const char *line = (const char *)((uintptr_t)next + CLAIM_DISTANCE + at);
#ifdef __x86_64__
		__asm__ volatile("prefetchw (%0)" : : "r"(line));
#else
		__builtin_prefetch(line, 1);
#endif
	}
}

struct pf_error *pf_adder_add(struct pf_adder *adder, size_t depth, struct pf_tally tally)
{
	struct pf_pending_batch *batch = &adder->filling;
	if (!pf_array_push(&batch->samples,
			   (struct pf_pending){ tally, 0, batch->frames.len - depth, depth }))
		return pf_error_nomem();
	claim(batch->samples.items + batch->samples.len, sizeof(struct pf_pending));
	claim(batch->frames.items + batch->frames.len, depth * sizeof(uint32_t));
	if (batch->samples.len < BATCH_SAMPLES && batch->frames.len < BATCH_FRAMES)
		return NULL;
	PF_TRY(next_batch(adder));
	pf_worker_start(&adder->worker);
	return NULL;
}

struct pf_error *pf_adder_flush(struct pf_adder *adder)
{
	PF_TRY(next_batch(adder));
	return add_batch(adder);
}
