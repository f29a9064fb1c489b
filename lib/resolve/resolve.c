/* One pass over a recording: sets up its parts, and feeds them chunk by chunk. */
#include "base/file.h"
#include "base/opts.h"
#include "resolve/jvm.h"
#include "resolve/listing.h"
#include "resolve/pipeline.h"

struct pass {
	struct pf_resolve_context context;
	struct pf_catalog catalog;
	struct pf_notes notes;
	struct pf_perfdata *data;
	struct pf_intake intake;
	struct pf_kernel_names kernel;
	struct pf_stray_sites strays;
	struct pf_pipeline pipeline;
	struct pf_java_names java_names;
	size_t prepared_modules;
	uint32_t last_tag;
	uint64_t waited_ns; /* What the calling thread spent on other things than records. */
};

static void pass_deinit(struct pass *pass)
{
	pf_pool_stop(pass->context.pool);
	pf_pipeline_deinit(&pass->pipeline);
	pf_perfdata_destroy(pass->data);
	for (size_t i = 0; i < pass->prepared_modules; i++)
		pf_module_names_destroy(pass->intake.modules.all.items[i]->names);
	pf_intake_deinit(&pass->intake);
	pf_module_names_destroy(pass->strays.names);
	pf_kernel_destroy(pass->kernel.kernel);
	pf_catalog_deinit(&pass->catalog);
	pf_buf_deinit(&pass->java_names.text);
	pf_notes_deinit(&pass->notes);
	pf_pool_destroy(pass->context.pool);
}

static struct pf_error *prepare_process(struct pass *pass, struct pf_process *process)
{
	for (; process && !process->generated; process = process->parent) {
		process->generated = pf_generated_create(&pass->context, process);
		if (!process->generated)
			return pf_error_nomem();
	}
	return NULL;
}

/* The kernel's symbols take as long to read as a small recording, so that begins at once. */
static struct pf_error *prepare_kernel(struct pass *pass)
{
	const struct pf_header *header = pass->context.header;
	PF_TRY(pf_kernel_names_init(&pass->kernel, &pass->context, &pass->intake));
	for (size_t i = 0; i < header->attrs.len && pass->context.jobs > 1; i++)
		if (!pf_attr_flag(header->attrs.items[i], PF_ATTR_EXCLUDE_KERNEL))
			pf_pool_submit_once(pass->context.pool, &pass->kernel.load);
	return NULL;
}

static struct pf_error *prepare_modules(struct pass *pass)
{
	const struct pf_modules *modules = &pass->intake.modules;
	if (!pass->kernel.kernel)
		PF_TRY(prepare_kernel(pass));
	for (; pass->prepared_modules < modules->all.len; pass->prepared_modules++) {
		struct pf_module *module = modules->all.items[pass->prepared_modules];
		module->names = pf_module_names_create(&pass->context, &pass->kernel, module,
						       ++pass->last_tag);
		if (!module->names)
			return pf_error_nomem();
	}
	return NULL;
}

/* Makes what the workers will need for the intake's batch, and sends it to them. */
static struct pf_error *submit(struct pass *pass, struct pf_block *spent,
			       enum pf_pipeline_goal goal)
{
	const struct pf_batch *batch = pass->intake.batch;
	uint64_t start = pf_clock_now();
	if (batch->stacks)
		PF_TRY(prepare_modules(pass));
	for (size_t i = 0; i < batch->newcomers.len; i++)
		PF_TRY(prepare_process(pass, batch->newcomers.items[i]));
	struct pf_error *err = pf_pipeline_submit(&pass->pipeline, spent, goal);
	pass->waited_ns += pf_clock_now() - start;
	return err;
}

static struct pf_error *drain(void *context)
{
	return submit(context, NULL, PF_PIPELINE_DRAINED);
}

static struct pf_error *settle(void *context)
{
	return submit(context, NULL, PF_PIPELINE_SETTLED);
}

static struct pf_error *take_announcement(void *context, struct pf_process *process,
					  const struct pf_record *record)
{
	struct pass *pass = context;
	if (!process->may_have_jvm_log && pf_jvm_is_sign(&record->mapping)) {
		PF_TRY(settle(pass));
		PF_TRY(prepare_process(pass, process));
		process->may_have_jvm_log = true;
	}
	if (!pf_jit_is_announcement(record->mapping.path))
		return NULL;
	/* Earlier samples must not see the file sooner or later as the workers happen to run. */
	if (process->may_generate_code)
		PF_TRY(settle(pass));
	PF_TRY(prepare_process(pass, process));
	struct pf_jit *jit = pf_generated_lock(process->generated);
	if (jit)
		pf_jit_announce(jit, record->mapping.path, record->time);
	process->generated->announcements++;
	process->generated->side_files = PF_SIDE_FILES_UNKNOWN;
	pf_generated_unlock(process->generated);
	return NULL;
}

static uint32_t name_thread(void *context, const struct pf_thread *thread, uint64_t time)
{
	struct pass *pass = context;
	return pf_jvm_thread_name(&pass->java_names, &pass->intake.sink->profile->strings, thread,
				  time);
}

static struct pf_error *make_strays(struct pass *pass)
{
	struct pf_stray_sites *strays = &pass->strays;
	struct pf_draft draft = { &pass->catalog };
	strays->names = pf_module_names_create(&pass->context, NULL, NULL, ++pass->last_tag);
	strays->nowhere = strays->names ? pf_module_names_add(strays->names, 0) : NULL;
	if (!strays->nowhere)
		return pf_error_nomem();
	pf_module_names_describe(strays->names, strays->nowhere, &draft, true);
	pf_draft_unnamed(&draft, 0, "the address belongs to a guest or a hypervisor",
			 "record inside the guest");
	pf_draft_publish(&draft, &strays->foreign, &strays->names->frames);
	pf_ids_deinit(&draft.frames);
	return NULL;
}

static struct pf_error *begin(struct pass *pass, struct pf_stream *stream, struct pf_sink *sink,
			      const struct pf_resolve_opts *where)
{
	const struct pf_reader_opts *opts = sink->opts;
	const struct stat *st = pf_stream_stat(stream);
	struct pf_resolve_context *context = &pass->context;
	pf_notes_init(&pass->notes);
	*context = (struct pf_resolve_context){
		.where = where,
		.opts = opts,
		.search = { opts->symfs, opts->debug_dirs, pf_sink_flag(sink, PF_READ_DEBUGINFOD) },
		.details = pf_details_shown(opts->flags),
		.file_time = S_ISREG(st->st_mode) ? pf_file_time(st) : 0,
		.jobs = pf_opts_jobs(opts->jobs),
		.depth_limit = &pass->intake.depth.limit,
		.catalog = &pass->catalog,
		.notes = &pass->notes,
		.diag = &pass->notes.diag,
	};
	PF_TRY(pf_catalog_init(&pass->catalog, sink->profile, opts->flags));
	if (!(context->pool = pf_pool_create(context->jobs)))
		return pf_error_nomem();
	struct pf_order_opts reading = { context->pool, { drain, pass } };
	PF_TRY(pf_perfdata_create(stream, where->path, &reading, sink->diag, &pass->data));
	pf_perfdata_set_expect(pass->data, pf_intake_expect);
	context->header = pf_perfdata_header(pass->data);
	context->is_live = context->header->is_pipe && !context->file_time;
	pass->intake = (struct pf_intake){
		context->header,
		sink,
		where->folder,
		context->file_time,
		{ drain, settle, take_announcement, pass, name_thread },
		.path = context->file_time ? where->path : NULL,
		.tasks = { .destroy_generated = pf_generated_destroy, .keep_all = where->maps },
	};
	PF_TRY(pf_intake_init(&pass->intake));
	context->maker = sink->profile->quality.maker;
	PF_TRY(make_strays(pass));
	return pf_pipeline_init(&pass->pipeline, context, &pass->intake, pass->data, &pass->strays);
}

static struct pf_error *read_all(struct pass *pass)
{
	for (bool ended = false; !ended;) {
		struct pf_block *spent;
		PF_TRY(pf_perfdata_next(pass->data, pf_intake_take, &pass->intake,
					&pass->intake.sink->stopped, &spent, &ended));
		if (ended && pass->intake.notes.is_own)
			PF_TRY(pf_switches_end_records(&pass->intake));
		/*
		 * The side files of a live recording grow, so only one thread at a time can use
		 * them.
		 */
		PF_TRY(submit(pass, spent,
			      ended || pass->context.is_live ? PF_PIPELINE_DRAINED :
							       PF_PIPELINE_ROOM));
	}
	return NULL;
}

/* Each is the time of whichever threads did that work. */
static void report_times(struct pass *pass, uint64_t all)
{
	const struct pf_pipeline *pipeline = &pass->pipeline;
	struct pf_quality *quality = &pass->intake.sink->profile->quality;
	struct pf_perfdata_times reading = pf_perfdata_times(pass->data);
	uint64_t loading = pass->kernel.load_ns, naming = 0, busy = 0;
	for (size_t i = 0; i < pass->prepared_modules; i++)
		loading += pass->intake.modules.all.items[i]->names->load_ns;
	for (unsigned int i = 0; i < pass->context.jobs; i++) {
		naming += pipeline->threads[i].worker.naming_ns;
		busy += pipeline->threads[i].busy_ns;
	}
	pf_quality_time(quality, "reading", reading.busy, 0);
	pf_quality_time(quality, "tasks", all - pf_min(all, pass->waited_ns + reading.waited), 0);
	pf_quality_time(quality, "loading", loading, 0);
	pf_quality_time(quality, "naming", naming, 0);
	pf_quality_time(quality, "stacks", busy - naming, quality->read);
	for (unsigned int i = 0; i < pass->context.jobs; i++) {
		const struct pf_worker *worker = &pipeline->threads[i].worker;
		if (worker->runtime_samples)
			pf_quality_time(quality, "walking Java stacks", worker->runtime_ns,
					worker->runtime_samples);
	}
	pf_quality_time(quality, "stages", pipeline->commit_ns, 0);
}

static struct pf_error *list_maps(struct pass *pass, struct pf_output *out)
{
	const struct pf_tasks *tasks = &pass->intake.tasks;
	PF_TRY(prepare_modules(pass));
	for (size_t i = 0; i < tasks->all.len; i++)
		PF_TRY(prepare_process(pass, tasks->all.items[i]));
	return pf_listing_write(&pass->intake, out);
}

static struct pf_error *run(struct pass *pass, struct pf_output *maps)
{
	uint64_t start = pf_clock_now();
	PF_TRY(read_all(pass));
	uint64_t read = pf_clock_now();
	pf_pool_stop(pass->context.pool);
	PF_TRY(pf_intake_finish(&pass->intake));
	pass->pipeline.commit_ns += pf_clock_now() - read;
	report_times(pass, read - start);
	return maps ? list_maps(pass, maps) : NULL;
}

struct pf_error *pf_resolve_read(struct pf_stream *stream, struct pf_sink *sink,
				 const struct pf_resolve_opts *opts)
{
	PF_CLEANUP(pass_deinit) struct pass pass = { 0 };
	struct pf_error *err = begin(&pass, stream, sink, opts) ?: run(&pass, opts->maps);
	pf_pool_stop(pass.context.pool);
	pf_notes_tell(&pass.notes, sink->diag);
	pf_module_names_check(&pass.intake.modules, sink->diag);
	return err;
}
