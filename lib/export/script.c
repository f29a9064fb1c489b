/*
 * The layout of "perf script --ns -F +pid". Its readers split lines by regular expressions, so a
 * thread, an event and a module are each made one word, and a module has no parentheses.
 */
#include "export/script.h"

#include "base/span.h"

#include <inttypes.h>

/* What perf's unwinder leaves where it ran out of stack. */
#define BROKEN_UNWIND UINT64_MAX
#define ADDRESS_WIDTH 16

void pf_script_writer_deinit(struct pf_script_writer *writer)
{
	pf_intern_deinit(&writer->texts);
	pf_ids_deinit(&writer->text_ids);
	pf_buf_deinit(&writer->text);
	pf_buf_deinit(&writer->scratch);
}

/* Appends @text with @stand_in for each control byte and each byte in @banned. */
static void add_clean(struct pf_buf *buf, struct pf_span text, const char *banned, char stand_in)
{
	size_t start = buf->len;
	pf_buf_add(buf, text.text, text.len);
	for (size_t i = start; i < buf->len; i++)
		if ((unsigned char)buf->data[i] < ' ' || strchr(banned, buf->data[i]))
			buf->data[i] = stand_in;
}

static void spell_frame(const struct pf_script_writer *writer, const struct pf_profile *profile,
			const struct pf_frame *frame, bool is_inlined, struct pf_buf *text)
{
	const struct pf_intern *strings = &profile->strings;
	if (frame->flags & PF_FRAME_UNNAMED || !frame->name)
		pf_buf_add_string(text, "[unknown]");
	else
		add_clean(text, pf_span_interned(strings, frame->name), "", ' ');
	if (!(frame->flags & PF_FRAME_UNNAMED))
		pf_buf_add_string(text, pf_frame_suffix(frame, writer->annotate));
	pf_buf_add_string(text, " (");
	if (is_inlined)
		pf_buf_add_string(text, "inlined");
	else if (frame->module)
		add_clean(text, pf_span_interned(strings, frame->module), " ()", '_');
	else
		pf_buf_add_string(text, frame->kind == PF_KIND_KERNEL ? "[kernel.kallsyms]" :
									"[unknown]");
	pf_buf_add_string(text, ")\n");
	if (writer->positions && frame->file) {
		pf_buf_add_string(text, "  ");
		add_clean(text, pf_span_interned(strings, frame->file), "", ' ');
		pf_buf_printf(text, ":%" PRIu32 "\n", frame->line);
	}
}

static void add_address(struct pf_buf *text, uint64_t address)
{
	char column[ADDRESS_WIDTH + 2], *at = column + ADDRESS_WIDTH;
	memset(column, ' ', sizeof(column));
	column[0] = '\t';
	do
		*at-- = "0123456789abcdef"[address & 15];
	while (address >>= 4);
	pf_buf_add(text, column, sizeof(column));
}

static void add_frame(struct pf_script_writer *writer, const struct pf_profile *profile,
		      uint32_t id, uint64_t address)
{
	if (!pf_array_extend(&writer->text_ids, (size_t)id + 1)) {
		writer->text.failed = true;
		return;
	}
	uint32_t *text = &writer->text_ids.items[id];
	if (!*text) {
		const struct pf_frame *frame = pf_profile_frame(profile, id);
		pf_buf_truncate(&writer->scratch, 0);
		spell_frame(writer, profile, frame, pf_frame_has_host(frame), &writer->scratch);
		*text = pf_intern_add(&writer->texts, writer->scratch.data, writer->scratch.len);
	}
	add_address(&writer->text, address);
	pf_buf_add(&writer->text, pf_intern_bytes(&writer->texts, *text),
		   pf_intern_len(&writer->texts, *text));
}

/*
 * Leaf first, down to the frame @root. Inlined frames have the address of the one that holds them.
 */
static void add_stack(struct pf_script_writer *writer, const struct pf_profile *profile,
		      struct pf_stack stack, size_t root)
{
	for (size_t end = stack.depth, host; end > root; end = host) {
		const struct pf_frame *frame;
		host = end;
		do
			frame = pf_profile_frame(profile, pf_stack_frame(stack, --host));
		while (host > root && pf_frame_has_host(frame));
		uint64_t address = frame->kind == PF_KIND_TRUNCATED ? BROKEN_UNWIND : frame->offset;
		for (size_t i = end; i > host; i--)
			add_frame(writer, profile, pf_stack_frame(stack, i - 1), address);
	}
}

/* The kernel gives a task that is being reaped the id -1, in 32 bits, which few readers take. */
static int64_t known_id(int64_t id, int64_t otherwise)
{
	return id < 0 || id == UINT32_MAX ? otherwise : id;
}

static void add_header(struct pf_script_writer *writer, const struct pf_sample *sample,
		       uint32_t thread)
{
	struct pf_buf *text = &writer->text;
	uint64_t time = pf_max(sample->time, 0);
	int64_t pid = known_id(sample->pid, known_id(sample->tid, 0));
	if (thread)
		add_clean(text, pf_span_interned(&sample->profile->strings, thread), " ", '_');
	else
		pf_buf_add_string(text, "[unknown]");
	/* It would begin a comment. */
	if (text->len && text->data[0] == '#')
		text->data[0] = '_';
	pf_buf_printf(text, "  %" PRId64 "/%" PRId64 " ", pid, known_id(sample->tid, pid));
	if (sample->cpu >= 0)
		pf_buf_printf(text, "[%03" PRId64 "] ", sample->cpu);
	pf_buf_printf(text, "%" PRIu64 ".%09" PRIu64 ": %10" PRIu64 " ", time / PF_NS_PER_S,
		      time % PF_NS_PER_S, sample->tally.weight);
	add_clean(text, pf_span_of(pf_sample_event(sample)), " ", '_');
	pf_buf_add_string(text, ": \n");
}

struct pf_error *pf_script_write(struct pf_script_writer *writer, const struct pf_sample *sample)
{
	const struct pf_profile *profile = sample->profile;
	struct pf_stack stack = pf_profile_stack(profile, sample->stack);
	const struct pf_frame *first =
		pf_profile_frame(profile, stack.depth ? pf_stack_frame(stack, 0) : 0);
	if (profile->is_diff)
		return pf_error_create("a two-column diff cannot be written as perf script text");
	if (sample->decimals)
		return pf_error_create("perf script text cannot hold weights with fractions");
	/* Folded text has no threads, so the first frame of a stack stands for one. */
	bool has_thread = sample->comm ? first->kind == PF_KIND_LABEL :
					 !profile->events.items[sample->event].unit;
	writer->saw_untimed |= sample->time == PF_ABSENT;
	pf_buf_truncate(&writer->text, 0);
	add_header(writer, sample, has_thread ? first->name : sample->comm);
	add_stack(writer, profile, stack, has_thread);
	pf_buf_add_char(&writer->text, '\n');
	if (writer->text.failed || writer->scratch.failed || writer->texts.failed)
		return pf_error_nomem();
	pf_output_write(writer->out, writer->text.data, writer->text.len);
	return NULL;
}
