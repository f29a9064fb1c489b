/*
 * Logs generated code: compiled methods with their inline scopes, stubs, and the interpreter's
 * parts. Of a method's instructions it keeps only those that move its stack pointer.
 */
#include "agent/agent.h"

#include <jvmticmlr.h>

/* Bytes kept from an entry point on, from the start of an epilogue, and around a call. */
#define PROLOGUE_SIZE 80
#define EPILOGUE_SIZE 24
#define PUSHING_CALL_SIZE 11
/* A larger stub is a buffer or a bundle of other stubs. */
#define MAX_STUB_BYTES 16384

static void add_excerpt(struct pf_buf *part, const uint8_t *code, size_t size, size_t offset,
			size_t len)
{
	if (offset >= size)
		return;
	len = pf_min(len, size - offset);
	pf_agent_add(part, offset, len);
	pf_buf_add(part, code + offset, len);
}

/* Picks bytes for a walker, which gives them their meaning. Only x86-64 has one. */
static void add_frame_code(struct pf_buf *part, const struct pf_agent_load *load,
			   const struct pf_hotspot_blob *blob, bool is_native)
{
#ifdef __x86_64__
	const uint8_t *code = (const uint8_t *)load->start, *end = code + load->size;
	if (is_native) {
		add_excerpt(part, code, load->size, 0, MAX_STUB_BYTES);
		return;
	}
	add_excerpt(part, code, load->size, blob->entry, PROLOGUE_SIZE);
	/* Each "pop rbp" that follows an "add rsp" with an 8-bit or a 32-bit size. */
	for (const uint8_t *pop = code; (pop = memchr(pop, 0x5d, end - pop)); pop++) {
		size_t offset = pop - code;
		if (offset >= 4 && memcmp(pop - 4, "\x48\x83\xc4", 3) == 0)
			add_excerpt(part, code, load->size, offset - 4, EPILOGUE_SIZE);
		else if (offset >= 7 && memcmp(pop - 7, "\x48\x81\xc4", 3) == 0)
			add_excerpt(part, code, load->size, offset - 7, EPILOGUE_SIZE);
	}
	/* Each call that lies between a push and a pop, whose register may need a prefix. */
	for (const uint8_t *call = code; (call = memchr(call, 0xe8, end - call)); call++)
		if (call - code >= 2 && end - call >= 7 && (call[-1] & ~7) == 0x50 &&
		    (call[call[5] == 0x41 ? 6 : 5] & ~7) == 0x58)
			add_excerpt(part, code, load->size, call - code - 2, PUSHING_CALL_SIZE);
#else
	(void)part, (void)load, (void)blob, (void)is_native;
#endif
}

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
			   const struct pf_hotspot_blob *blob, unsigned int flags,
			   struct pf_buf *scopes)
{
	PF_AUTO_BUF struct pf_buf fields = { 0 };
	PF_AUTO_BUF struct pf_buf part = { 0 };
	pf_agent_add(&fields, load->start, load->size, flags, blob->frame_size,
		     blob->frame_complete);
	if (flags & PF_JVM_LAYOUT)
		add_frame_code(&part, load, blob, flags & PF_JVM_NATIVE);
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

void pf_agent_log_compiled(struct pf_agent *agent, const struct pf_agent_load *load)
{
	PF_AUTO_BUF struct pf_buf scopes = { 0 };
	struct pf_hotspot_blob blob;
	jboolean is_native = JNI_FALSE;
	(*agent->jvmti)->IsMethodNative(agent->jvmti, load->method, &is_native);
	bool has_layout = pf_hotspot_blob(&agent->vm, load->start, true, &blob);
	/* These only jump on. They all share one jmethodID, whose name fits just the first. */
	if (is_native && has_layout && !blob.frame_size) {
		pf_agent_log_stub(agent, "method handle intrinsic", load->start, load->size, 0);
		return;
	}
	unsigned int flags = (load->was_found ? PF_JVM_FOUND : 0) |
			     (is_coarse(agent, load) ? PF_JVM_COARSE : 0) |
			     (has_layout ? PF_JVM_LAYOUT : 0) | (blob.is_osr ? PF_JVM_OSR : 0) |
			     (is_native ? PF_JVM_NATIVE : 0);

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
			     pf_hotspot_is_reused(&agent->vm, start, code->size, code->compile_id));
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
	struct pf_hotspot_blob blob;
	pf_hotspot_blob(&agent->vm, start, false, &blob);
	/* Only the code cache is sure to be readable. */
	bool is_readable = start >= pf_hotspot_static(&agent->vm, PF_VM_CODE_LOW) &&
			   start + size <= pf_hotspot_static(&agent->vm, PF_VM_CODE_HIGH);
	pf_agent_add(&fields, start, size, flags | (is_readable ? PF_JVM_LAYOUT : 0),
		     blob.frame_size, blob.frame_complete);
	if (is_readable)
		add_excerpt(&part, (const uint8_t *)start, size, 0,
			    size <= MAX_STUB_BYTES || !for_map ? size : PROLOGUE_SIZE);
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
	pf_hotspot_visit_codelets(&agent->vm, log_codelet, agent);
}
