#include "agent/perf_map.h"

#include <inttypes.h>

/* A name may hold a line break, which would start a line of its own. */
static void add_name(struct pf_buf *lines, const char *name)
{
	for (; *name; name++)
		pf_buf_add_char(lines, *name == '\n' || *name == '\r' ? ' ' : *name);
}

static void add_method(const struct pf_agent_log *log, jmethodID id, struct pf_buf *lines)
{
	uint64_t number = pf_map_get(&log->numbers, (uintptr_t)id);
	const char *name = number ? log->methods.items[number - 1].map_name : NULL;
	add_name(lines, name ? name : "[unknown]");
}

/* @scope may be NULL. */
static void add_range(const struct pf_agent_log *log, jmethodID method, const PCStackInfo *scope,
		      uintptr_t start, uintptr_t end, struct pf_buf *lines)
{
	pf_buf_printf(lines, "%" PRIxPTR " %" PRIxPTR " ", start, end - start);
	add_method(log, method, lines);
	pf_buf_add_string(lines, "_[j]");
	for (jint i = scope ? scope->numstackframes - 2 : -1; i >= 0; i--) {
		pf_buf_add_string(lines, "->");
		add_method(log, scope->methods[i], lines);
		pf_buf_add_string(lines, "_[i]");
	}
	pf_buf_add_char(lines, '\n');
}

static bool has_same_methods(const PCStackInfo *a, const PCStackInfo *b)
{
	return a->numstackframes == b->numstackframes &&
	       memcmp(a->methods, b->methods, a->numstackframes * sizeof(jmethodID)) == 0;
}

/* A scope's pc is the end of the instructions that it describes. */
void pf_agent_map_compiled(const struct pf_agent *agent, const struct pf_agent_load *load,
			   const jvmtiCompiledMethodLoadInlineRecord *scopes, struct pf_buf *lines)
{
	uintptr_t from = load->start, end = load->start + load->size;
	for (jint i = 0; scopes && i < scopes->numpcs; i++) {
		const PCStackInfo *scope = &scopes->pcinfo[i];
		uintptr_t to = (uintptr_t)scope->pc;
		if (to <= from || to > end ||
		    (i + 1 < scopes->numpcs && has_same_methods(scope, scope + 1)))
			continue;
		add_range(agent->log, load->method, scope, from, to, lines);
		from = to;
	}
	if (from < end)
		add_range(agent->log, load->method, NULL, from, end, lines);
}

void pf_agent_map_stub(const char *name, uintptr_t start, size_t size, struct pf_buf *lines)
{
	pf_buf_printf(lines, "%" PRIxPTR " %zx ", start, size);
	add_name(lines, name);
	pf_buf_add_char(lines, '\n');
}
