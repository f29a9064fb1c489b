/* Naming the frames of perf script text as the same recording's perf.data would be named. */
#include "import/script_stack.h"

#include "base/limits.h"
#include "import/frame_kind.h"
#include "import/native_name.h"
#include "profile/view.h"

/* kernel.perf_event_max_stack and perf script's --max-stack, unless they were changed. */
#define DEFAULT_MAX_DEPTH 127
/* What perf's DWARF unwinder leaves where it ran out of stack. */
#define BROKEN_UNWIND UINT64_MAX

/* A distinct frame line. */
struct pf_script_site {
	uint64_t address;
	uint32_t symbol, module; /* String ids. */
	uint32_t naming;	 /* The key id that it had last. */
	uint8_t kind;		 /* PF_KIND_COMPILED stands for all that is in a perf map. */
	bool inlined;
};

struct pf_script_step {
	uint32_t site, position;
	bool inlined;
};

struct position {
	uint32_t file, line;
};

/* All that the frames of a line depend on. It is interned, so it has no padding. */
struct naming_key {
	uint32_t site, position;
	uint32_t host; /* The site of the function that holds the code: its own, unless inlined. */
	uint32_t is_jvm;
};

struct pf_script_naming {
	uint32_t first, count; /* In named. */
	uint32_t unnamed;      /* The cause, if it has no name. */
};

void pf_script_stack_deinit(struct pf_script_stack *stack)
{
	free(stack->steps.items);
	pf_intern_deinit(&stack->lines);
	free(stack->sites.items);
	pf_intern_deinit(&stack->positions);
	free(stack->jvm_modules.items);
	pf_intern_deinit(&stack->keys);
	free(stack->namings.items);
	pf_ids_deinit(&stack->named);
	pf_ids_deinit(&stack->frames);
	pf_code_namer_deinit(&stack->namer);
	pf_buf_deinit(&stack->scratch);
}

static enum pf_kind kind_of(const char *module, const struct pf_script_frame *frame)
{
	if (frame->kind != PF_KIND_UNKNOWN)
		return frame->kind;
	if (!*module && !frame->symbol.len)
		return PF_KIND_UNKNOWN;
	if (pf_code_name_is_module(module))
		return PF_KIND_COMPILED;
	return pf_module_is_kernel(module, frame->address) ? PF_KIND_KERNEL : PF_KIND_NATIVE;
}

uint32_t pf_script_stack_recall(const struct pf_script_stack *stack, struct pf_span line)
{
	return pf_intern_find(&stack->lines, line.text, line.len);
}

struct pf_error *pf_script_stack_learn(struct pf_script_stack *stack, struct pf_span line,
				       const struct pf_script_frame *frame, uint32_t *id)
{
	struct pf_profile *profile = stack->sink->profile;
	struct pf_script_site site = {
		.address = frame->address,
		.symbol = pf_intern_add(&profile->strings, frame->symbol.text, frame->symbol.len),
		.module = pf_intern_add(&profile->strings, frame->module.text, frame->module.len),
		.inlined = frame->inlined,
	};
	site.kind = kind_of(pf_profile_string(profile, site.module), frame);
	*id = pf_intern_add(&stack->lines, line.text, line.len);
	if (!*id || !pf_array_extend(&stack->sites, *id + 1) ||
	    !pf_array_extend(&stack->jvm_modules, site.module + 1))
		return pf_error_nomem();
	if (site.kind == PF_KIND_COMPILED &&
	    pf_code_name_is_jvm(frame->symbol.text, frame->symbol.len))
		stack->jvm_modules.items[site.module] = true;
	stack->sites.items[*id] = site;
	return NULL;
}

struct pf_error *pf_script_stack_push(struct pf_script_stack *stack, uint32_t id)
{
	if (pf_unlikely(stack->steps.len == PF_MAX_DEPTH))
		return pf_error_too_deep();
	struct pf_script_step step = { id, .inlined = stack->sites.items[id].inlined };
	return pf_array_push(&stack->steps, step) ? NULL : pf_error_nomem();
}

void pf_script_stack_place(struct pf_script_stack *stack, const struct pf_script_position *position)
{
	struct pf_script_step *step = &stack->steps.items[stack->steps.len - 1];
	step->inlined |= position->inlined;
	stack->saw_position = true;
	if (!position->file.len ||
	    !(pf_details_shown(stack->sink->opts->flags) & PF_DETAIL_POSITIONS))
		return;
	struct position key = { pf_intern_add(&stack->sink->profile->strings, position->file.text,
					      position->file.len),
				position->line };
	step->position = pf_intern_add(&stack->positions, &key, sizeof(key));
}

static void keep_frame(struct pf_script_stack *stack, uint32_t frame)
{
	stack->failed |= !pf_array_push(&stack->named, frame);
}

static void emit_frame(void *context, const struct pf_frame_info *info)
{
	struct pf_script_stack *stack = context;
	keep_frame(stack, pf_profile_intern_frame(stack->sink->profile, info));
}

/* perf prints a frame's offset in its file, or else its address, and does not say which. */
static bool has_offset(const struct pf_script_site *site)
{
	return site->kind == PF_KIND_NATIVE && site->module && site->address <= INT32_MAX;
}

static uint32_t place(struct pf_script_stack *stack, const struct pf_script_site *site,
		      uint32_t frame)
{
	if (!pf_sink_flag(stack->sink, PF_READ_FULL_DETAIL) || !has_offset(site))
		return frame;
	return pf_frame_place(stack->sink->profile, frame, NULL, site->address, PF_FRAME_OFFSET);
}

/* Returns the cause. */
static uint32_t name_unknown(struct pf_script_stack *stack, const struct pf_script_site *site,
			     const char *module)
{
	struct pf_profile *profile = stack->sink->profile;
	enum pf_kind kind = site->kind == PF_KIND_COMPILED ? PF_KIND_UNKNOWN : site->kind;
	keep_frame(stack, place(stack, site,
				pf_frame_unnamed(profile, module, kind, site->address,
						 !has_offset(site), stack->sink->opts->flags)));
	return pf_quality_cause(&profile->quality, PF_FLAW_UNNAMED, module, stack->causes->unnamed,
				stack->causes->unnamed_remedy);
}

/* Adds the frames of @key to named. Returns the cause if they have no name. */
static uint32_t name_site(struct pf_script_stack *stack, const struct naming_key *key)
{
	struct pf_profile *profile = stack->sink->profile;
	const struct pf_script_site *site = &stack->sites.items[key->site];
	const struct pf_script_site *host = &stack->sites.items[key->host];
	const struct position *position = pf_intern_bytes(&stack->positions, key->position);
	const char *module = host->module ? pf_profile_string(profile, host->module) : NULL;
	const char *file = position->file ? pf_profile_string(profile, position->file) : NULL;
	struct pf_span symbol = pf_span_interned(&profile->strings, site->symbol);
	if (!symbol.len)
		return name_unknown(stack, site, module);
	if (host->kind == PF_KIND_COMPILED && key->host == key->site) {
		stack->namer = (struct pf_code_namer){
			.emit = emit_frame,
			.context = stack,
			.module = module,
			.details = pf_details_shown(stack->sink->opts->flags),
			.origin = key->is_jvm ? PF_ORIGIN_JVM : PF_ORIGIN_OTHER,
			.file = file,
			.line = position->line,
			.scratch = stack->namer.scratch,
		};
		stack->failed |= !pf_code_namer_emit(&stack->namer, symbol.text, symbol.len);
		return 0;
	}
	pf_buf_truncate(&stack->scratch, 0);
	pf_native_name_add(&stack->scratch, symbol, pf_sink_flag(stack->sink, PF_READ_SIGNATURES));
	struct pf_frame_info info = {
		.name_len = stack->scratch.len,
		.module = module,
		.file = file,
		.line = position->line,
		.kind = host->kind,
		.flags = key->host != key->site ? PF_FRAME_INLINED : 0,
	};
	if (pf_sink_flag(stack->sink, PF_READ_FULL_DETAIL))
		pf_native_name_add(&stack->scratch, symbol, true);
	pf_frame_set_names(&info, &stack->scratch, info.name_len);
	uint32_t frame = pf_profile_intern_frame(profile, &info);
	keep_frame(stack, key->host == key->site ? place(stack, site, frame) : frame);
	return 0;
}

/* NULL when memory runs out. */
static const struct pf_script_naming *find_naming(struct pf_script_stack *stack,
						  const struct naming_key *key)
{
	struct pf_script_site *site = &stack->sites.items[key->site];
	if (pf_likely(memcmp(pf_intern_bytes(&stack->keys, site->naming), key, sizeof(*key)) == 0))
		return &stack->namings.items[site->naming];
	uint32_t id = pf_intern_add(&stack->keys, key, sizeof(*key));
	if (!id || !pf_array_extend(&stack->namings, id + 1))
		return NULL;
	struct pf_script_naming *naming = &stack->namings.items[id];
	if (!naming->count) {
		naming->first = stack->named.len;
		naming->unnamed = name_site(stack, key);
		naming->count = stack->named.len - naming->first;
	}
	site->naming = id;
	return stack->failed || stack->scratch.failed || stack->positions.failed ? NULL : naming;
}

/* Drops the unwinder's mark from the root, and returns why the root is lost, or 0. */
static uint32_t find_truncation(struct pf_script_stack *stack)
{
	struct pf_quality *quality = &stack->sink->profile->quality;
	const struct pf_script_step *steps = stack->steps.items;
	size_t depth = 0, limit = stack->max_depth ?: DEFAULT_MAX_DEPTH;
	if (stack->steps.len > 1 &&
	    stack->sites.items[steps[stack->steps.len - 1].site].address == BROKEN_UNWIND) {
		stack->steps.len--;
		return pf_quality_cause(quality, PF_FLAW_TRUNCATED, NULL,
					"perf script could not unwind to the root",
					"record with a larger --call-graph dwarf,SIZE");
	}
	if (pf_likely(stack->steps.len < limit))
		return 0;
	for (size_t i = 0; i < stack->steps.len; i++)
		depth += !steps[i].inlined;
	if (depth != limit && stack->steps.len != limit)
		return 0;
	return pf_quality_cause(quality, PF_FLAW_TRUNCATED, NULL,
				"the call chain reached the depth limit",
				stack->causes->depth_remedy);
}

struct pf_error *pf_script_stack_build(struct pf_script_stack *stack, struct pf_sample *sample)
{
	const struct pf_script_site *sites = stack->sites.items;
	bool is_java =
		pf_string_starts(pf_profile_string(stack->sink->profile, sample->comm), "java");
	uint32_t host = 0;
	sample->truncated = find_truncation(stack);
	sample->unnamed = 0;
	stack->frames.len = 0;
	for (size_t i = stack->steps.len; i--;) {
		const struct pf_script_step *step = &stack->steps.items[i];
		/*
		 * perf also calls a function inlined when DWARF and the symbol table name it
		 * differently. Then no caller has its address.
		 */
		if (!step->inlined || !host || sites[host].address != sites[step->site].address)
			host = step->site;
		else if (pf_sink_flag(stack->sink, PF_READ_NO_INLINE) && sites[step->site].symbol)
			continue;
		struct naming_key key = { step->site, step->position, host };
		key.is_jvm = sites[host].kind == PF_KIND_COMPILED &&
			     (is_java || stack->jvm_modules.items[sites[host].module]);
		const struct pf_script_naming *naming = find_naming(stack, &key);
		if (!naming || !pf_ids_append(&stack->frames, stack->named.items + naming->first,
					      naming->count))
			return pf_error_nomem();
		sample->unnamed = naming->unnamed;
	}
	return NULL;
}
