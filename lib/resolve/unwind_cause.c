/* Why a walk ended before the thread's root, and what would cure that. */
#include "resolve/walk.h"
#include "tasks/first_waits.h"

#include <stdio.h>

/* The most that perf lets a sample copy. */
#define MAX_COPY 65528

static uint32_t cause(const struct pf_walk *walk, const struct pf_module *module,
		      const char *reason, const char *remedy)
{
	return pf_worker_blame(walk->worker, module, reason, remedy);
}

static const char *wording(const struct pf_walk *walk, enum pf_remedy remedy)
{
	return pf_remedy_text(remedy, walk->worker->context->maker);
}

static bool has_binary(const struct pf_site *site)
{
	uint64_t address;
	return pf_site_locate(site, &address);
}

/* A file's own sites are in its table. Any other is of code that a side file names. */
static bool is_generated(const struct pf_site *site)
{
	const struct pf_module *module = site->module;
	return module && (module->type == PF_MODULE_ANONYMOUS ||
			  pf_site_table_find(&module->names->sites, site->key) != site);
}

static uint32_t too_deep(const struct pf_walk *walk)
{
	struct pf_worker *worker = walk->worker;
	size_t room = walk->record->attr->stack_user;
	if (worker->too_deep && worker->too_deep_room == room)
		return worker->too_deep;

	const char *stitch = worker->is_stitching ? "" : ", or add --stitch";
	if (worker->context->opts->flags & PF_READ_NO_STITCH)
		stitch = worker->context->maker ? ", or leave out --no-stitch" : "";
	char reason[96], remedy[160];
	snprintf(reason, sizeof(reason), "the stack is deeper than the %zu bytes that were copied",
		 room);
	if (room < MAX_COPY)
		snprintf(remedy, sizeof(remedy), "%s%zu%s", wording(walk, PF_REMEDY_COPY_MORE),
			 pf_min(pf_max(4 * room, 8192), MAX_COPY), stitch);
	else
		snprintf(remedy, sizeof(remedy), "%s%s", wording(walk, PF_REMEDY_FRAME_POINTERS),
			 stitch);
	worker->too_deep_room = room;
	return worker->too_deep = cause(walk, NULL, reason, remedy);
}

static uint32_t blame_generated(const struct pf_walk *walk, const struct pf_module *module)
{
	const struct pf_runtime *runtime = walk->worker->process->runtime;
	char remedy[256] = "have its runtime keep frame pointers, or write a jitdump with "
			   "unwinding records";
	if (runtime && runtime->unwinding_advice)
		snprintf(remedy, sizeof(remedy), "record it with %s", runtime->unwinding_advice);
	return cause(walk, module, "generated code keeps no frame pointer", remedy);
}

/* The code at the last frame gave no way on. */
static uint32_t blame_code(const struct pf_walk *walk, enum pf_step step)
{
	const struct pf_site *site = walk->site;
	const struct pf_module *module = site->module;
	if (!module)
		return cause(
			walk, NULL,
			"the thread was outside every recorded mapping, as is usual during exec",
			wording(walk, PF_REMEDY_LOSE_NO_MAPPINGS));
	if (is_generated(site))
		return blame_generated(walk, module);
	if (!has_binary(site))
		return cause(walk, module,
			     module->names->match.reason ? module->names->match.reason :
							   "the file is missing",
			     module->names->match.remedy ? module->names->match.remedy : "");
	if (site == walk->guess)
		return cause(walk, module,
			     "the code has neither call-frame information nor a frame pointer",
			     "build it with -fasynchronous-unwind-tables, or give its debug file "
			     "with --debug-dir");
	if (step == PF_STEP_NO_REGISTER && pf_is_first_wait(walk->record))
		return cause(walk, module,
			     "the wait began before the recording, and /proc does not show the "
			     "frame pointer",
			     "");
	if (step == PF_STEP_NO_REGISTER)
		return cause(walk, module, "a register that unwinding needs is not known",
			     wording(walk, PF_REMEDY_ALL_REGISTERS));
	return cause(walk, module, "its call-frame information leads to no caller",
		     wording(walk, PF_REMEDY_FRAME_POINTERS));
}

/* A handler on a stack of its own interrupted code whose stack was not copied. */
static bool left_signal_stack(const struct pf_walk *walk)
{
	const uint64_t max_frame = 1 << 16;
	return !walk->regs.is_return &&
	       pf_regs_sp(&walk->regs) - walk->stack.start > walk->stack.len + max_frame;
}

uint32_t pf_walk_blame(const struct pf_walk *walk, enum pf_step step)
{
	const struct pf_perf_sample *sample = &walk->record->sample;
	if (!walk->site)
		return cause(walk, NULL,
			     "only x86-64, i386 and aarch64 registers, with the pc and the stack "
			     "pointer, can be unwound",
			     wording(walk, PF_REMEDY_FRAME_POINTERS));
	if (step == PF_STEP_OTHER_STACK || left_signal_stack(walk))
		return cause(walk, NULL, "the callers are on another stack, which was not copied",
			     wording(walk, PF_REMEDY_FRAME_POINTERS));
	if (!sample->stack_size)
		return cause(walk, NULL,
			     "the kernel could not copy the stack, as happens during exec and exit",
			     "");
	if (step == PF_STEP_PAST_COPY && sample->stack_size < sample->stack_room &&
	    walk->site != walk->guess)
		return cause(walk, NULL,
			     "the copy ends at a page of the stack that is not in memory, as in a "
			     "large buffer that is still unused",
			     wording(walk, PF_REMEDY_FRAME_POINTERS));
	bool is_file_missing =
		walk->site == walk->guess && !has_binary(walk->site) && !is_generated(walk->site);
	if (step == PF_STEP_PAST_COPY && sample->stack_size == sample->stack_room &&
	    !is_file_missing)
		return too_deep(walk);
	return blame_code(walk, step);
}
