/* Asking a process's side files, and those of the processes that it was forked from. */
#include "resolve/generated.h"

#include "base/lock.h"
#include "unwind/generated.h"

/* Forks of forks are followed this far. */
#define MAX_ANCESTORS 64

struct pf_generated *pf_generated_create(const struct pf_resolve_context *context,
					 const struct pf_process *process)
{
	struct pf_generated *generated =
		calloc(1, sizeof(*generated) + context->jobs * sizeof(struct pf_runtime_state *));
	if (generated)
		*generated = (struct pf_generated){ .context = context,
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
	pf_extents_deinit(&generated->extents);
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
	pf_mutex_lock(&generated->lock);
	if (!generated->jit)
		create_jit(generated);
	if (generated->jit && generated->runtime != generated->process->runtime)
		pf_jit_set_runtime(generated->jit,
				   generated->runtime = generated->process->runtime);
	return generated->jit;
}

void pf_generated_unlock(struct pf_generated *generated)
{
	pthread_mutex_unlock(&generated->lock);
}

bool pf_generated_has_side_files(struct pf_generated *generated)
{
	if (pf_likely(generated->side_files != PF_SIDE_FILES_UNKNOWN))
		return generated->side_files == PF_SIDE_FILES_SOME;
	bool found = generated->context->is_live;
	const struct pf_process *process = generated->process;
	for (int i = 0; i <= MAX_ANCESTORS && process && !found; i++, process = process->parent) {
		struct pf_jit *jit = pf_generated_lock(process->generated);
		found = jit && pf_jit_has_files(jit);
		pf_generated_unlock(process->generated);
	}
	generated->side_files = found ? PF_SIDE_FILES_SOME : PF_SIDE_FILES_NONE;
	return found;
}

/* A fork starts out with the code that its parent had by then. */
static void ask_ancestors(const struct pf_process *process, uint64_t address,
			  struct pf_draft *draft, struct pf_jit_answer *answer)
{
	for (int i = 0; i < MAX_ANCESTORS && process->parent && !answer->named; i++) {
		struct pf_jit *jit = pf_generated_lock(process->parent->generated);
		struct pf_jit_answer inherited = { 0 };
		if (jit)
			inherited = pf_jit_describe(jit, address, process->started, pf_draft_add,
						    draft);
		answer->named = inherited.named;
		answer->code = inherited.code;
		process = process->parent;
		pf_generated_unlock(process->generated);
	}
}

static void explain(const struct pf_generated *generated, const struct pf_generated_query *query,
		    const struct pf_jit_answer *answer, struct pf_draft *draft)
{
	if (query->module == generated->process->program)
		pf_draft_unnamed(draft, query->address,
				 "the program ran from memory, without a file",
				 "record with perf record --buildid-mmap, and put a copy beside "
				 "the recording");
	else
		pf_draft_unnamed(draft, query->address, answer->reason, answer->remedy);
}

/* NULL unless the runtime has told something of the code, and samples have stacks to unwind. */
static const struct pf_cfi_rule *find_rule(const struct pf_resolve_context *context,
					   struct pf_cfi_cache *rules,
					   const struct pf_jit_code *code)
{
	const struct pf_header *header = context->header;
	for (size_t i = 0; (code->role || code->eh_frame.len) && i < header->attrs.len; i++) {
		const struct pf_attr *attr = header->attrs.items[i];
		if (pf_attr_has_copies(attr))
			return pf_cfi_find_generated(
				rules, pf_arch_recorded(header->arch, attr->regs_user), code,
				context->diag);
	}
	return NULL;
}

static struct pf_generated_site *make_site(struct pf_generated *generated, struct pf_draft *draft,
					   struct pf_cfi_cache *rules,
					   const struct pf_generated_query *query)
{
	struct pf_site_table *table = &generated->sites;
	struct pf_generated_site *site = pf_arena_alloc(&table->arena, sizeof(*site));
	if (!site)
		return NULL;
	struct pf_jit_answer answer =
		pf_jit_describe(generated->jit, query->address, query->time, pf_draft_add, draft);
	ask_ancestors(generated->process, query->address, draft, &answer);
	*site = (struct pf_generated_site){
		{ query->address, .module = draft->module,
		  .rule = find_rule(generated->context, rules, &answer.code) },
		answer.is_timeless ? 0 : query->time,
		answer.until,
		query->bias,
		generated->announcements,
		(struct pf_generated_site *)pf_site_table_find(table, query->address),
		answer.named ? NULL : query->in_file,
	};
	if (!answer.named)
		explain(generated, query, &answer, draft);
	pf_draft_publish(draft, &site->site, &table->arena);
	pf_extents_add(&generated->extents, &site->site, answer.extent);
	return pf_site_table_add(table, &site->site) ? site : NULL;
}

struct pf_generated_site *pf_generated_add(struct pf_generated *generated, struct pf_draft *draft,
					   struct pf_cfi_cache *rules,
					   const struct pf_generated_query *query)
{
	struct pf_jit *jit = pf_generated_lock(generated);
	struct pf_generated_site *site = pf_generated_find(generated, query);
	pf_draft_begin(draft, query->module);
	if (jit && !site)
		site = make_site(generated, draft, rules, query);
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
