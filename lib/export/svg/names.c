/* Deciding which frames are drawn as one, what they read, and their colour. */
#include "base/span.h"
#include "export/markup.h"
#include "export/svg/graph.h"
#include "profile/labels.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* --hash looks at this many characters at either end of a name. */
#define HASHED_CHARACTERS 4
/* A name is repeated in each of its frames, and XML parsers limit the length of a text. */
#define MAX_SHOWN_BYTES 65536

/* One way in which a frame can be drawn. */
struct use {
	struct pf_span text;
	uint32_t slot; /* In name_ids. */
	struct pf_frame frame;
	enum pf_category category;
};

static int compare_uses(const void *left, const void *right)
{
	const struct use *a = left, *b = right;
	int order = pf_span_compare(a->text, b->text);
	return order ? order : PF_COMPARE(a->category, b->category);
}

static struct use make_use(const struct pf_graph *graph, const struct pf_labels *labels,
			   uint32_t slot)
{
	const struct pf_label *label = &labels->sorted.items[labels->ranks[slot / 2]];
	struct use use = { { label->text, label->len },
			   slot,
			   *pf_profile_frame(graph->profile, slot / 2) };
	struct pf_frame_info suffixed = { label->text, label->len };
	if (graph->profile->is_compat && pf_frame_parse_suffix(&suffixed)) {
		use.text.len = suffixed.name_len;
		use.frame.kind = suffixed.kind;
		use.frame.flags = suffixed.flags;
	}
	if (slot % 2)
		use.frame.kind = PF_KIND_WAKER;
	use.category = pf_category_of(&use.frame);
	return use;
}

/* Marks the frames of stacks with samples, so that what a filter removed is not in the file. */
static void mark_used(const struct pf_profile *profile, bool *used)
{
	for (uint32_t id = 1; id < pf_intern_count(&profile->stacks); id++) {
		if (!pf_profile_has_stack(profile, id))
			continue;
		struct pf_stack stack = pf_profile_stack(profile, id);
		for (size_t i = 0; i < stack.depth; i++)
			used[pf_stack_frame(stack, i)] = true;
	}
}

static uint32_t choose_shade(const struct pf_graph *graph, const struct pf_name *name)
{
	/* Unlike from graph to graph, yet the same for the same input. */
	if (graph->style->random)
		return XXH64(name->text, name->len,
			     graph->profile->now.total.weight * 31 + graph->names.len);
	if (!graph->style->hash)
		return XXH64(name->text, name->len, 0);
	size_t len = pf_min(name->len, HASHED_CHARACTERS);
	return XXH64(name->text, len, 0) % 24 + XXH64(name->text + name->len - len, len, 0) % 8;
}

static bool add_name(struct pf_graph *graph, const struct use *use, struct pf_buf *scratch)
{
	struct pf_name name = { .tiers = 1, .category = use->category };
	pf_buf_truncate(scratch, 0);
	pf_markup_add_clean(scratch, use->text.text, pf_min(use->text.len, MAX_SHOWN_BYTES));
	if (use->text.len > MAX_SHOWN_BYTES)
		pf_buf_add_string(scratch, PF_GRAPH_ELLIPSIS);
	name.len = scratch->len;
	name.text = pf_arena_copy(&graph->texts, pf_buf_text(scratch), scratch->len);
	pf_buf_truncate(scratch, 0);
	pf_buf_add(scratch, use->text.text, use->text.len);
	pf_buf_add_string(scratch, pf_frame_suffix(&use->frame, PF_ANNOTATE_ALL));
	name.key_len = scratch->len;
	name.key = pf_arena_copy(&graph->texts, pf_buf_text(scratch), scratch->len);
	if (!name.text || !name.key || scratch->failed)
		return false;
	name.decoration = pf_nameattr_find(&graph->style->nameattr, name.key, name.key_len);
	if (!name.decoration)
		name.decoration =
			pf_nameattr_find(&graph->style->nameattr, use->text.text, use->text.len);
	name.color = pf_palette_color(graph->palette, name.text, name.category,
				      choose_shade(graph, &name));
	return pf_name_abridge(&name, &graph->texts) && pf_array_push(&graph->names, name);
}

/* Whether two categories are tiers: ways in which one function can run. */
static bool are_tiers(enum pf_category a, enum pf_category b)
{
	return (a <= PF_CATEGORY_INTERPRETED && b <= PF_CATEGORY_INTERPRETED) ||
	       (a == PF_CATEGORY_NATIVE && b == PF_CATEGORY_NATIVE_INLINED);
}

/* Makes the last name a tier of @drawn. */
static bool add_tier(struct pf_graph *graph, struct pf_name *drawn)
{
	struct pf_name *tier = &graph->names.items[graph->names.len - 1];
	tier->tiers = 0;
	drawn->tiers++;
	if (!drawn->decoration)
		drawn->decoration = tier->decoration;
	if (!graph->tier_ids)
		graph->tier_ids = calloc(pf_intern_count(&graph->profile->frames), 2);
	return graph->tier_ids;
}

static bool add_names(struct pf_graph *graph, const struct use *uses, size_t count)
{
	static const struct use root = { { "all", 3 }, .category = PF_CATEGORY_LABEL };
	PF_AUTO_BUF struct pf_buf scratch = { 0 };
	if (!add_name(graph, &root, &scratch))
		return false;
	for (size_t i = 0, drawn = 0; i < count; i++) {
		const struct use *use = &uses[i];
		bool same_text = i && pf_span_equal(use[-1].text, use->text);
		/* One side of a diff may lack kinds. */
		if (!same_text || (!graph->profile->is_diff && use[-1].category != use->category)) {
			if (!add_name(graph, use, &scratch))
				return false;
			if (!same_text || graph->style->split_tiers ||
			    !are_tiers(use[-1].category, use->category))
				drawn = graph->names.len - 1;
			else if (!add_tier(graph, &graph->names.items[drawn]))
				return false;
		}
		graph->name_ids[use->slot] = drawn;
		if (graph->tier_ids)
			graph->tier_ids[use->slot] = graph->names.len - 1 - drawn;
	}
	return true;
}

struct pf_error *pf_graph_name(struct pf_graph *graph)
{
	size_t frames = pf_intern_count(&graph->profile->frames), count = 0;
	size_t ways = pf_palette_shows_chain(graph->palette) ? 2 : 1;
	PF_CLEANUP(pf_labels_deinit) struct pf_labels labels = { 0 };
	PF_TRY(pf_labels_init(&labels, graph->profile, PF_ANNOTATE_NONE));
	PF_AUTO_FREE bool *used = calloc(frames, sizeof(*used));
	PF_AUTO_FREE struct use *uses = calloc(ways * frames, sizeof(*uses));
	graph->name_ids = calloc(2 * frames, sizeof(uint32_t));
	if (!used || !uses || !graph->name_ids)
		return pf_error_nomem();
	mark_used(graph->profile, used);
	for (size_t frame = 0; frame < frames; frame++)
		for (size_t way = 0; used[frame] && way < ways; way++)
			uses[count++] = make_use(graph, &labels, 2 * frame + way);
	qsort(uses, count, sizeof(*uses), compare_uses);
	return add_names(graph, uses, count) ? NULL : pf_error_nomem();
}
