#include "agent/code.h"

#include "agent/code_cache.h"
#include "agent/excerpts.h"
#include "agent/methods.h"
#include "agent/perf_map.h"
#include "agent/redefinitions.h"

static const jvmtiCompiledMethodLoadInlineRecord *find_scopes(const void *info)
{
	const jvmtiCompiledMethodLoadRecordHeader *header = info;
	while (header && header->kind != JVMTI_CMLR_INLINE_INFO)
		header = header->next;
	return (const jvmtiCompiledMethodLoadInlineRecord *)header;
}

/* JVMTI lists a scope's frames innermost first. */
static jint count_shared(const PCStackInfo *a, const PCStackInfo *b)
{
	jint shared = 0;
	for (jint i = a->numstackframes - 1, j = b->numstackframes - 1;
	     i >= 0 && j >= 0 && a->methods[i] == b->methods[j] && a->bcis[i] == b->bcis[j];
	     i--, j--)
		shared++;
	return shared;
}

/* Returns a method that has to be logged first, or NULL when the scopes are complete. */
static jmethodID add_scopes(const struct pf_agent *agent, const struct pf_agent_load *load,
			    struct pf_buf *part)
{
	const jvmtiCompiledMethodLoadInlineRecord *scopes = find_scopes(load->info);
	const PCStackInfo start = { .pc = (void *)load->start }, *last = &start;
	pf_buf_truncate(part, 0);
	if (!pf_agent_method_number(agent, load->method))
		return load->method;
	for (jint i = 0; scopes && i < scopes->numpcs; i++) {
		const PCStackInfo *scope = &scopes->pcinfo[i];
		uintptr_t pc = (uintptr_t)scope->pc;
		if (pc < (uintptr_t)last->pc || pc - load->start > load->size)
			continue;
		jint shared = count_shared(scope, last);
		pf_agent_add(part, pc - (uintptr_t)last->pc, shared,
			     scope->numstackframes - shared);
		for (jint j = scope->numstackframes - shared - 1; j >= 0; j--) {
			jmethodID id = scope->methods[j];
			uint64_t number =
				id == load->method ? 0 : pf_agent_method_number(agent, id);
			if (!number && id && id != load->method)
				return id;
			pf_agent_add(part, number, pf_max(scope->bcis[j], 0));
		}
		last = scope;
	}
	return NULL;
}

/* Whether the log already has this code, as happens when a scan and an event both report it. */
static bool is_logged(const struct pf_agent_log *log, const struct pf_agent_load *load,
		      uint64_t compile_id)
{
	const struct pf_agent_code *code = pf_map_get_pointer(&log->codes, load->start);
	return code && code->method == load->method && code->size == load->size &&
	       code->compile_id == compile_id;
}

static bool remember(struct pf_agent_log *log, const struct pf_agent_load *load,
		     uint64_t compile_id)
{
	struct pf_agent_code *code = pf_map_get_pointer(&log->codes, load->start);
	if (!code) {
		code = malloc(sizeof(*code));
		if (!code || !pf_map_set_pointer(&log->codes, load->start, code)) {
			free(code);
			return false;
		}
	}
	*code = (struct pf_agent_code){ load->method, compile_id, load->size, load->was_found };
	return true;
}

static void write_compiled(struct pf_agent *agent, const struct pf_agent_load *load,
			   const struct pf_vm_blob *blob, unsigned int flags, struct pf_buf *scopes)
{
	PF_AUTO_BUF struct pf_buf fields = { 0 };
	PF_AUTO_BUF struct pf_buf part = { 0 };
	pf_agent_add(&fields, load->start, load->size, flags, blob->frame_size,
		     blob->frame_complete);
	if (flags & PF_JVM_LAYOUT && flags & PF_JVM_NATIVE)
		pf_agent_excerpt_stub(&part, (const uint8_t *)load->start, load->size, false);
	else if (flags & PF_JVM_LAYOUT)
		pf_agent_excerpt_method(&part, (const uint8_t *)load->start, load->size,
					blob->entry);
	pf_agent_add_part(&fields, &part);
	pf_agent_add(&fields, pf_map_get(&agent->log->numbers, (uintptr_t)load->method), blob->tier,
		     blob->entry, blob->stubs, blob->deopt, blob->deopt_handle, blob->original_pc);
	pf_agent_add_part(&fields, scopes);
	fields.failed |= !remember(agent->log, load, blob->compile_id);
	if (!pf_agent_write(agent, PF_JVM_COMPILED, &fields) || agent->log->map_fd < 0)
		return;
	pf_agent_map_compiled(agent, load, flags & PF_JVM_COARSE ? NULL : find_scopes(load->info),
			      &part);
	pf_agent_write_map(agent, &part);
}

/* HotSpot keeps all scopes once an agent listens for compiled methods, unless told not to. */
static bool is_coarse(const struct pf_agent *agent, const struct pf_agent_load *load)
{
	return !agent->non_safepoints.value && (load->is_old || !agent->non_safepoints.is_default);
}

void pf_agent_log_compiled(struct pf_agent *agent, const struct pf_agent_load *event)
{
	struct pf_agent_load whole = *event, *load = &whole;
	PF_AUTO_BUF struct pf_buf scopes = { 0 };
	struct pf_vm_blob blob;
	jboolean is_native = JNI_FALSE;
	(*agent->jvmti)->IsMethodNative(agent->jvmti, load->method, &is_native);
	bool has_layout = pf_vm_blob(&agent->vm, load->start, true, &blob);
	/* JDK 8 and 11 leave the stubs and the handlers out of the size. */
	if (blob.stubs >= load->size)
		load->size = pf_max(load->size, blob.end);
	/* These only jump on. They all share one jmethodID, whose name fits just the first. */
	if (is_native && has_layout && !blob.frame_size) {
		pf_agent_log_stub(agent, "method handle intrinsic", load->start, load->size, 0);
		return;
	}
	unsigned int flags = (load->was_found ? PF_JVM_FOUND : 0) |
			     (is_coarse(agent, load) ? PF_JVM_COARSE : 0) |
			     (has_layout ? PF_JVM_LAYOUT : 0) | (blob.is_osr ? PF_JVM_OSR : 0) |
			     (is_native ? PF_JVM_NATIVE : 0);

	pf_agent_notice_moves(agent);
	/* Each round logs one more method. Meeting the same one again means that it cannot be. */
	for (jmethodID missing = NULL; pf_agent_lock(agent);) {
		jmethodID last = missing;
		bool is_new = !is_logged(agent->log, load, blob.compile_id);
		missing = is_new ? add_scopes(agent, load, &scopes) : NULL;
		if (is_new && !missing)
			write_compiled(agent, load, &blob, flags, &scopes);
		pf_agent_unlock(agent);
		if (!missing || missing == last)
			return;
		pf_agent_log_method(agent, missing);
	}
}

void pf_agent_log_unload(struct pf_agent *agent, jmethodID method, uintptr_t start)
{
	PF_AUTO_BUF struct pf_buf fields = { 0 };
	struct pf_agent_log *log = pf_agent_lock(agent);
	if (!log)
		return;
	struct pf_agent_code *code = pf_map_get_pointer(&log->codes, start);
	/* Events come in order, but a scan can overtake the unloading of an earlier occupant. */
	if (code && (code->method == method || !code->was_found)) {
		pf_agent_add(&fields, start,
			     pf_vm_is_reused(&agent->vm, start, code->size, code->compile_id));
		pf_map_remove(&log->codes, start);
		free(code);
		pf_agent_write(agent, PF_JVM_UNLOAD, &fields);
	}
	pf_agent_unlock(agent);
}

static void write_stub(struct pf_agent *agent, const char *name, uintptr_t start, size_t size,
		       unsigned int flags, bool for_map)
{
	PF_AUTO_BUF struct pf_buf fields = { 0 };
	PF_AUTO_BUF struct pf_buf part = { 0 };
	struct pf_vm_blob blob;
	pf_vm_blob(&agent->vm, start, false, &blob);
	/* Only the code cache is sure to be readable. */
	struct pf_vm_range cache = pf_vm_code_range(&agent->vm);
	bool is_readable = start >= cache.low && start + size <= cache.high;
	pf_agent_add(&fields, start, size, flags | (is_readable ? PF_JVM_LAYOUT : 0),
		     blob.frame_size, blob.frame_complete);
	if (is_readable)
		pf_agent_excerpt_stub(&part, (const uint8_t *)start, size, !for_map);
	pf_agent_add_part(&fields, &part);
	pf_agent_add_text(&fields, name);
	if (!pf_agent_lock(agent))
		return;
	if (pf_agent_write(agent, PF_JVM_STUB, &fields) && for_map && agent->log->map_fd >= 0) {
		pf_agent_map_stub(name, start, size, &part);
		pf_agent_write_map(agent, &part);
	}
	pf_agent_unlock(agent);
}

void pf_agent_log_stub(struct pf_agent *agent, const char *name, uintptr_t start, size_t size,
		       unsigned int flags)
{
	if (strcmp(name, "Interpreter") == 0)
		flags |= PF_JVM_INTERPRETER;
	write_stub(agent, name, start, size, flags, true);
}

static void log_codelet(void *agent, const char *name, uintptr_t start, size_t size)
{
	write_stub(agent, name, start, size, PF_JVM_FOUND | PF_JVM_INTERPRETER, false);
}

void pf_agent_log_codelets(struct pf_agent *agent)
{
	pf_vm_visit_codelets(&agent->vm, log_codelet, agent);
}
