/*
 * Instructions are not decoded: any five bytes that read as a call to a function's exact entry are
 * taken for one. Those that are not can only leave a caller in doubt.
 */
#include "symbols/go_calls.h"

#define CALL 0xe8
#define JUMP 0xe9
#define CALL_SIZE 5
#define FUNCTION_ALIGN 16
/* Values of the index that are no entries. */
#define UNCALLED 1
#define ANYONE 2

/* Where the call or jump at byte @at of @code leads. The code starts at @base. */
static uint64_t target_of(struct pf_cursor code, uint64_t base, size_t at)
{
	return base + at + CALL_SIZE + (int32_t)pf_load_u32(code.data + at + 1, code.swap);
}

static struct pf_cursor code_of(const struct pf_go_table *table,
				const struct pf_go_function *function)
{
	struct pf_cursor code = pf_elf_loaded(table->elf, function->entry);
	return pf_cursor_split(&code, function->end - function->entry);
}

static void note_caller(struct pf_go_calls *calls, uint64_t callee, uint64_t caller)
{
	uint64_t known = callee % FUNCTION_ALIGN ? 0 : pf_map_get(&calls->callers, callee);
	if (known && known != caller)
		calls->failed |=
			!pf_map_set(&calls->callers, callee, known == UNCALLED ? caller : ANYONE);
}

static void note_calls(struct pf_go_calls *calls, struct pf_cursor code, uint64_t entry)
{
	for (size_t at = 0; at + CALL_SIZE <= code.len; at++) {
		uint8_t opcode = code.data[at];
		uint64_t target = opcode == CALL || opcode == JUMP ? target_of(code, entry, at) : 0;
		/* A function jumps to its own entry when its stack has grown. */
		if (target && (opcode == CALL || target != entry))
			note_caller(calls, target, opcode == CALL ? entry : ANYONE);
	}
}

/* Closures and interfaces hold a function's address; a type's methods, its offset in the code. */
static void note_pointers(const struct pf_go_table *table, struct pf_go_calls *calls,
			  struct pf_cursor data)
{
	for (size_t at = 0; at + sizeof(uint32_t) <= data.len; at += sizeof(uint32_t)) {
		uint32_t value = pf_load_u32(data.data + at, data.swap);
		note_caller(calls, value, ANYONE);
		note_caller(calls, table->text + value, ANYONE);
	}
	pf_elf_release(table->elf, data);
}

static void index_callers(const struct pf_go_table *table, struct pf_go_calls *calls)
{
	const struct pf_elf *elf = table->elf;
	struct pf_go_function function;
	calls->indexed = true;
	for (uint64_t i = 0; i < table->count; i++)
		if (pf_go_function_at(table, i, &function))
			calls->failed |= !pf_map_set(&calls->callers, function.entry, UNCALLED);
	for (uint64_t i = 0, done = 0; i < table->count; i++) {
		if (pf_go_function_at(table, i, &function) && function.entry >= done) {
			note_calls(calls, code_of(table, &function), function.entry);
			done = function.end;
		}
	}
	for (struct pf_section section = { 0 }; pf_elf_next_section(elf, &section);) {
		bool has_table = table->address - section.header.sh_addr < section.header.sh_size;
		struct pf_cursor data = pf_elf_contents(elf, &section);
		if (!(section.header.sh_flags & SHF_ALLOC) || pf_section_is_code(&section))
			continue;
		/* The table lists every function. Where it shares a section, it comes last. */
		if (has_table)
			data.len = pf_min(data.len, table->address - section.header.sh_addr);
		note_pointers(table, calls, data);
	}
}

/* The function that the call before @next leads to, or 0 if that is not a direct call. */
static uint64_t direct_callee(const struct pf_go_table *table, uint64_t next)
{
	struct pf_cursor code = pf_elf_loaded(table->elf, next - CALL_SIZE);
	struct pf_go_function callee;
	if (code.len < CALL_SIZE || code.data[0] != CALL)
		return 0;
	uint64_t target = target_of(code, next - CALL_SIZE, 0);
	return pf_go_function_find(table, target, &callee) && callee.entry == target ? target : 0;
}

static uint64_t entry_named(const struct pf_go_table *table, const char *name)
{
	struct pf_go_function function;
	for (uint64_t i = table->count; i--;)
		if (pf_go_function_at(table, i, &function) && strcmp(function.name, name) == 0)
			return function.entry;
	return 0;
}

/* Whether @function has a frame, as a wrapper that only jumps on has not. */
static bool makes_frame(const struct pf_go_table *table, const struct pf_go_function *function)
{
	enum { MAX_PROLOGUE = 64 };
	for (uint64_t at = 0; at < MAX_PROLOGUE; at++)
		if (pf_go_frame_size(table, function, function->entry + at) > 0)
			return true;
	return false;
}

/* The last byte of the only call of @callee in @caller. Its entry if there are several; else 0. */
static uint64_t find_call(const struct pf_go_table *table, const struct pf_go_function *caller,
			  uint64_t callee)
{
	struct pf_cursor code = code_of(table, caller);
	uint64_t found = 0;
	for (size_t at = 0; at + CALL_SIZE <= code.len; at++)
		if (code.data[at] == CALL && target_of(code, caller->entry, at) == callee)
			found = found ? caller->entry : caller->entry + at + CALL_SIZE - 1;
	return found;
}

uint64_t pf_go_skipped_caller(const struct pf_go_table *table, struct pf_go_calls *calls,
			      uint64_t leaf, uint64_t next)
{
	struct pf_go_function callee, caller, outer;
	if (!table->count || table->elf->header.e_machine != EM_X86_64 ||
	    !pf_go_function_find(table, leaf, &callee) || pf_go_frame_size(table, &callee, leaf) ||
	    !pf_go_function_find(table, next - 1, &outer))
		return 0;
	uint64_t entry = direct_callee(table, next);
	bool is_certain = entry;
	/* The runtime calls main.main, and nothing else, through a pointer. */
	if (!entry && strcmp(outer.name, "runtime.main") == 0) {
		entry = calls->main = calls->main ?: entry_named(table, "main.main");
	} else if (!entry) {
		if (!calls->indexed)
			index_callers(table, calls);
		entry = calls->failed ? 0 : pf_map_get(&calls->callers, callee.entry);
	}
	if (entry <= ANYONE || !pf_go_function_find(table, entry, &caller) ||
	    !makes_frame(table, &caller))
		return 0;
	uint64_t call = find_call(table, &caller, callee.entry);
	/* A chain that was not made from frame pointers alone may have the caller already. */
	if (!call && entry == callee.entry)
		return 0;
	return call ?: is_certain || entry == calls->main ? entry : 0;
}
