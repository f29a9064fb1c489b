/* What the records of mappings do to the address spaces. */
#include "tasks/intake.h"

#include "tasks/moved_text.h"

#include <inttypes.h>

/* A file's time and the samples' clock are not read at the same instant. */
#define CLOCK_SLACK_NS (PF_NS_PER_S / 100)

/*
 * With clock data we know when the file was mapped, and any change after that disqualifies it.
 * Otherwise all that is known is when the recording was last written.
 */
uint64_t pf_intake_trusted_until(const struct pf_intake *intake)
{
	uint64_t mapped = pf_header_wall_time(intake->header, intake->time);
	return mapped ? mapped + CLOCK_SLACK_NS : intake->file_time;
}

/* Makes @mapping, which has no file of its own, hold the @moved text. */
static struct pf_error *hold_text(struct pf_intake *intake, struct pf_mapping *mapping,
				  struct pf_moved_text moved)
{
	mapping->module = pf_modules_find_moved(&intake->modules, mapping->module, moved);
	mapping->offset = mapping->start;
	return mapping->module ? NULL : pf_error_nomem();
}

static struct pf_error *map_user(struct pf_intake *intake, struct pf_process *process,
				 struct pf_mapping mapping)
{
	const struct pf_module *module = mapping.module;
	bool is_plain = module->type == PF_MODULE_FILE &&
			(module->path[0] == '[' || module->build_id.len ||
			 pf_header_build_id(intake->header, module->path).len);
	process->may_generate_code |= !is_plain;
	if (module->runtime)
		process->runtime = pf_runtime_prefer(process->runtime, module->runtime);
	if (!process->program && module->type == PF_MODULE_FILE)
		process->program = module;

	struct pf_mapping below;
	struct pf_moved_text moved = { 0 };
	if (!intake->time && pf_moved_text_below(process, &mapping, &below, &moved)) {
		PF_TRY(hold_text(intake, &below, moved));
		PF_TRY(pf_tasks_map(&intake->tasks, process, below));
	} else if (!is_plain && pf_moved_text_in(process, &mapping, !intake->time, &moved)) {
		PF_TRY(hold_text(intake, &mapping, moved));
	}
	if (!pf_tasks_list(&intake->tasks, process, &mapping))
		return pf_error_nomem();
	return pf_tasks_map(&intake->tasks, process, mapping);
}

static struct pf_error *add_mapping(struct pf_intake *intake, struct pf_process *process,
				    enum pf_module_type type, const struct pf_record *record)
{
	const struct pf_perf_mapping *recorded = &record->mapping;
	struct pf_mapping mapping = { recorded->start,
				      recorded->start +
					      pf_min(recorded->len, UINT64_MAX - recorded->start),
				      type == PF_MODULE_FILE ? recorded->offset : recorded->start };
	if (process == &intake->tasks.kernel)
		PF_TRY(intake->hooks.settle(intake->hooks.context));
	if (!recorded->removed) {
		mapping.module = pf_modules_find(&intake->modules, type, record,
						 pf_intake_trusted_until(intake));
		if (!mapping.module)
			return pf_error_nomem();
	}
	if (mapping.module && !pf_module_is_kernel(mapping.module))
		return map_user(intake, process, mapping);
	if (mapping.module && !pf_tasks_list(&intake->tasks, process, &mapping))
		return pf_error_nomem();
	return pf_tasks_map(&intake->tasks, process, mapping);
}

/* The kernel's own start and length are often nonsense, so it gets all that no driver has. */
static struct pf_error *map_kernel(struct pf_intake *intake, const struct pf_record *record)
{
	const struct pf_perf_mapping *mapping = &record->mapping;
	if (!pf_string_starts(mapping->path, PF_KERNEL_NAME))
		return add_mapping(intake, &intake->tasks.kernel, PF_MODULE_DRIVER, record);
	const char *anchor = mapping->path + strlen(PF_KERNEL_NAME);
	intake->kernel = (struct pf_kernel_image){
		.anchor = strcmp(anchor, "_stext") == 0 ? "_stext" : "_text",
		.anchor_address = mapping->offset,
		.end = mapping->start + mapping->len,
		.build_id = mapping->build_id,
	};
	return NULL;
}

/* perf marks the last mapping that it read of a process if it ran out of time. */
static void tell_maps_timeout(struct pf_intake *intake, const struct pf_record *record)
{
	if (!intake->told_maps_timeout)
		pf_diag_warn(intake->sink->diag,
			     "perf timed out on the mappings of process %" PRIu32
			     " (/proc/PID/maps), so the rest of them get no names; %s",
			     record->pid,
			     pf_remedy_text(PF_REMEDY_READ_ALL_MAPS,
					    intake->sink->profile->quality.maker));
	intake->told_maps_timeout = true;
}

struct pf_error *pf_intake_map(struct pf_intake *intake, const struct pf_record *record)
{
	enum pf_mode mode = record->misc & PF_MISC_MODE;
	if (record->type == PF_RECORD_KSYMBOL)
		return add_mapping(intake, &intake->tasks.kernel, PF_MODULE_SYMBOL, record);
	if (record->misc & PF_MISC_MAPS_TIMEOUT)
		tell_maps_timeout(intake, record);
	if (mode == PF_MODE_GUEST_KERNEL || mode == PF_MODE_GUEST_USER ||
	    (record->misc & PF_MISC_MMAP_DATA))
		return NULL;
	if (mode == PF_MODE_KERNEL || record->pid == PF_NO_ID)
		return map_kernel(intake, record);
	struct pf_thread *thread = pf_tasks_thread(&intake->tasks, record->pid, record->tid);
	if (!thread)
		return pf_error_nomem();
	PF_TRY(add_mapping(intake, thread->process, pf_module_type_of(record->mapping.path),
			   record));
	return intake->hooks.mapped(intake->hooks.context, thread->process, record);
}
