/*
 * Unmapping is not recorded, so memory at a library's addresses may as well have come after a
 * dlclose(), and the library's names would then be wrong. A program's own text is never unloaded.
 */
#include "tasks/moved_text.h"

#define HUGE_PAGE ((uint64_t)2 << 20)

static bool is_file(const struct pf_module *module)
{
	return module->type == PF_MODULE_FILE && module->path[0] == '/';
}

/* libhugetlbfs takes its memory from files that it deletes at once. */
static bool is_memory(const struct pf_module *module)
{
	return module->type == PF_MODULE_ANONYMOUS || pf_module_is_shared_memory(module) ||
	       (module->is_deleted && !module->build_id.len && strstr(module->path, "huge"));
}

static struct pf_moved_text text_of(const struct pf_mapping *mapping)
{
	if (is_file(mapping->module) && !is_memory(mapping->module))
		return (struct pf_moved_text){ mapping->module, mapping->offset - mapping->start };
	return mapping->module->moved;
}

static bool replaces(const struct pf_process *process, const struct pf_mapping *mapping,
		     const struct pf_mapping *old)
{
	bool is_within = old->start <= mapping->start && mapping->end <= old->end;
	bool is_huge = (mapping->start | mapping->end) % HUGE_PAGE == 0;
	bool is_whole = old->start == mapping->start && old->end == mapping->end;
	return text_of(old).file == process->program || is_whole || (is_within && is_huge);
}

bool pf_moved_text_in(const struct pf_process *process, const struct pf_mapping *mapping,
		      bool was_there, struct pf_moved_text *ret)
{
	if (!is_memory(mapping->module))
		return false;
	/* The segments of a file adjoin, so only its own text can directly follow its text. */
	const struct pf_mapping *old = was_there ?
					       pf_space_find(process->space, mapping->start - 1) :
					       pf_space_next(process->space, mapping->start);
	if (!old || old->start >= mapping->end || !text_of(old).file)
		return false;
	*ret = text_of(old);
	return was_there ? mapping->start % HUGE_PAGE == 0 : replaces(process, mapping, old);
}

bool pf_moved_text_below(const struct pf_process *process, const struct pf_mapping *mapping,
			 struct pf_mapping *below, struct pf_moved_text *ret)
{
	const struct pf_mapping *old = mapping->start % HUGE_PAGE ?
					       NULL :
					       pf_space_find(process->space, mapping->start - 1);
	if (!old || !is_memory(old->module) || is_memory(mapping->module) ||
	    !is_file(mapping->module) || mapping->offset < mapping->start - old->start)
		return false;
	*below = *old;
	*ret = text_of(mapping);
	return !old->module->moved.file;
}
