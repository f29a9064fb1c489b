/* Putting each frame in its group, and then adding up the stacks in one pass. */
#include "query/groups.h"

#include "base/text.h"
#include "profile/labels.h"

#include <inttypes.h>

#define JIT_MODULE "[JIT]"
#define NO_MODULE "[no module]"
#define NO_THREAD "[no thread]"

/* What the pass over one series learns of a frame. */
struct frame_sum {
	uint64_t weight;
	bool is_used;
};

const char *pf_kind_word(enum pf_category category)
{
	static const char *const words[PF_CATEGORY_COUNT] = {
		[PF_CATEGORY_COMPILED] = "compiled",
		[PF_CATEGORY_INLINED] = "inlined",
		[PF_CATEGORY_C1] = "c1",
		[PF_CATEGORY_INTERPRETED] = "interpreted",
		[PF_CATEGORY_STUB] = "stub",
		[PF_CATEGORY_NATIVE] = "native",
		[PF_CATEGORY_NATIVE_INLINED] = "native-inlined",
		[PF_CATEGORY_KERNEL] = "kernel",
		[PF_CATEGORY_OFF_CPU] = "off-cpu",
		[PF_CATEGORY_WAKER] = "waker",
		[PF_CATEGORY_UNKNOWN] = "unknown",
		[PF_CATEGORY_TRUNCATED] = "truncated",
		[PF_CATEGORY_LABEL] = "label",
	};
	return words[category];
}

/* The id of the group that @key stands for, and whose name is its first @name_len bytes. */
static uint32_t add_group(struct pf_groups *groups, struct pf_span key, size_t name_len)
{
	uint32_t id = pf_intern_add(&groups->keys, key.text, key.len);
	struct pf_span name = { pf_intern_bytes(&groups->keys, id), name_len };
	struct pf_group group = { name, name, .module = "", .category = PF_CATEGORY_UNKNOWN };
	if (id < groups->list.len)
		return id;
	if (id == groups->list.len && pf_array_push(&groups->list, group))
		return id;
	groups->keys.failed = true;
	return 0;
}

static uint32_t add_named(struct pf_groups *groups, struct pf_span name)
{
	return add_group(groups, name, name.len);
}

/* Folded text that was written with --srcline has the positions in its names. */
static bool split_position(struct pf_span *name, struct pf_span *file, uint32_t *line)
{
	size_t digits = pf_span_trail(*name, pf_char_is_digit);
	struct pf_span rest = { name->text, name->len - digits };
	uint64_t number;
	if (!pf_span_decimal(pf_span_skip(*name, rest.len), &number) || number > UINT32_MAX ||
	    !pf_span_drop(&rest, ":"))
		return false;
	const char *colon = pf_span_find_last(rest, ":");
	if (!colon || colon == rest.text || colon[-1] == ':' || colon + 1 == pf_span_end(rest))
		return false;
	*name = pf_span_between(rest.text, colon);
	*file = pf_span_between(colon + 1, pf_span_end(rest));
	*line = number;
	return true;
}

/* Its key holds the file's whole path, after a NUL, as two files may have one base name. */
static uint32_t add_line(struct pf_groups *groups, const struct pf_profile *profile,
			 const struct pf_frame *frame)
{
	struct pf_span function = pf_span_interned(&profile->strings, frame->name);
	struct pf_span file = pf_span_interned(&profile->strings, frame->file);
	uint32_t line = frame->line;
	if (!file.len && (profile->unit || !split_position(&function, &file, &line)))
		return add_named(groups, function);
	PF_AUTO_BUF struct pf_buf key = { 0 };
	const char *slash = pf_span_find_last(file, "/"), *base = slash ? slash + 1 : file.text;
	pf_buf_add(&key, function.text, function.len);
	pf_buf_printf(&key, ":%.*s:%" PRIu32, (int)(pf_span_end(file) - base), base, line);
	size_t name_len = key.len;
	pf_buf_add_char(&key, '\0');
	pf_buf_add(&key, file.text, file.len);
	groups->keys.failed |= key.failed;
	uint32_t id =
		key.failed ? 0 : add_group(groups, (struct pf_span){ key.data, key.len }, name_len);
	if (id) {
		struct pf_group *group = &groups->list.items[id];
		group->function.len = function.len;
		group->file = group->name.text + name_len + 1;
		group->line = line;
	}
	return id;
}

/* The module of generated code is a side file, whose name differs from run to run by its pid. */
static struct pf_span module_name(const struct pf_groups *groups, const struct pf_profile *profile,
				  const struct pf_frame *frame)
{
	if (!frame->module)
		return pf_span_of(NO_MODULE);
	if (groups->is_diff && (pf_kind_is_jit(frame->kind) || frame->kind == PF_KIND_STUB))
		return pf_span_of(JIT_MODULE);
	return pf_span_interned(&profile->strings, frame->module);
}

static uint32_t group_of(struct pf_groups *groups, const struct pf_profile *profile,
			 const struct pf_frame *frame)
{
	struct pf_span name = pf_span_interned(&profile->strings, frame->name);
	bool is_label = frame->kind == PF_KIND_LABEL;
	/* Folded text does not tell labels from code: its first frame is taken for the thread. */
	if (groups->by == PF_BY_THREAD)
		return (is_label || !profile->unit) && pf_label_cpu(name) < 0 ?
			       add_named(groups, name) :
			       0;
	/* Waiting is a kind of its own, though its function and module are those that waited. */
	if (groups->by == PF_BY_KIND && !is_label)
		return add_named(groups, pf_span_of(pf_kind_word(pf_category_of(frame))));
	if (!pf_kind_is_code(frame->kind))
		return 0;
	if (groups->by == PF_BY_MODULE)
		name = module_name(groups, profile, frame);
	return groups->by == PF_BY_LINE ? add_line(groups, profile, frame) :
					  add_named(groups, name);
}

/* The group of the stacks that have no frame in any. */
static uint32_t add_remainder(struct pf_groups *groups)
{
	const char *names[] = { [PF_BY_MODULE] = NO_MODULE,
				[PF_BY_THREAD] = NO_THREAD,
				[PF_BY_KIND] = pf_kind_word(PF_CATEGORY_UNKNOWN) };
	return names[groups->by] ? add_named(groups, pf_span_of(names[groups->by])) : 0;
}

/* Kish's formula, with each sample at the mean weight of its stack. */
static double count_effective_samples(const struct pf_column *column)
{
	double total = (double)column->total.weight, squares = 0;
	for (size_t id = 0; id < column->len; id++) {
		struct pf_tally tally = column->items[id];
		if (tally.count)
			squares +=
				(double)tally.weight * (double)tally.weight / (double)tally.count;
	}
	return squares > 0 ? total * total / squares : 0;
}

static bool add_series(struct pf_groups *groups, const struct pf_profile *profile,
		       const struct pf_column *column)
{
	uint32_t frames = pf_intern_count(&profile->frames);
	struct pf_series series = { profile, column, calloc(frames, sizeof(uint32_t)),
				    profile->unit ? count_effective_samples(column) : 0 };
	if (!series.frame_groups || !pf_array_push(&groups->series, series)) {
		free(series.frame_groups);
		return false;
	}
	for (uint32_t id = 1; id < frames; id++)
		series.frame_groups[id] = group_of(groups, profile, pf_profile_frame(profile, id));
	return !groups->keys.failed;
}

/* One pass over the stacks of one series. */
struct pass {
	struct pf_groups *groups;
	size_t index;
	const struct pf_series *series;
	uint32_t remainder;
	struct frame_sum *frames;
	uint32_t *last_stack; /* By group: the stack in which it was last counted, plus 1. */
	uint32_t *heaviest;   /* By group: a frame id. */
};

static void pass_deinit(struct pass *pass)
{
	free(pass->frames);
	free(pass->last_stack);
	free(pass->heaviest);
}

/* Cuts @stack after its thread, which only a CPU's label may precede. */
static void keep_thread(const struct pf_profile *profile, struct pf_stack *stack)
{
	if (stack->depth < 2)
		return;
	uint32_t first = pf_profile_frame(profile, pf_stack_frame(*stack, 0))->name;
	stack->depth = pf_label_cpu(pf_span_interned(&profile->strings, first)) < 0 ? 1 : 2;
}

static void add_stack(struct pass *pass, uint32_t id, struct pf_tally tally)
{
	struct pf_stack stack = pf_profile_stack(pass->series->profile, id);
	uint32_t innermost = 0;
	if (pass->groups->by == PF_BY_THREAD)
		keep_thread(pass->series->profile, &stack);
	for (size_t i = 0; i < stack.depth; i++) {
		uint32_t frame = pf_stack_frame(stack, i);
		uint32_t group = pass->series->frame_groups[frame];
		pass->frames[frame].is_used = true;
		if (!group)
			continue;
		innermost = group;
		if (pass->last_stack[group] == id + 1)
			continue;
		pass->last_stack[group] = id + 1;
		pass->frames[frame].weight += tally.weight;
		pf_tally_add(&pf_groups_cells(pass->groups, group)[pass->index].total, tally);
	}
	struct pf_cell *cells =
		pf_groups_cells(pass->groups, innermost ? innermost : pass->remainder);
	pf_tally_add(&cells[pass->index].self, tally);
	if (!innermost)
		pf_tally_add(&cells[pass->index].total, tally);
}

/* Ties go by what a table shows of a frame, so that ids cannot decide. */
static bool outweighs(const struct pass *pass, uint32_t id, uint32_t other)
{
	const struct pf_profile *profile = pass->series->profile;
	const struct pf_frame *a = pf_profile_frame(profile, id);
	const struct pf_frame *b = pf_profile_frame(profile, other);
	if (pass->frames[id].weight != pass->frames[other].weight)
		return pass->frames[id].weight > pass->frames[other].weight;
	if (a->module != b->module)
		return pf_span_compare(pf_span_interned(&profile->strings, a->module),
				       pf_span_interned(&profile->strings, b->module)) < 0;
	return a->kind != b->kind ? a->kind < b->kind : a->flags < b->flags;
}

/* Gives a module and a category to the groups that no earlier series had. */
static void describe_groups(struct pass *pass)
{
	struct pf_groups *groups = pass->groups;
	const struct pf_profile *profile = pass->series->profile;
	for (uint32_t id = 1; id < pf_intern_count(&profile->frames); id++) {
		uint32_t group = pass->series->frame_groups[id], best = pass->heaviest[group];
		if (!group || !pass->frames[id].is_used || groups->list.items[group].is_used)
			continue;
		groups->list.items[group].has_other_modules |=
			best && pf_profile_frame(profile, id)->module !=
					pf_profile_frame(profile, best)->module;
		if (!best || outweighs(pass, id, best))
			pass->heaviest[group] = id;
	}
	for (uint32_t id = 1; id < groups->list.len; id++) {
		struct pf_group *group = &groups->list.items[id];
		const struct pf_frame *frame = pf_profile_frame(profile, pass->heaviest[id]);
		group->is_used |= pf_groups_cells(groups, id)[pass->index].total.count != 0;
		if (!pass->heaviest[id])
			continue;
		group->module = pf_profile_string(profile, frame->module);
		group->category = pf_category_of(frame);
		groups->has_modules |= frame->module != 0;
	}
}

/* Folded text cannot tell a thread from a function, but the other side of a diff may. */
static void find_labels(const struct pass *pass, bool *is_label)
{
	const struct pf_profile *profile = pass->series->profile;
	for (uint32_t id = 1; id < pf_intern_count(&profile->frames); id++) {
		const struct pf_frame *frame = pf_profile_frame(profile, id);
		if (!pass->frames[id].is_used || pf_kind_is_code(frame->kind))
			continue;
		struct pf_span name = pf_span_interned(&profile->strings, frame->name);
		uint32_t group = pf_intern_find(&pass->groups->keys, name.text, name.len);
		is_label[group] |= !pf_groups_cells(pass->groups, group)[pass->index].total.count;
	}
}

static bool sum_series(struct pf_groups *groups, size_t index, uint32_t remainder, bool *is_label)
{
	const struct pf_series *series = &groups->series.items[index];
	PF_CLEANUP(pass_deinit) struct pass pass = { groups, index, series, remainder };
	pass.frames = calloc(pf_intern_count(&series->profile->frames), sizeof(*pass.frames));
	pass.last_stack = calloc(groups->list.len, sizeof(*pass.last_stack));
	pass.heaviest = calloc(groups->list.len, sizeof(*pass.heaviest));
	if (!pass.frames || !pass.last_stack || !pass.heaviest)
		return false;
	for (uint32_t id = 0; id < series->column->len; id++)
		if (series->column->items[id].count)
			add_stack(&pass, id, series->column->items[id]);
	describe_groups(&pass);
	if (groups->is_diff && !series->profile->unit && groups->by <= PF_BY_LINE)
		find_labels(&pass, is_label);
	return true;
}

struct pf_error *pf_groups_init(struct pf_groups *groups, const struct pf_profile *const *profiles,
				size_t count, enum pf_grouping by)
{
	groups->by = by;
	groups->is_diff = count == 1 && profiles[0]->is_diff;
	groups->is_absolute = groups->is_diff && profiles[0]->is_absolute;
	bool ok = pf_array_extend(&groups->list, 1);
	uint32_t remainder = ok ? add_remainder(groups) : 0;
	groups->truncated = ok ? add_named(groups, pf_span_of("[truncated]")) : 0;
	if (groups->truncated)
		groups->list.items[groups->truncated].category = PF_CATEGORY_TRUNCATED;
	for (size_t i = 0; ok && i < count; i++)
		ok = add_series(groups, profiles[i], &profiles[i]->now);
	if (!ok || (groups->is_diff && !add_series(groups, profiles[0], &profiles[0]->before)))
		return pf_error_nomem();

	PF_AUTO_FREE bool *is_label = calloc(groups->list.len, sizeof(*is_label));
	groups->cells = calloc(groups->list.len, groups->series.len * sizeof(*groups->cells));
	if (!is_label || !groups->cells)
		return pf_error_nomem();
	for (size_t i = 0; i < groups->series.len; i++)
		if (!sum_series(groups, i, remainder, is_label))
			return pf_error_nomem();
	for (uint32_t id = 1; id < groups->list.len; id++)
		groups->list.items[id].is_used &= !is_label[id];
	return NULL;
}

void pf_groups_deinit(struct pf_groups *groups)
{
	for (size_t i = 0; i < groups->series.len; i++)
		free(groups->series.items[i].frame_groups);
	free(groups->series.items);
	free(groups->list.items);
	free(groups->cells);
	pf_intern_deinit(&groups->keys);
	*groups = (struct pf_groups){ 0 };
}

double pf_groups_percent(const struct pf_groups *groups, size_t series, uint64_t weight)
{
	series = groups->is_absolute ? PF_SERIES_BEFORE : series;
	return pf_percent(weight, groups->series.items[series].column->total.weight);
}
