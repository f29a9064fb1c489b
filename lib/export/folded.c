/*
 * Folded text. Lines are in byte order, but are sorted by the ranks of their frames' labels. A
 * label is followed by ';' or, at the leaf, by a space, and "f;" and "f " can sort on either side
 * of "f2", so each label has two ranks.
 */
#include "base/output.h"
#include "base/text.h"
#include "export/folded_order.h"
#include "profile/labels.h"

#define PREFETCH_DISTANCE ((size_t)6)

/* A label with the byte that follows it. */
struct token {
	const struct pf_label *label;
	int end; /* -1 for none: stackcollapse-perf.pl sorts stacks without their weights. */
};

struct writer {
	const struct pf_profile *profile;
	struct pf_labels labels;
	uint32_t *ranks; /* Of tokens: by frame id * 2, plus 1 at the leaf. */
	bool tangled;	 /* A token is the start of another, so ranks do not settle every order. */
	struct pf_folded_lines lines;
	size_t deepest;
	struct pf_buf text, other_text;
	struct pf_output *out;
	size_t written; /* Lines. The text has the last of them, */
	size_t *starts; /* and these are where its frames start. */
};

static void writer_deinit(struct writer *writer)
{
	pf_labels_deinit(&writer->labels);
	free(writer->ranks);
	free(writer->lines.items);
	free(writer->starts);
	pf_buf_deinit(&writer->text);
	pf_buf_deinit(&writer->other_text);
}

static int token_byte(const struct token *token, size_t at)
{
	return at < token->label->len ? (unsigned char)token->label->text[at] : token->end;
}

/* 0 also when one is the start of the other. */
static int compare_token_starts(const struct token *a, const struct token *b)
{
	size_t common = pf_min(a->label->len, b->label->len);
	int order = memcmp(a->label->text, b->label->text, common);
	return order ? order : token_byte(a, common) - token_byte(b, common);
}

static int compare_tokens(const void *left, const void *right)
{
	const struct token *a = left, *b = right;
	int order = compare_token_starts(a, b);
	return order ? order : PF_COMPARE(a->label->len, b->label->len);
}

/* Whether a token of @later may sort before one of @label, though the labels are in order. */
static bool may_overtake(const struct pf_label *later, const struct pf_label *label)
{
	return later->len >= label->len && memcmp(later->text, label->text, label->len) == 0 &&
	       (unsigned char)later->text[label->len] <= ';';
}

static bool rank_tokens(struct writer *writer)
{
	const struct pf_labels *labels = &writer->labels;
	size_t count = 2 * labels->sorted.len, frames = pf_intern_count(&writer->profile->frames);
	int leaf_end = writer->profile->is_compat ? -1 : ' ';
	PF_AUTO_FREE struct token *tokens = calloc(count, sizeof(*tokens));
	PF_AUTO_FREE uint32_t *by_label = calloc(count, sizeof(*by_label));
	writer->ranks = calloc(2 * frames, sizeof(uint32_t));
	if (!tokens || !by_label || !writer->ranks)
		return false;
	for (size_t i = 0; i < count; i++)
		tokens[i] = (struct token){ &labels->sorted.items[i / 2], i % 2 ? leaf_end : ';' };
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && may_overtake(tokens[end].label, tokens[first].label))
			end++;
		qsort(tokens + first, end - first, sizeof(*tokens), compare_tokens);
	}
	for (size_t i = 0; i < count; i++) {
		by_label[2 * (tokens[i].label - labels->sorted.items) + (tokens[i].end != ';')] = i;
		writer->tangled |= i && compare_token_starts(&tokens[i - 1], &tokens[i]) == 0;
	}
	for (size_t i = 0; i < 2 * frames; i++)
		writer->ranks[i] = by_label[2 * (size_t)labels->ranks[i / 2] + i % 2];
	return true;
}

static bool collect_lines(struct writer *writer)
{
	const struct pf_profile *profile = writer->profile;
	for (uint32_t id = 1; id < pf_intern_count(&profile->stacks); id++) {
		if (!pf_profile_has_stack(profile, id))
			continue;
		struct pf_folded_line line = { pf_profile_stack(profile, id),
					       pf_column_get(&profile->before, id).weight,
					       pf_column_get(&profile->now, id).weight };
		writer->deepest = pf_max(writer->deepest, line.stack.depth);
		if (!pf_array_push(&writer->lines, line))
			return false;
	}
	return (writer->starts = calloc(writer->deepest + 1, sizeof(*writer->starts)));
}

static void add_weight(const struct writer *writer, uint64_t weight, struct pf_buf *text)
{
	char number[1 + PF_DECIMAL_SIZE] = " ";
	pf_buf_add(text, number,
		   1 + pf_text_decimal(number + 1, weight, writer->profile->decimals));
}

static inline void add_label(const struct pf_label *label, uint32_t depth, struct pf_buf *text)
{
	if (!pf_buf_reserve(text, label->len + 1))
		return;
	if (depth)
		text->data[text->len++] = ';';
	memcpy(text->data + text->len, label->text, label->len + 1);
	text->len += label->len;
}

/* Appends the frames from @depth on. */
static void add_frames(const struct writer *writer, const struct pf_folded_line *line,
		       uint32_t depth, struct pf_buf *text)
{
	const struct pf_labels *labels = &writer->labels;
	for (; depth < line->stack.depth; depth++)
		add_label(&labels->sorted.items[labels->ranks[pf_stack_frame(line->stack, depth)]],
			  depth, text);
}

static void add_weights(const struct writer *writer, const struct pf_folded_line *line,
			struct pf_buf *text)
{
	if (writer->profile->is_diff)
		add_weight(writer, line->before, text);
	add_weight(writer, line->weight, text);
}

static uint32_t shared_depth(const struct writer *writer, const struct pf_folded_line *a,
			     const struct pf_folded_line *b)
{
	const uint32_t *ranks = writer->labels.ranks;
	uint32_t depth = 0, limit = pf_min(a->stack.depth, b->stack.depth);
	while ((depth = pf_stack_mismatch(a->stack, b->stack, depth, limit)) < limit &&
	       ranks[pf_stack_frame(a->stack, depth)] == ranks[pf_stack_frame(b->stack, depth)])
		depth++;
	return depth;
}

static int compare_texts(const void *left, const void *right, void *context)
{
	struct writer *writer = context;
	struct pf_buf *texts[] = { &writer->text, &writer->other_text };
	const struct pf_folded_line *lines[] = { left, right };
	uint32_t depth = shared_depth(writer, left, right);
	for (size_t i = 0; i < 2; i++) {
		struct pf_folded_line start = *lines[i];
		/* Three frames decide, unless the labels themselves hold ';'. */
		if (!writer->profile->is_compat)
			start.stack.depth = pf_min(start.stack.depth, depth + 3);
		pf_buf_truncate(texts[i], 0);
		add_frames(writer, &start, depth, texts[i]);
		if (!writer->profile->is_compat)
			add_weights(writer, &start, texts[i]);
	}
	int order = memcmp(pf_buf_text(texts[0]), pf_buf_text(texts[1]),
			   pf_min(texts[0]->len, texts[1]->len));
	return order ? order : PF_COMPARE(texts[0]->len, texts[1]->len);
}

/* With labels such as "f" and "f 1", a leaf's weight can decide the order. */
static void untangle(struct writer *writer)
{
	struct pf_folded_line *lines = writer->lines.items;
	for (size_t i = 1; i < writer->lines.len; i++) {
		if (compare_texts(&lines[i - 1], &lines[i], writer) > 0) {
			qsort_r(lines, writer->lines.len, sizeof(*lines), compare_texts, writer);
			return;
		}
	}
}

/* Each line starts as a copy of the last, so only the frames that differ are spelled. */
static void write_lines(void *context, size_t count)
{
	struct writer *writer = context;
	const struct pf_labels *labels = &writer->labels;
	struct pf_buf *text = &writer->text;
	size_t *starts = writer->starts;
	for (size_t i = writer->written; i < count && !text->failed; i++) {
		const struct pf_folded_line *line = &writer->lines.items[i];
		const struct pf_stack *next = &line[pf_min(PREFETCH_DISTANCE, count - 1 - i)].stack;
		if (!next->pages)
			pf_prefetch(next->body, (next->depth + 1) * sizeof(uint32_t));
		uint32_t depth = i ? shared_depth(writer, line - 1, line) : 0;
		pf_buf_truncate(text, starts[depth]);
		for (; depth < line->stack.depth; depth++) {
			add_label(
				&labels->sorted
					 .items[labels->ranks[pf_stack_frame(line->stack, depth)]],
				depth, text);
			starts[depth + 1] = text->len;
		}
		add_weights(writer, line, text);
		pf_buf_add_char(text, '\n');
		pf_output_write(writer->out, text->data, text->len);
	}
	writer->written = count;
}

struct pf_error *pf_profile_write_folded(const struct pf_profile *profile,
					 enum pf_annotate annotate, struct pf_output *out)
{
	PF_CLEANUP(writer_deinit) struct writer writer = { .profile = profile, .out = out };
	PF_TRY(pf_labels_init(&writer.labels, profile, annotate));
	if (!rank_tokens(&writer) || !collect_lines(&writer) ||
	    !pf_folded_lines_sort(&writer.lines, writer.ranks, profile->jobs,
				  writer.tangled ? NULL : write_lines, &writer))
		return pf_error_nomem();
	if (writer.tangled) {
		untangle(&writer);
		write_lines(&writer, writer.lines.len);
	}
	return writer.text.failed || writer.other_text.failed ? pf_error_nomem() : NULL;
}
