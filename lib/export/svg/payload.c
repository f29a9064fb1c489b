/*
 * What the viewer reads: every stack, however narrow. share/flamegraph/decode.js is the other end.
 * Under base64 and zlib there is a JSON header and a NUL; a line for each name's text, then one for
 * each brief form, and a NUL; and then columns of LEB128 numbers:
 *
 *	looks		for each name its category; then each one's tiers, colour and two cuts
 *	dropped		for each stack, how many frames of the one before it are not its own
 *	added		for each stack, how many frames it then adds
 *	callees		for each added frame, its place among the callees that its caller's name has
 *			had so far, from 1; or 0 for a new one
 *	new callees	the name of each of those
 *	tier changes	with the frames of all stacks in one row, those whose tier differs from
 *			the same frame's in the stack before, or from 0 if they are added: the
 *			distance from the last such frame times 4, plus the tier
 *
 * A graph without a timeline ends in:
 *
 *	tallies		count, weight, count before and weight before: for each, a common divisor
 *			and, unless that is 0, the quotient for each stack
 *
 * With one, the viewer adds up the tallies itself, from:
 *
 *	points		how many each stack has; then their ticks, each from the one before in its
 *			stack; their lanes, from 1, or 0 for that of the point before; their counts;
 *			and twice the difference of each weight from count times period, plus 1 if
 *			it is less
 *	waits		their stacks, each from the one before; their lanes; their times, each from
 *			the one before in its stack; and their lengths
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

enum section {
	HEADER,
	TEXTS,
	LOOKS,
	DROPPED,
	ADDED,
	CALLEES,
	NEW_CALLEES,
	TIER_CHANGES,
	TALLIES,
	POINT_NUMBERS,
	POINT_TICKS,
	POINT_LANES,
	POINT_COUNTS,
	POINT_WEIGHTS,
	WAIT_STACKS,
	WAIT_LANES,
	WAIT_TIMES,
	WAIT_LENGTHS,
	SECTION_COUNT
};

struct packer {
	const struct pf_graph *graph;
	struct pf_buf sections[SECTION_COUNT];
	struct pf_map places; /* By caller and callee. */
	uint32_t *callees;    /* How many each name has had. */
	size_t tier_changes, waits;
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
	return json_pack("{sb si si so so}", "showsKind", pf_graph_shows_kind(graph), "offCpu",
			 PF_CATEGORY_OFF_CPU, "label", PF_CATEGORY_LABEL, "categories", categories,
			 "changes", changes);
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

static json_t *pack_lanes(const struct pf_graph *graph)
{
	json_t *lanes = json_array();
	for (size_t i = 0; i < graph->timeline.lanes.len; i++) {
		const struct pf_lane *lane = &graph->timeline.lanes.items[i];
		json_t *name = pack_text(pf_profile_string(graph->profile, lane->comm));
		json_int_t threads = lane->threads, id = lane->tid;
		lanes = pf_json_append(
			lanes, id == PF_ABSENT ?
				       json_pack("{so sI}", "name", name, "threads", threads) :
				       json_pack("{so sI sI}", "name", name, "threads", threads,
						 "id", id));
	}
	return lanes;
}

static json_t *pack_timing(const struct pf_graph *graph, size_t waits)
{
	const struct pf_profile *profile = graph->profile;
	const struct pf_timeline *timeline = &graph->timeline;
	if (!timeline->tick)
		return json_null();
	json_t *bursts = json_array();
	for (size_t i = 0; i < timeline->bursts.len; i++) {
		const struct pf_burst *burst = &timeline->bursts.items[i];
		bursts = pf_json_append(
			bursts, json_pack("{sI sI sI}", "first", (json_int_t)burst->first, "end",
					  (json_int_t)burst->end, "name", (json_int_t)burst->name));
	}
	uint64_t epoch = (uint64_t)profile->start + profile->clock_offset;
	json_t *day = profile->has_clock ? json_pack("[II]", (json_int_t)(epoch / PF_NS_PER_S),
						     (json_int_t)(epoch % PF_NS_PER_S)) :
					   json_null();
	return json_pack("{sI sI sI sf sI sI sb so so so}", "tick", (json_int_t)timeline->tick,
			 "start", (json_int_t)timeline->start, "end", (json_int_t)timeline->end,
			 "interval", (double)timeline->interval / (double)timeline->tick, "period",
			 (json_int_t)timeline->period, "waits", (json_int_t)waits, "weighsTime",
			 pf_weighs_time(profile), "epoch", day, "lanes", pack_lanes(graph),
			 "bursts", bursts);
}

static bool add_header(struct packer *packer)
{
	const struct pf_graph *graph = packer->graph;
	struct pf_buf *buf = &packer->sections[HEADER];
	const struct pf_measure *measure = &graph->measure;
	json_t *header = json_pack(
		"{sI sb sb sb sf sI so s{so sf si sb sb} so so so}", "stacks",
		(json_int_t)graph->stacks.len, "isDiff", graph->profile->is_diff, "isAbsolute",
		graph->profile->is_absolute, "isChart", graph->is_chart, "total",
		(double)graph->total, "tierChanges", (json_int_t)packer->tier_changes, "timing",
		pack_timing(graph, packer->waits), "measure", "unit", pack_text(measure->unit),
		"factor", measure->factor, "decimals", (int)measure->decimals, "hasSamples",
		measure->has_samples, "isLabel", measure->is_label, "style", pack_style(graph),
		"colors", pack_colors(graph), "decorations", pack_decorations(graph));
	PF_AUTO_FREE char *text = json_dumps(header, JSON_COMPACT);
	json_decref(header);
	if (text)
		pf_buf_add(buf, text, strlen(text) + 1);
	return text;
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
	for (const struct pf_name *name = names; name < end; name++)
		pf_buf_add_varint(looks, name->tiers);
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

/* @distance counts the frames since the last change. */
static void add_tier_changes(struct packer *packer, const struct pf_graph_stack *stack,
			     uint32_t shared, uint64_t *distance)
{
	const struct pf_graph *graph = packer->graph;
	for (uint32_t level = 0; graph->tier_ids && level < stack->depth; level++, ++*distance) {
		uint32_t tier = pf_graph_tier_at(graph, stack, level);
		if (tier == (level < shared ? pf_graph_tier_at(graph, stack - 1, level) : 0))
			continue;
		pf_buf_add_varint(&packer->sections[TIER_CHANGES], *distance * PF_MAX_TIERS + tier);
		packer->tier_changes++;
		*distance = 0;
	}
}

static bool add_shapes(struct packer *packer)
{
	const struct pf_graph *graph = packer->graph;
	uint64_t distance = 0;
	for (size_t i = 0; i < graph->stacks.len; i++) {
		const struct pf_graph_stack *stack = &graph->stacks.items[i];
		uint32_t level = i ? pf_graph_shared(graph, stack - 1, stack, 0, UINT32_MAX) : 0;
		pf_buf_add_varint(&packer->sections[DROPPED], i ? stack[-1].depth - level : 0);
		pf_buf_add_varint(&packer->sections[ADDED], stack->depth - level);
		add_tier_changes(packer, stack, level, &distance);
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
	for (size_t i = 0; wanted && i < graph->stacks.len && divisor != 1; i++)
		divisor = pf_common_divisor(divisor, field_of(graph, i, offset));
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

/* @lane is that of the point before. */
static void add_points(struct packer *packer, const struct pf_stack_times *times, uint32_t *lane)
{
	struct pf_buf *sections = packer->sections;
	pf_buf_add_varint(&sections[POINT_NUMBERS], times->points.len);
	for (size_t i = 0; i < times->points.len; i++) {
		const struct pf_point *point = &times->points.items[i];
		uint64_t usual = point->tally.count * packer->graph->timeline.period;
		uint64_t weight = pf_min(point->tally.weight, INT64_MAX);
		pf_buf_add_varint(&sections[POINT_TICKS], point->tick - (i ? point[-1].tick : 0));
		pf_buf_add_varint(&sections[POINT_LANES],
				  point->lane == *lane ? 0 : point->lane + 1);
		pf_buf_add_varint(&sections[POINT_COUNTS], point->tally.count);
		pf_buf_add_varint(&sections[POINT_WEIGHTS],
				  weight < usual ? 2 * (usual - weight) + 1 : 2 * (weight - usual));
		*lane = point->lane;
	}
}

static bool add_times(struct packer *packer)
{
	PF_CLEANUP(pf_stack_times_deinit) struct pf_stack_times times = { 0 };
	struct pf_buf *sections = packer->sections;
	for (uint32_t stack = 0, lane = 0, waiter = 0; stack < packer->graph->stacks.len; stack++) {
		if (!pf_timeline_read(packer->graph, stack, &times))
			return false;
		add_points(packer, &times, &lane);
		for (size_t i = 0; i < times.waits.len; i++, waiter = stack) {
			const struct pf_wait *wait = &times.waits.items[i];
			pf_buf_add_varint(&sections[WAIT_STACKS], stack - waiter);
			pf_buf_add_varint(&sections[WAIT_LANES], wait->lane);
			pf_buf_add_varint(&sections[WAIT_TIMES],
					  wait->time - (i ? wait[-1].time : 0));
			pf_buf_add_varint(&sections[WAIT_LENGTHS], wait->length);
		}
		packer->waits += times.waits.len;
	}
	return true;
}

/* Each section ends a block, and so gets a code that suits it. */
static bool compress_sections(const struct packer *packer, struct pf_buf *packed)
{
	z_stream stream = { 0 };
	bool ok = deflateInit(&stream, COMPRESSION_LEVEL) == Z_OK;
	for (size_t i = 0; ok && i < SECTION_COUNT; i++) {
		const struct pf_buf *section = &packer->sections[i];
		ok = !section->failed && section->len <= UINT_MAX;
		/* Times do not repeat, and looking for repeats in them takes long. */
		if (i == POINT_NUMBERS) {
			Bytef block[64];
			stream.next_out = block;
			stream.avail_out = sizeof(block);
			deflateParams(&stream, COMPRESSION_LEVEL, Z_RLE);
			pf_buf_add(packed, block, sizeof(block) - stream.avail_out);
		}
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
	if (!graph->timeline.tick)
		add_tallies(graph, &packer.sections[TALLIES]);
	if (!packer.callees || !add_shapes(&packer) ||
	    (graph->timeline.tick && !add_times(&packer)) || !add_header(&packer) ||
	    !compress_sections(&packer, &packed))
		return false;
	add_base64(text, (const uint8_t *)packed.data, packed.len);
	return !text->failed;
}
