/*
 * What the viewer reads: every stack, however narrow. share/flamegraph/decode.js is the other end.
 * Under base64 and zlib there is a JSON header and a NUL; a line for each name's text, then one for
 * each brief form, and a NUL; and then columns of LEB128 numbers:
 *
 *	looks		for each name its category; then each one's colour; then each one's two cuts
 *	dropped		for each stack, how many frames of the one before it are not its own
 *	added		for each stack, how many frames it then adds
 *	callees		for each added frame, its place among the callees that its caller's name has
 *			had so far, from 1; or 0 for a new one
 *	new callees	the name of each of those
 *	tallies		count, weight, count before and weight before: for each, a common divisor
 *			and, unless that is 0, the quotient for each stack
 *
 * Most functions call few others, so a frame takes about three bits.
 */
#include "base/map.h"
#include "export/json_list.h"
#include "export/markup.h"
#include "export/svg/graph.h"

#define ZLIB_CONST
#include <zlib.h>

/* Higher levels take several times as long, to save a few percent. */
#define COMPRESSION_LEVEL 4
/* Of four base64 digits. */
#define GROUPS_PER_LINE 256
#define GROUPS_PER_PIECE (1 << 20)

enum section { HEADER, TEXTS, LOOKS, DROPPED, ADDED, CALLEES, NEW_CALLEES, TALLIES, SECTION_COUNT };

struct packer {
	const struct pf_graph *graph;
	struct pf_buf sections[SECTION_COUNT];
	struct pf_map places; /* By caller and callee. */
	uint32_t *callees;    /* How many each name has had. */
};

static void packer_deinit(struct packer *packer)
{
	for (size_t i = 0; i < SECTION_COUNT; i++)
		pf_buf_deinit(&packer->sections[i]);
	pf_map_deinit(&packer->places);
	free(packer->callees);
}

static json_t *pack_text(const char *text)
{
	PF_AUTO_BUF struct pf_buf clean = { 0 };
	pf_markup_add_clean(&clean, text, strlen(text));
	return clean.failed ? NULL : json_string(pf_buf_text(&clean));
}

static json_t *pack_decoration(size_t name, const struct pf_decoration *decoration)
{
	json_t *attributes = json_array();
	for (size_t i = 0; i < decoration->attributes.len; i++)
		attributes = pf_json_append(attributes,
					    json_pack("[ss]", decoration->attributes.items[i].name,
						      decoration->attributes.items[i].value));
	return json_pack("{si ss* ss* so}", "name", (int)name, "title", decoration->title, "href",
			 decoration->href, "attributes", attributes);
}

static json_t *pack_decorations(const struct pf_graph *graph)
{
	json_t *decorations = json_array();
	for (size_t i = 0; i < graph->names.len; i++)
		if (graph->names.items[i].decoration)
			decorations = pf_json_append(
				decorations, pack_decoration(i, graph->names.items[i].decoration));
	return decorations;
}

static json_t *pack_colors(const struct pf_graph *graph)
{
	json_t *categories = json_array(), *changes = json_array();
	for (enum pf_category i = 0; i < PF_CATEGORY_COUNT; i++)
		categories = pf_json_append(
			categories,
			json_pack("{ss si sb}", "name", pf_graph_category_name(graph, i), "color",
				  (int)pf_category_color(i), "isNote",
				  i == PF_CATEGORY_LABEL || i == PF_CATEGORY_TRUNCATED));
	for (int step = -PF_CHANGE_STEPS; step <= PF_CHANGE_STEPS; step++)
		changes = pf_json_append(changes, json_integer(pf_color_of_change(
							  graph->style->negate ? -step : step)));
	return json_pack("{sb si so so}", "showsKind", pf_graph_shows_kind(graph), "offCpu",
			 PF_CATEGORY_OFF_CPU, "categories", categories, "changes", changes);
}

static json_t *pack_style(const struct pf_graph *graph)
{
	const struct pf_style *style = graph->style;
	return json_pack("{sf sf sf sf sf sb sb sb sb so}", "width", style->width, "rowHeight",
			 style->row_height, "fontSize", style->font_size, "fontWidth",
			 style->font_width, "minWidth", style->min_width, "minIsPercent",
			 style->min_is_percent, "inverted", style->inverted, "reverse",
			 style->reverse, "byWidth", style->by_width, "nameType",
			 pack_text(style->name_type ? style->name_type : "Function:"));
}

static int add_json(const char *text, size_t len, void *buf)
{
	pf_buf_add(buf, text, len);
	return 0;
}

static bool add_header(const struct pf_graph *graph, struct pf_buf *buf)
{
	const struct pf_measure *measure = &graph->measure;
	json_t *header = json_pack(
		"{sI sb sb sf sf s{so sf si sb sb} so so so}", "stacks",
		(json_int_t)graph->stacks.len, "isDiff", graph->profile->is_diff, "isChart",
		graph->is_chart, "spare", (double)(graph->whole - graph->profile->now.total.weight),
		"spareBefore", (double)(graph->before - graph->profile->before.total.weight),
		"measure", "unit", pack_text(measure->unit), "factor", measure->factor, "decimals",
		(int)measure->decimals, "hasSamples", measure->has_samples, "isLabel",
		measure->is_label, "style", pack_style(graph), "colors", pack_colors(graph),
		"decorations", pack_decorations(graph));
	bool ok = header && json_dump_callback(header, add_json, buf, JSON_COMPACT) == 0;
	json_decref(header);
	pf_buf_add_char(buf, '\0');
	return ok;
}

/* Outside the header, as there may be millions: jansson would take 400 bytes for each. */
static void add_names(const struct pf_graph *graph, struct pf_buf *texts, struct pf_buf *looks)
{
	const struct pf_name *names = graph->names.items, *end = names + graph->names.len;
	for (const struct pf_name *name = names; name < end; name++) {
		pf_buf_add(texts, name->text, name->len);
		pf_buf_add_char(texts, '\n');
		pf_buf_add_varint(looks, name->category);
	}
	for (const struct pf_name *name = names; name < end; name++) {
		pf_buf_add_string(texts, name->brief == name->text ? "" : name->brief);
		pf_buf_add_char(texts, name + 1 < end ? '\n' : '\0');
		pf_buf_add_varint(looks, name->color);
	}
	for (const struct pf_name *name = names; name < end; name++)
		for (size_t i = 0; i < PF_ARRAY_SIZE(name->cuts); i++)
			pf_buf_add_varint(looks, name->cuts[i]);
}

static bool add_callee(struct packer *packer, uint32_t caller, uint32_t callee)
{
	uint64_t pair = (uint64_t)caller << 32 | callee, place = pf_map_get(&packer->places, pair);
	pf_buf_add_varint(&packer->sections[CALLEES], place);
	if (place)
		return true;
	pf_buf_add_varint(&packer->sections[NEW_CALLEES], callee);
	return pf_map_set(&packer->places, pair, ++packer->callees[caller]);
}

static bool add_shapes(struct packer *packer)
{
	const struct pf_graph *graph = packer->graph;
	for (size_t i = 0; i < graph->stacks.len; i++) {
		const struct pf_graph_stack *stack = &graph->stacks.items[i];
		uint32_t level = i ? pf_graph_shared(graph, stack - 1, stack, 0, UINT32_MAX) : 0;
		pf_buf_add_varint(&packer->sections[DROPPED], i ? stack[-1].depth - level : 0);
		pf_buf_add_varint(&packer->sections[ADDED], stack->depth - level);
		uint32_t caller = level ? pf_graph_name_at(graph, stack, level - 1) : 0;
		for (; level < stack->depth; level++) {
			uint32_t callee = pf_graph_name_at(graph, stack, level);
			if (!add_callee(packer, caller, callee))
				return false;
			caller = callee;
		}
	}
	return true;
}

static uint64_t field_of(const struct pf_graph *graph, size_t stack, size_t offset)
{
	return *(const uint64_t *)((const char *)&graph->stacks.items[stack] + offset);
}

/* With a fixed period every weight is a multiple of it. */
static void add_column(const struct pf_graph *graph, size_t offset, bool wanted, struct pf_buf *buf)
{
	uint64_t divisor = 0;
	for (size_t i = 0; wanted && i < graph->stacks.len && divisor != 1; i++) {
		for (uint64_t other = field_of(graph, i, offset); other;) {
			uint64_t rest = divisor % other;
			divisor = other;
			other = rest;
		}
	}
	pf_buf_add_varint(buf, divisor);
	for (size_t i = 0; divisor && i < graph->stacks.len; i++)
		pf_buf_add_varint(buf, field_of(graph, i, offset) / divisor);
}

static void add_tallies(const struct pf_graph *graph, struct pf_buf *buf)
{
	bool counted = graph->measure.has_samples;
	add_column(graph, offsetof(struct pf_graph_stack, now.count), counted, buf);
	add_column(graph, offsetof(struct pf_graph_stack, now.weight), true, buf);
	add_column(graph, offsetof(struct pf_graph_stack, before.count), counted, buf);
	add_column(graph, offsetof(struct pf_graph_stack, before.weight), true, buf);
}

/* Each section ends a block, and so gets a code that suits it. */
static bool compress_sections(const struct packer *packer, struct pf_buf *packed)
{
	z_stream stream = { 0 };
	bool ok = deflateInit(&stream, COMPRESSION_LEVEL) == Z_OK;
	for (size_t i = 0; ok && i < SECTION_COUNT; i++) {
		const struct pf_buf *section = &packer->sections[i];
		ok = !section->failed && section->len <= UINT_MAX;
		stream.next_in = (const Bytef *)section->data;
		stream.avail_in = section->len;
		for (bool more = ok; more; more = !stream.avail_out) {
			Bytef block[16384];
			stream.next_out = block;
			stream.avail_out = sizeof(block);
			deflate(&stream, i + 1 < SECTION_COUNT ? Z_BLOCK : Z_FINISH);
			pf_buf_add(packed, block, sizeof(block) - stream.avail_out);
		}
	}
	deflateEnd(&stream);
	return ok && !packed->failed;
}

/* In lines for text tools, and in pieces for libxml2, which refuses a text of over 10 MB. */
static void add_base64(struct pf_buf *text, const uint8_t *bytes, size_t len)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	for (size_t at = 0; at < len; at += 3) {
		size_t count = pf_min(len - at, 3);
		uint32_t bits = 0;
		char group[] = "====\n";
		for (size_t i = 0; i < count; i++)
			bits |= (uint32_t)bytes[at + i] << (16 - 8 * i);
		for (size_t i = 0; i <= count; i++)
			group[i] = digits[bits >> (18 - 6 * i) & 63];
		pf_buf_add(text, group, 4 + (at / 3 % GROUPS_PER_LINE == GROUPS_PER_LINE - 1));
		if (at / 3 % GROUPS_PER_PIECE == GROUPS_PER_PIECE - 1)
			pf_buf_add_string(text, "<!---->");
	}
}

bool pf_graph_pack(const struct pf_graph *graph, struct pf_buf *text)
{
	PF_CLEANUP(packer_deinit) struct packer packer = { graph };
	PF_AUTO_BUF struct pf_buf packed = { 0 };
	packer.callees = calloc(graph->names.len, sizeof(uint32_t));
	add_names(graph, &packer.sections[TEXTS], &packer.sections[LOOKS]);
	add_tallies(graph, &packer.sections[TALLIES]);
	if (!packer.callees || !add_header(graph, &packer.sections[HEADER]) ||
	    !add_shapes(&packer) || !compress_sections(&packer, &packed))
		return false;
	add_base64(text, (const uint8_t *)packed.data, packed.len);
	return !text->failed;
}
