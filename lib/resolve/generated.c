/* Asking a process's side files, and those of the processes that it was forked from. */
#include "resolve/generated.h"

/* Forks of forks are followed this far. */
#define MAX_ANCESTORS 64

struct pf_generated *pf_generated_create(const struct pf_resolve_context *context,
					 const struct pf_process *process, uint32_t tag)
{
	struct pf_generated *generated =
		calloc(1, sizeof(*generated) + context->jobs * sizeof(struct pf_runtime_state *));
	if (generated)
		*generated = (struct pf_generated){ .tag = tag,
						    .context = context,
						    .process = process,
						    .lock = PTHREAD_MUTEX_INITIALIZER };
	return generated;
}

void pf_generated_destroy(struct pf_generated *generated)
{
	if (!generated)
		return;
	for (unsigned int i = 0; i < generated->context->jobs; i++) {
		while (generated->states[i]) {
			struct pf_runtime_state *state = generated->states[i];
			generated->states[i] = state->next;
			state->destroy(state);
		}
	}
	pf_jit_destroy(generated->jit);
	pf_site_table_deinit(&generated->sites);
	pf_site_table_deinit(&generated->runtime_sites);
	pthread_mutex_destroy(&generated->lock);
	free(generated);
}

static void create_jit(struct pf_generated *generated)
{
	const struct pf_resolve_context *context = generated->context;
	const struct pf_process *process = generated->process;
	const struct pf_header *header = context->header;
	const struct pf_attr *attr = pf_header_attr(header, 0);
	struct pf_jit_request request = {
		.pid = process->pid,
		.folder = context->where->folder,
		.alive_from = process->started ? pf_header_wall_time(header, process->started) : 0,
		.recorded_until = context->file_time,
		.monotonic =
			pf_attr_flag(attr, PF_ATTR_USE_CLOCKID) && attr->clockid == CLOCK_MONOTONIC,
		.frame_pointers = attr->sample_type & PF_FIELD_STACK_USER ?
					  context->opts->unwind == PF_UNWIND_FP :
					  attr->sample_type & PF_FIELD_CALLCHAIN &&
						  !(attr->branch_type & PF_BRANCH_CALL_STACK),
		.live = context->is_live,
		.strict = context->opts->flags & PF_READ_STRICT,
		.map_dir = context->opts->map_dir,
		.details = context->details,
	};
	struct pf_error *err = pf_jit_create(&request, context->diag, &generated->jit);
	if (err)
		pf_diag_damage(context->diag, err);
}

struct pf_jit *pf_generated_lock(struct pf_generated *generated)
{
	pthread_mutex_lock(&generated->lock);
	if (!generated->jit)
		create_jit(generated);
	return generated->jit;
}

void pf_generated_unlock(struct pf_generated *generated)
{
	pthread_mutex_unlock(&generated->lock);
}

/* A fork starts out with the code that its parent had by then. */
static bool ask_ancestors(const struct pf_process *process, uint64_t address,
			  struct pf_draft *draft)
{
	bool named = false;
	for (int i = 0; i < MAX_ANCESTORS && process->parent && !named; i++) {
		struct pf_jit *jit = pf_generated_lock(process->parent->generated);
		named = jit &&
			pf_jit_describe(jit, address, process->started, pf_draft_add, draft).named;
		process = process->parent;
		pf_generated_unlock(process->generated);
	}
	return named;
}

static struct pf_generated_site *make_site(struct pf_generated *generated, struct pf_draft *draft,
					   uint64_t address, uint64_t time)
{
	struct pf_site_table *table = &generated->sites;
	struct pf_generated_site *site = pf_arena_alloc(&table->arena, sizeof(*site));
	if (!site)
		return NULL;
	struct pf_jit_answer answer =
		pf_jit_describe(generated->jit, address, time, pf_draft_add, draft);
	if (!answer.named && !ask_ancestors(generated->process, address, draft))
		pf_draft_unnamed(draft, address, answer.reason, answer.remedy);
	*site = (struct pf_generated_site){
		{ address, .module = draft->module },
		time,
		answer.until,
		(struct pf_generated_site *)pf_site_table_find(table, address),
	};
	pf_draft_publish(draft, &site->site, &table->arena);
	return pf_site_table_add(table, &site->site) ? site : NULL;
}

struct pf_generated_site *pf_generated_add(struct pf_generated *generated, struct pf_draft *draft,
					   const struct pf_module *module, uint64_t address,
					   uint64_t time)
{
	struct pf_jit *jit = pf_generated_lock(generated);
	struct pf_generated_site *site = pf_generated_find(generated, address, time);
	pf_draft_begin(draft, module);
	if (jit && !site)
		site = make_site(generated, draft, address, time);
	pf_generated_unlock(generated);
	return site;
}

struct pf_site *pf_generated_add_own(struct pf_generated *generated, struct pf_draft *draft,
				     uint64_t key)
{
	struct pf_site_table *table = &generated->runtime_sites;
	struct pf_site *site = pf_arena_alloc(&table->arena, sizeof(*site));
	if (!site)
		return NULL;
	*site = (struct pf_site){ key, .module = draft->module };
	pf_draft_publish(draft, site, &table->arena);
	return pf_site_table_add(table, site) ? site : NULL;
}
