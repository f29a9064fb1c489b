/* Loading the kernel's symbols beside the main work, and filling in the placeholders afterwards. */
#include "resolve/backlog.h"

#include "base/opts.h"
#include "resolve/resolver.h"

/* Past this many samples or frames we wait instead. */
#define MAX_SAMPLES 32768
#define MAX_FRAMES ((size_t)1 << 19)

static struct pf_error *load(void *context)
{
	struct pf_backlog *backlog = context;
	pf_kernel_preload(backlog->kernel);
	backlog->loaded = true;
	return NULL;
}

static bool order_matters(const struct pf_resolver *resolver)
{
	return resolver->sink->mode != PF_SINK_SUM ||
	       pf_sink_flag(resolver->sink, PF_READ_KEEP_ORDER) || resolver->stitcher ||
	       resolver->offcpu;
}

void pf_backlog_open(struct pf_resolver *resolver)
{
	struct pf_backlog *backlog = &resolver->backlog;
	if (resolver->kernel_names || pf_opts_jobs(resolver->opts->jobs) < 2 ||
	    !pf_resolver_kernel(resolver))
		return;
	backlog->kernel = resolver->kernel_names;
	backlog->loader = (struct pf_worker){ load, backlog, true };
	pf_worker_start(&backlog->loader);
	if (!backlog->loader.has_thread || order_matters(resolver))
		return;
	struct pf_site *site = pf_arena_alloc(&resolver->arena, sizeof(*site) + sizeof(uint32_t));
	if (!site) {
		pf_diag_nomem(resolver->diag);
		return;
	}
	*site = (struct pf_site){ UINT64_MAX, resolver->kernel_module, .depth = 1 };
	/* No real frame has the id 0. */
	site->frames[0] = 0;
	backlog->placeholder = site;
}

static void free_samples(struct pf_backlog *backlog)
{
	free(PF_TAKE(backlog->samples.items));
	free(PF_TAKE(backlog->addresses.items));
	pf_ids_deinit(&backlog->frames);
}

void pf_backlog_deinit(struct pf_backlog *backlog)
{
	pf_worker_deinit(&backlog->loader);
	free_samples(backlog);
}

struct pf_site *pf_backlog_defer(struct pf_resolver *resolver, uint64_t address)
{
	if (pf_array_push(&resolver->backlog.addresses, address))
		return resolver->backlog.placeholder;
	pf_diag_nomem(resolver->diag);
	return resolver->nowhere;
}

/* Builds the stack of @sample again, taking addresses from *@next on for its placeholders. */
static struct pf_error *complete(struct pf_resolver *resolver, struct pf_sample *sample,
				 const uint32_t *frames, size_t *next)
{
	const struct pf_backlog *backlog = &resolver->backlog;
	struct pf_trace *trace = &resolver->trace;
	trace->frames.len = 0;
	trace->truncated = sample->truncated;
	trace->unnamed = sample->unnamed;
	for (size_t i = sample->stack.depth; i-- > 0;) {
		if (!frames[i] && *next < backlog->addresses.len)
			pf_resolver_push(resolver,
					 pf_resolver_site(resolver, &resolver->kernel,
							  backlog->addresses.items[(*next)++]));
		else if (!pf_array_push(&trace->frames, frames[i]))
			return pf_error_nomem();
	}
	pf_resolver_attach_trace(resolver, sample);
	/* Its event may have given way to another since. */
	return resolver->sink->events.items[sample->event].chosen ?
		       pf_sink_add(resolver->sink, sample) :
		       NULL;
}

struct pf_error *pf_backlog_close(struct pf_resolver *resolver)
{
	struct pf_backlog *backlog = &resolver->backlog;
	if (!PF_TAKE(backlog->placeholder))
		return NULL;
	size_t frame = 0, address = 0;
	for (size_t i = 0; i < backlog->samples.len; i++) {
		struct pf_sample *sample = &backlog->samples.items[i];
		size_t depth = sample->stack.depth;
		PF_TRY(complete(resolver, sample, backlog->frames.items + frame, &address));
		frame += depth;
	}
	free_samples(backlog);
	return NULL;
}

struct pf_error *pf_backlog_add(struct pf_resolver *resolver, const struct pf_sample *sample)
{
	struct pf_backlog *backlog = &resolver->backlog;
	struct pf_ids *frames = &backlog->frames;
	if (backlog->claimed == backlog->addresses.len) {
		PF_TRY(pf_sink_add(resolver->sink, sample));
	} else {
		if (!pf_array_reserve(frames, frames->len + sample->stack.depth + 1) ||
		    !pf_array_push(&backlog->samples, *sample))
			return pf_error_nomem();
		memcpy(frames->items + frames->len, sample->stack.frames,
		       sample->stack.depth * sizeof(uint32_t));
		frames->len += sample->stack.depth;
		backlog->claimed = backlog->addresses.len;
	}
	bool full = backlog->samples.len >= MAX_SAMPLES || frames->len >= MAX_FRAMES;
	return full || backlog->loaded ? pf_backlog_close(resolver) : NULL;
}
