/* Putting the stacks of an entry in order, and telling the kernel's frames from the program's. */
#include "import/stacks_entry.h"

#include "base/limits.h"

/* A frame line. */
struct pf_stacks_item {
	size_t offset, len; /* In text. The first byte is not the line's, but tells its kind. */
	bool is_kernel;
	bool ends_stack;
	bool is_gap; /* It stands for frames that the tracer lost. */
};

static const struct pf_script_causes causes = {
	"the tracer printed no name",
	"install the symbols, and keep the process alive until the stacks are printed",
	"raise kernel.perf_event_max_stack, and the tracer's own limit",
};

void pf_stacks_entry_init(struct pf_stacks_entry *entry, struct pf_sink *sink,
			  enum pf_tracer tracer)
{
	*entry = (struct pf_stacks_entry){ sink, tracer, PF_SAMPLE_INIT };
	entry->names.sink = sink;
	entry->names.causes = &causes;
	/* DTrace's limit is an option, and its output does not tell it. */
	entry->names.max_depth = tracer == PF_TRACER_DTRACE ? SIZE_MAX : 0;
}

void pf_stacks_entry_deinit(struct pf_stacks_entry *entry)
{
	free(entry->items.items);
	pf_buf_deinit(&entry->text);
	pf_ids_deinit(&entry->keys);
	pf_script_stack_deinit(&entry->names);
	pf_ids_deinit(&entry->frames);
}

void pf_stacks_entry_clear(struct pf_stacks_entry *entry)
{
	entry->sample = (struct pf_sample)PF_SAMPLE_INIT;
	entry->items.len = entry->keys.len = entry->waker_items = entry->leaf = 0;
	entry->has_waker = false;
	pf_buf_truncate(&entry->text, 0);
}

static struct pf_error *check_depth(const struct pf_stacks_entry *entry)
{
	if (entry->items.len + entry->keys.len >= PF_MAX_DEPTH)
		return pf_error_too_deep();
	if (entry->text.len > PF_MAX_LINE)
		return pf_error_create("a stack is longer than the limit of %zu MiB",
				       PF_MAX_LINE >> 20);
	return NULL;
}

struct pf_error *pf_stacks_entry_add_frame(struct pf_stacks_entry *entry, struct pf_span line)
{
	struct pf_stacks_frame parsed;
	PF_TRY(check_depth(entry));
	pf_stacks_parse_frame(line, entry->tracer, &parsed);
	struct pf_stacks_item item = {
		entry->text.len,
		line.len + 1,
		parsed.frame.kind == PF_KIND_KERNEL || pf_span_is(line, "[Missed Kernel Stack]"),
		.is_gap = pf_span_starts(line, "[Missed User Stack]") ||
			  pf_span_is(line, "<unwind failure>") ||
			  pf_span_is(line, "stack information lost"),
	};
	pf_buf_add_char(&entry->text, ' ');
	pf_buf_add(&entry->text, line.text, line.len);
	return entry->text.failed || !pf_array_push(&entry->items, item) ? pf_error_nomem() : NULL;
}

struct pf_error *pf_stacks_entry_add_key(struct pf_stacks_entry *entry, struct pf_span key)
{
	struct pf_profile *profile = entry->sink->profile;
	struct pf_frame_info label = { key.text, key.len, .kind = PF_KIND_LABEL };
	if (!key.len)
		return NULL;
	if (!entry->sample.comm && !pf_span_all(key, pf_char_is_digit)) {
		entry->sample.comm = pf_intern_add(&profile->strings, key.text, key.len);
		return NULL;
	}
	PF_TRY(check_depth(entry));
	return pf_array_push(&entry->keys, pf_profile_intern_frame(profile, &label)) ?
		       NULL :
		       pf_error_nomem();
}

void pf_stacks_entry_end_stack(struct pf_stacks_entry *entry, bool is_kernel)
{
	if (entry->items.len == entry->waker_items)
		return;
	entry->items.items[entry->items.len - 1].ends_stack = true;
	entry->items.items[entry->items.len - 1].is_kernel |= is_kernel;
}

static void reverse_items(struct pf_stacks_item *items, size_t count)
{
	for (size_t i = 0; i < count / 2; i++) {
		struct pf_stacks_item item = items[i];
		items[i] = items[count - 1 - i];
		items[count - 1 - i] = item;
	}
}

void pf_stacks_entry_end_waker(struct pf_stacks_entry *entry)
{
	if (entry->has_waker)
		return;
	entry->has_waker = true;
	reverse_items(entry->items.items, entry->items.len);
	for (size_t i = 0; i < entry->items.len; i++)
		entry->items.items[i].ends_stack = false;
	pf_stacks_entry_end_stack(entry, false);
	entry->waker_items = entry->items.len;
}

/* What a kernel frame calls is the kernel's. A kernel stack that was printed second goes first. */
static void find_kernel(struct pf_stacks_item *items, size_t count)
{
	size_t stacks = 0, first_len = 0;
	for (size_t i = count; i--;) {
		items[i].is_kernel |= !items[i].ends_stack && items[i + 1].is_kernel;
		stacks += items[i].ends_stack;
		first_len = items[i].ends_stack ? i + 1 : first_len;
	}
	if (stacks != 2 || items[0].is_kernel || !items[count - 1].is_kernel)
		return;
	reverse_items(items, first_len);
	reverse_items(items + first_len, count - first_len);
	reverse_items(items, count);
}

static struct pf_error *push_item(struct pf_stacks_entry *entry, const struct pf_stacks_item *item)
{
	struct pf_span key = { entry->text.data + item->offset, item->len };
	struct pf_stacks_frame parsed;
	entry->text.data[item->offset] = item->is_kernel ? 'k' : 'u';
	pf_stacks_parse_frame(pf_span_skip(key, 1), entry->tracer, &parsed);
	if (item->is_kernel)
		parsed.frame.kind = PF_KIND_KERNEL;
	uint32_t id = pf_script_stack_recall(&entry->names, key);
	if (!id)
		PF_TRY(pf_script_stack_learn(&entry->names, key, &parsed.frame, &id));
	PF_TRY(pf_script_stack_push(&entry->names, id));
	if (parsed.position.file.len)
		pf_script_stack_place(&entry->names, &parsed.position);
	return NULL;
}

/* Appends the frames of @items, root first. The kernel's and the program's each have a limit. */
static struct pf_error *add_items(struct pf_stacks_entry *entry, const struct pf_stacks_item *items,
				  size_t count, struct pf_sample *sample)
{
	struct pf_ids *frames = &entry->frames, *named = &entry->names.frames;
	for (size_t end = count, first; end; end = first) {
		struct pf_sample part = *sample;
		for (first = end - 1;
		     first && items[first - 1].is_kernel == items[first].is_kernel;)
			first--;
		entry->names.steps.len = 0;
		for (size_t i = first; i < end; i++)
			PF_TRY(items[i].is_gap ? NULL : push_item(entry, &items[i]));
		PF_TRY(pf_script_stack_build(&entry->names, &part));
		if (items[end - 1].is_gap)
			part.truncated =
				pf_quality_cause(&entry->sink->profile->quality, PF_FLAW_TRUNCATED,
						 NULL, "the tracer lost the program's stack",
						 "give BCC a larger --stack-storage-size");
		sample->truncated = sample->truncated ?: part.truncated;
		sample->unnamed = part.unnamed;
		if (!pf_ids_append(frames, named->items, named->len))
			return pf_error_nomem();
	}
	return NULL;
}

/* As BCC folds it, the waker's stack stands upside down on that of the thread that it woke. */
static struct pf_error *add_waker(struct pf_stacks_entry *entry)
{
	struct pf_ids *frames = &entry->frames;
	struct pf_sample waker = PF_SAMPLE_INIT;
	if (!pf_array_push(frames,
			   pf_profile_intern_label(entry->sink->profile, "--", PF_KIND_LABEL)))
		return pf_error_nomem();
	size_t first = frames->len;
	find_kernel(entry->items.items, entry->waker_items);
	PF_TRY(add_items(entry, entry->items.items, entry->waker_items, &waker));
	pf_ids_reverse(frames->items + first, frames->len - first);
	return NULL;
}

struct pf_error *pf_stacks_entry_build(struct pf_stacks_entry *entry)
{
	struct pf_ids *frames = &entry->frames;
	size_t count = entry->items.len - entry->waker_items;
	frames->len = 0;
	if (!pf_ids_append(frames, entry->keys.items, entry->keys.len))
		return pf_error_nomem();
	if (count) {
		struct pf_stacks_item *own = entry->items.items + entry->waker_items;
		pf_stacks_entry_end_stack(entry, false);
		find_kernel(own, count);
		PF_TRY(add_items(entry, own, count, &entry->sample));
	}
	if (entry->has_waker)
		PF_TRY(add_waker(entry));
	if (entry->leaf && !pf_array_push(frames, entry->leaf))
		return pf_error_nomem();
	entry->saw_pid |= entry->sample.pid != PF_ABSENT;
	return pf_profile_add_stack(entry->sink->profile, frames->items, frames->len,
				    &entry->sample.stack);
}

struct pf_error *pf_stacks_entry_deliver(struct pf_stacks_entry *entry)
{
	PF_TRY(pf_stacks_entry_build(entry));
	PF_TRY(pf_sink_add(entry->sink, &entry->sample));
	pf_stacks_entry_clear(entry);
	return NULL;
}
