/* A worker's caches: of mappings, of return addresses and of causes. */
#include "resolve/worker.h"

#include "base/pages.h"

/* No module's tag has this bit. */
#define GENERATED_TAG (UINT32_C(1) << 31)
#define CALLER_LINES ((size_t)1 << PF_CALLER_BITS)

void pf_worker_deinit(struct pf_worker *worker)
{
	pf_ids_deinit(&worker->draft.frames);
	pf_ids_deinit(&worker->trace.words);
	free(worker->trace.marks.items);
	free(worker->views);
	free(worker->callers);
	pf_ids_deinit(&worker->passing);
	pf_map_deinit(&worker->go_callers);
	pf_cfi_cache_deinit(&worker->rules);
	pf_intern_deinit(&worker->cause_texts);
	pf_ids_deinit(&worker->causes);
	pf_buf_deinit(&worker->text);
}

bool pf_worker_begin_batch(struct pf_worker *worker, const struct pf_batch *batch,
			   struct pf_sites *sites)
{
	if (!worker->callers)
		worker->callers = pf_pages_zalloc(CALLER_LINES * sizeof(*worker->callers));
	if (!worker->views)
		worker->views = pf_pages_zalloc(sizeof(*worker->views) << PF_VIEW_BITS);
	if (!worker->callers || !worker->views)
		return false;
	/* No table has the tag 0. */
	while (worker->passing.len)
		worker->callers[worker->passing.items[--worker->passing.len]].tag = 0;
	if (batch->stacks && batch->first_time < worker->cached_from) {
		memset(worker->callers, 0, CALLER_LINES * sizeof(*worker->callers));
		worker->cached_from = 0;
	}
	worker->sites = sites;
	worker->first_time = batch->first_time;
	worker->is_stitching = batch->wants_marks;
	worker->version = 0;
	worker->kernel = (struct pf_space_view){ .space = batch->kernel, .is_kernel = true };
	return true;
}

void pf_worker_begin_sample(struct pf_worker *worker, const struct pf_snapshot *snapshot,
			    uint64_t time)
{
	struct pf_trace *trace = &worker->trace;
	if (worker->version != snapshot->version) {
		worker->version = snapshot->version;
		worker->epoch = snapshot->epoch;
		worker->process = snapshot->process;
		worker->user.space = snapshot->space;
		worker->user.len = 0;
	}
	trace->is_timed = trace->has_strays = false;
	worker->time = time;
	trace->words.len = trace->marks.len = trace->truncated = trace->unnamed = 0;
}

static void find_view(const struct pf_worker *worker, struct pf_space_view *view, uint64_t address)
{
	struct pf_mapping mapping = pf_space_around(view->space, address);
	const struct pf_module *module =
		!mapping.module && view->is_kernel ? worker->kernel_module : mapping.module;
	struct pf_moved_text text = { module, mapping.offset - mapping.start };
	enum pf_names_source source =
		module ? pf_module_names_source(module->names) : PF_NAMES_IN_FILE;
	if (source != PF_NAMES_IN_FILE && (module->moved.file || source == PF_NAMES_IN_SIDE_FILES))
		text = module->moved;
	view->start = mapping.start;
	view->len = mapping.end - mapping.start;
	if (source == PF_NAMES_IN_SIDE_FILES ||
	    (source == PF_NAMES_IN_EITHER &&
	     pf_generated_has_side_files(worker->process->generated))) {
		view->module = module;
		view->bias = 0;
		view->fallback = text;
		view->names = NULL;
		/* What was cached of it holds until the process maps something else there. */
		view->tag = GENERATED_TAG | worker->epoch;
	} else {
		view->module = text.file;
		view->bias = text.bias;
		view->names = text.file ? text.file->names : worker->strays->names;
		view->tag = view->names->tag;
	}
}

void pf_worker_look(struct pf_worker *worker, struct pf_space_view *view, uint64_t address)
{
	/* The side files of a live recording may appear at any time. */
	if (view->is_kernel || worker->context->is_live) {
		find_view(worker, view, address);
		return;
	}
	struct pf_view_line *line = pf_worker_view_line(worker, worker->version, address);
	if (line->version == worker->version && address - line->view.start < line->view.len) {
		*view = line->view;
		return;
	}
	find_view(worker, view, address);
	if (view->module)
		*line = (struct pf_view_line){ worker->version, *view };
}

struct pf_site *pf_worker_add_site(struct pf_worker *worker, const struct pf_space_view *view,
				   uint64_t address)
{
	if (!view->module && !(worker->context->opts->flags & PF_READ_ADDRS))
		return worker->strays->nowhere;
	struct pf_site *site = pf_module_names_add(view->names, address + view->bias);
	if (!site)
		pf_diag_nomem(worker->context->diag);
	return site ?: worker->strays->nowhere;
}

struct pf_generated_site *pf_worker_add_generated(struct pf_worker *worker,
						  const struct pf_space_view *view,
						  struct pf_generated_query *query)
{
	const struct pf_module *file = view->fallback.file;
	uint64_t start = pf_clock_now();
	if (file)
		query->in_file = pf_module_names_add(file->names, query->address + query->bias);
	struct pf_generated_site *site =
		pf_generated_add(worker->process->generated, &worker->draft, &worker->rules, query);
	worker->naming_ns += pf_clock_now() - start;
	if (!site || (file && !query->in_file))
		pf_diag_nomem(worker->context->diag);
	return site;
}

void pf_worker_push_caller(struct pf_worker *worker, struct pf_space_view *view, uint64_t address)
{
	struct pf_ids *words = &worker->trace.words;
	struct pf_site *site = pf_worker_site_like(worker, view, address);
	size_t len = words->len;
	pf_worker_push(worker, site);
	if (words->len == len || !site->module)
		return;
	bool is_passing = words->items[len] & PF_WORD_SITE;
	if (!view->names) {
		const struct pf_generated_site *timed =
			pf_worker_generated_site(worker, view, address, false);
		if (!timed || timed->from > worker->first_time || timed->until != UINT64_MAX)
			return;
		worker->cached_from = pf_max(worker->cached_from, timed->from);
	}
	size_t index = pf_caller_index(view->tag, address + view->bias);
	if (!is_passing || pf_array_push(&worker->passing, index))
		worker->callers[index] = (struct pf_caller_line){ address + view->bias, view->tag,
								  words->items[len] };
}

uint32_t pf_worker_blame(struct pf_worker *worker, const struct pf_module *module,
			 const char *reason, const char *remedy)
{
	const char *path = module ? module->path : "";
	struct pf_buf *text = &worker->text;
	pf_buf_truncate(text, 0);
	pf_buf_add(text, path, strlen(path) + 1);
	pf_buf_add(text, reason, strlen(reason) + 1);
	pf_buf_add_string(text, remedy);
	uint32_t id = text->failed ? 0 : pf_intern_add(&worker->cause_texts, text->data, text->len);
	if (!id || !pf_array_extend(&worker->causes, (size_t)id + 1)) {
		pf_diag_nomem(worker->context->diag);
		return 0;
	}
	if (!worker->causes.items[id])
		worker->causes.items[id] = pf_catalog_cause(
			worker->context->catalog, PF_FLAW_TRUNCATED, path, reason, remedy);
	return worker->causes.items[id];
}
