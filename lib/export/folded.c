/*
 * Folded text. Lines are in byte order, but are sorted by the ranks of their frames' labels. A
 * label is followed by ';' or, at the leaf, by a space, and "f;" and "f " can sort on either side
 * of "f2", so each label has two ranks.
 */
#include "base/output.h"
#include "base/text.h"
#include "profile/labels.h"

/* A label with the byte that follows it. */
struct token {
	const struct pf_label *label;
	int end; /* -1 for none: stackcollapse-perf.pl sorts stacks without their weights. */
};

struct line {
	const uint32_t *frames;
	uint32_t depth;
	uint32_t key; /* The rank of the token at the depth being sorted. */
	uint64_t before, weight;
};

struct writer {
	const struct pf_profile *profile;
	struct pf_labels labels;
	uint32_t *ranks; /* Of tokens: by frame id * 2, plus 1 at the leaf. */
	bool tangled;	 /* A token is the start of another, so ranks do not settle every order. */
	PF_ARRAY(struct line) lines;
	struct pf_buf text, other_text;
};

/* Lines that agree on their first few frames. */
struct group {
	size_t first, count;
	uint32_t depth;
};

static void writer_deinit(struct writer *writer)
{
	pf_labels_deinit(&writer->labels);
	free(writer->ranks);
	free(writer->lines.items);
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
	size_t common = PF_MIN(a->label->len, b->label->len);
	int order = memcmp(a->label->text, b->label->text, common);
	return order ? order : token_byte(a, common) - token_byte(b, common);
}

static int compare_tokens(const void *left, const void *right)
{
	const struct token *a = left, *b = right;
	int order = compare_token_starts(a, b);
	return order ? order : PF_COMPARE(a->label->len, b->label->len);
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
	qsort(tokens, count, sizeof(*tokens), compare_tokens);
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
		struct pf_stack stack = pf_profile_stack(profile, id);
		struct line line = { stack.frames, stack.depth,
				     .before = pf_column_get(&profile->before, id).weight,
				     .weight = pf_column_get(&profile->now, id).weight };
		if (pf_profile_has_stack(profile, id) && !pf_array_push(&writer->lines, line))
			return false;
	}
	return true;
}

static uint32_t key_at(const struct writer *writer, const struct line *line, uint32_t depth)
{
	return writer->ranks[2 * (size_t)line->frames[depth] + (depth + 1 == line->depth)];
}

static int compare_keys(const void *left, const void *right)
{
	const struct line *a = left, *b = right;
	return PF_COMPARE(a->key, b->key);
}

/* How deep all the lines of @group agree. Walking each line once is kinder to the cache. */
static uint32_t common_depth(const struct writer *writer, struct group group)
{
	const struct line *lines = writer->lines.items + group.first;
	uint32_t common = lines[0].depth - 1;
	for (size_t i = 1; i < group.count && common > group.depth; i++) {
		uint32_t depth = group.depth;
		while (depth < common &&
		       key_at(writer, &lines[i], depth) == key_at(writer, lines, depth))
			depth++;
		common = depth;
	}
	return common;
}

/* A radix sort from the root. Equal lines are summed into the first, and the rest emptied. */
static bool sort_lines(struct writer *writer)
{
	PF_ARRAY(struct group) todo = { 0 };
	bool ok = writer->lines.len < 2 ||
		  pf_array_push(&todo, (struct group){ 0, writer->lines.len, 0 });
	while (ok && todo.len) {
		struct group group = todo.items[--todo.len];
		struct line *lines = writer->lines.items + group.first;
		uint32_t depth = common_depth(writer, group);
		for (size_t i = 0; i < group.count; i++)
			lines[i].key = key_at(writer, &lines[i], depth);
		qsort(lines, group.count, sizeof(*lines), compare_keys);
		for (size_t first = 0, end; first < group.count; first = end) {
			bool leaf = lines[first].depth == depth + 1;
			for (end = first + 1;
			     end < group.count && lines[end].key == lines[first].key; end++) {
				if (leaf) {
					lines[first].before += lines[end].before;
					lines[first].weight += lines[end].weight;
					lines[end].depth = 0;
				}
			}
			if (!leaf && end - first > 1)
				ok = ok &&
				     pf_array_push(&todo, (struct group){ group.first + first,
									  end - first, depth + 1 });
		}
	}
	free(todo.items);
	size_t kept = 0;
	for (size_t i = 0; i < writer->lines.len; i++)
		if (writer->lines.items[i].depth)
			writer->lines.items[kept++] = writer->lines.items[i];
	writer->lines.len = kept;
	return ok;
}

static void add_weight(const struct writer *writer, uint64_t weight, struct pf_buf *text)
{
	char number[1 + PF_DECIMAL_SIZE] = " ";
	pf_buf_add(text, number,
		   1 + pf_text_decimal(number + 1, weight, writer->profile->decimals));
}

/* Appends the frames from @depth on. */
static void add_frames(const struct writer *writer, const struct line *line, uint32_t depth,
		       struct pf_buf *text)
{
	for (; depth < line->depth; depth++) {
		const struct pf_label *label =
			&writer->labels.sorted.items[writer->labels.ranks[line->frames[depth]]];
		if (!pf_buf_reserve(text, label->len + 1))
			return;
		if (depth)
			text->data[text->len++] = ';';
		memcpy(text->data + text->len, label->text, label->len + 1);
		text->len += label->len;
	}
}

static void add_weights(const struct writer *writer, const struct line *line, struct pf_buf *text)
{
	if (writer->profile->is_diff)
		add_weight(writer, line->before, text);
	add_weight(writer, line->weight, text);
}

static uint32_t shared_depth(const struct writer *writer, const struct line *a,
			     const struct line *b)
{
	const uint32_t *ranks = writer->labels.ranks;
	uint32_t depth = 0, limit = PF_MIN(a->depth, b->depth);
	while (depth < limit && ranks[a->frames[depth]] == ranks[b->frames[depth]])
		depth++;
	return depth;
}

static int compare_texts(const void *left, const void *right, void *context)
{
	struct writer *writer = context;
	struct pf_buf *texts[] = { &writer->text, &writer->other_text };
	const struct line *lines[] = { left, right };
	uint32_t depth = shared_depth(writer, left, right);
	for (size_t i = 0; i < 2; i++) {
		struct line start = *lines[i];
		/* Three frames decide, unless the labels themselves hold ';'. */
		if (!writer->profile->is_compat)
			start.depth = PF_MIN(start.depth, depth + 3);
		pf_buf_truncate(texts[i], 0);
		add_frames(writer, &start, depth, texts[i]);
		if (!writer->profile->is_compat)
			add_weights(writer, &start, texts[i]);
	}
	int order = memcmp(pf_buf_text(texts[0]), pf_buf_text(texts[1]),
			   PF_MIN(texts[0]->len, texts[1]->len));
	return order ? order : PF_COMPARE(texts[0]->len, texts[1]->len);
}

/* With labels such as "f" and "f 1", a leaf's weight can decide the order. */
static void untangle(struct writer *writer)
{
	struct line *lines = writer->lines.items;
	for (size_t i = 1; i < writer->lines.len; i++) {
		if (compare_texts(&lines[i - 1], &lines[i], writer) > 0) {
			qsort_r(lines, writer->lines.len, sizeof(*lines), compare_texts, writer);
			return;
		}
	}
}

/* Each line starts as a copy of the last, so only the frames that differ are spelled. */
static bool write_lines(struct writer *writer, struct pf_output *out)
{
	struct pf_buf *text = &writer->text;
	pf_buf_truncate(text, 0);
	for (size_t i = 0; i < writer->lines.len && !text->failed; i++) {
		const struct line *line = &writer->lines.items[i];
		uint32_t depth = i ? shared_depth(writer, line - 1, line) : 0;
		size_t len = text->len;
		for (uint32_t old = i ? line[-1].depth : 0; old > depth; old--)
			len -= writer->labels.sorted
				       .items[writer->labels.ranks[line[-1].frames[old - 1]]]
				       .len +
			       (old > 1);
		pf_buf_truncate(text, len);
		add_frames(writer, line, depth, text);
		len = text->len;
		add_weights(writer, line, text);
		pf_buf_add_char(text, '\n');
		pf_output_write(out, text->data, text->len);
		pf_buf_truncate(text, len);
	}
	return !text->failed && !writer->other_text.failed;
}

struct pf_error *pf_profile_write_folded(const struct pf_profile *profile,
					 enum pf_annotate annotate, struct pf_output *out)
{
	PF_CLEANUP(writer_deinit) struct writer writer = { .profile = profile };
	PF_TRY(pf_labels_init(&writer.labels, profile, annotate));
	if (!rank_tokens(&writer) || !collect_lines(&writer) || !sort_lines(&writer))
		return pf_error_nomem();
	if (writer.tangled)
		untangle(&writer);
	return write_lines(&writer, out) ? NULL : pf_error_nomem();
}
