/*
 * Finds what a JVM had at an address at a time. The JVM reports loads and unloads through a queue,
 * so the logged times are late, and code runs before its load. The queue keeps its order, though:
 * once an address is free, whatever runs there is the next code that is reported for it.
 */
#include "jit/jvm_log.h"

/* The longest that a load is believed to have waited in the queue. */
#define MAX_LAG (5 * PF_NS_PER_S)
/* If new code came before the old one's unloading was logged, this long before is in doubt. */
#define DOUBT (PF_NS_PER_S / 2)
/* Aligned clocks may differ by this much from the start, and then drift by one part in so many. */
#define SKEW (PF_NS_PER_S / 20)
#define DRIFT 1000

static uint64_t before(uint64_t time, uint64_t span)
{
	return time > span ? time - span : 0;
}

/* The earliest that a sample may put what the log has at @time. */
static uint64_t at_earliest(const struct pf_jvm_log *log, uint64_t time)
{
	if (!log->is_aligned)
		return time;
	uint64_t drift = before(time, log->first_time) / DRIFT;
	return before(before(time, log->mapping_delay), SKEW + drift);
}

/* Without the log's clock, only an address that no other method has had can be named. */
static struct pf_jvm_match find_untimed(const struct pf_jvm_log *log, uint64_t address)
{
	struct pf_code_match match = pf_code_table_find(&log->codes, address, PF_CODE_FOREVER - 1);
	const struct pf_code *last = match.code ? match.code : match.previous;
	if (last && last != match.code)
		match = pf_code_table_find(&log->codes, address, last->load);
	if (match.previous && !pf_jvm_code_of(match.previous)->name)
		return (struct pf_jvm_match){ .until = PF_CODE_FOREVER, .is_doubtful = true };
	return (struct pf_jvm_match){ pf_jvm_code_of(last), PF_CODE_FOREVER };
}

struct pf_jvm_match pf_jvm_find_code(const struct pf_jvm_log *log, uint64_t address, uint64_t time)
{
	if (!log->is_timed)
		return find_untimed(log, address);
	struct pf_code_match match = pf_code_table_find(&log->codes, address, time);
	struct pf_jvm_code *code = pf_jvm_code_of(match.code), *next = pf_jvm_code_of(match.next);
	struct pf_jvm_match found = { code, match.until }, later = { .until = match.until };
	uint64_t from = PF_CODE_FOREVER;
	if (!next)
		return found;
	if (code && !code->name) {
		later.is_doubtful = true;
		if (code->is_overtaken || match.code->unload > match.next->load)
			from = at_earliest(log, before(match.until, DOUBT));
		else if (log->is_aligned)
			from = at_earliest(log, match.until);
	} else if (!code || !next->name) {
		/* A stub that a method replaces was a compiler's buffer, in which nothing ran. */
		later.code = next;
		from = next->flags & PF_JVM_FOUND ? 0 : before(match.next->load, MAX_LAG);
	}
	if (!next->name)
		from = pf_max(from, log->methods.items[next->method - 1].born);
	found.until = pf_min(found.until, from);
	return time >= from ? later : found;
}

struct scope_decoder {
	PF_ARRAY(struct pf_jvm_span) spans;
	PF_ARRAY(struct pf_jvm_scope) scopes;
	uint32_t chain[PF_JVM_MAX_INLINE + 1]; /* By depth, from 1: the scopes of the last span. */
	size_t depth;
	uint64_t end;
};

/* False when memory runs out. Damage leaves @cur overrun. */
static bool decode_span(const struct pf_jvm_log *log, const struct pf_jvm_code *code,
			struct pf_cursor *cur, struct scope_decoder *decoder)
{
	uint64_t step = pf_cursor_varint(cur);
	uint64_t shared = pf_cursor_varint(cur), added = pf_cursor_varint(cur);
	cur->overrun |= step > code->size - decoder->end || shared > decoder->depth ||
			added > PF_JVM_MAX_INLINE - shared;
	for (decoder->depth = shared; added && !cur->overrun; added--) {
		uint64_t method = pf_cursor_varint(cur);
		struct pf_jvm_scope scope = { decoder->chain[decoder->depth],
					      method ? method : code->method,
					      pf_cursor_varint(cur) };
		cur->overrun |= method > log->methods.len;
		if (!pf_array_push(&decoder->scopes, scope))
			return false;
		decoder->chain[++decoder->depth] = decoder->scopes.len;
	}
	decoder->end += step;
	return cur->overrun ||
	       pf_array_push(&decoder->spans,
			     (struct pf_jvm_span){ decoder->end, decoder->chain[decoder->depth] });
}

static struct pf_jvm_inlining *pack_scopes(const struct scope_decoder *decoder)
{
	size_t span_count = decoder->scopes.len ? decoder->spans.len : 0;
	size_t span_bytes = span_count * sizeof(struct pf_jvm_span);
	size_t scope_bytes = decoder->scopes.len * sizeof(struct pf_jvm_scope);
	struct pf_jvm_inlining *inlining = malloc(sizeof(*inlining) + span_bytes + scope_bytes);
	if (!inlining)
		return NULL;
	*inlining = (struct pf_jvm_inlining){ .span_count = span_count };
	if (span_count) {
		memcpy(inlining->spans, decoder->spans.items, span_bytes);
		inlining->scopes =
			memcpy(inlining->spans + span_count, decoder->scopes.items, scope_bytes);
	}
	return inlining;
}

/* NULL when memory runs out. */
static const struct pf_jvm_inlining *decode_scopes(const struct pf_jvm_log *log,
						   struct pf_jvm_code *code)
{
	struct pf_cursor cur = { .data = code->encoded.data, .len = code->encoded.len };
	struct scope_decoder decoder = { 0 };
	bool stored = true;
	while (stored && pf_cursor_left(&cur))
		stored = decode_span(log, code, &cur, &decoder);
	if (cur.overrun)
		decoder.scopes.len = 0;
	struct pf_jvm_inlining *ours = stored ? pack_scopes(&decoder) : NULL, *theirs = NULL;
	free(decoder.spans.items);
	free(decoder.scopes.items);
	if (!ours) {
		pf_diag_nomem(log->diag);
		return NULL;
	}
	if (!atomic_compare_exchange_strong(&code->inlining, &theirs, ours)) {
		free(ours);
		return theirs;
	}
	if (cur.overrun) {
		const char *name = log->methods.items[code->method - 1].name;
		struct pf_error *fault = pf_error_at(code->record, "damaged scopes of %s", name);
		pf_diag_damage(log->diag, pf_error_prefix(fault, "%s", log->module));
	}
	return ours;
}

const struct pf_jvm_span *pf_jvm_find_span(const struct pf_jvm_log *log, struct pf_jvm_code *code,
					   uint64_t offset)
{
	const struct pf_jvm_inlining *inlining = atomic_load(&code->inlining);
	if (!inlining && (!code->encoded.len || !(inlining = decode_scopes(log, code))))
		return NULL;
	size_t low = pf_partition_point(i, inlining->span_count, inlining->spans[i].end <= offset);
	return low < inlining->span_count ? &inlining->spans[low] : NULL;
}

const struct pf_jvm_scope *pf_jvm_find_scope(const struct pf_jvm_code *code, uint32_t number)
{
	return &atomic_load(&code->inlining)->scopes[number - 1];
}

/* Excerpts may overlap. The one that reaches furthest is the answer. */
struct pf_jvm_bytes pf_jvm_find_bytes(const struct pf_jvm_code *code, uint64_t offset)
{
	struct pf_cursor cur = { .data = code->excerpts.data, .len = code->excerpts.len };
	struct pf_jvm_bytes best = { 0 };
	while (pf_cursor_left(&cur)) {
		uint64_t skip = offset - pf_cursor_varint(&cur);
		struct pf_cursor part = pf_cursor_split(&cur, pf_cursor_varint(&cur));
		if (skip < part.len && part.len - skip > best.len)
			best = (struct pf_jvm_bytes){ part.data + skip, part.len - skip };
	}
	return best;
}

static int compare_places(const void *a, const void *b)
{
	const struct pf_jvm_place *x = a, *y = b;
	return PF_COMPARE(x->address, y->address)	?:
		       PF_COMPARE(x->latest, y->latest) ?:
							  PF_COMPARE(x->method, y->method);
}

/* Whether two descriptions are of one method, as when a scan and an event both gave one. */
static bool is_same_method(const struct pf_jvm_log *log, const struct pf_jvm_place *a,
			   const struct pf_jvm_place *b)
{
	const struct pf_jvm_method *x = &log->methods.items[a->method - 1];
	const struct pf_jvm_method *y = &log->methods.items[b->method - 1];
	return strcmp(x->name, y->name) == 0 && strcmp(x->holder, y->holder) == 0 &&
	       strcmp(x->descriptor, y->descriptor) == 0;
}

/* How many places are below @address, or had come to it by @time. */
static size_t count_places(const struct pf_jvm_log *log, uint64_t address, uint64_t time)
{
	const struct pf_jvm_place key = { .address = address,
					  .latest = time,
					  .method = UINT32_MAX };
	return pf_partition_point(i, log->places.len,
				  compare_places(&log->places.items[i], &key) <= 0);
}

struct pf_jvm_places pf_jvm_find_places(const struct pf_jvm_log *log, uint64_t address)
{
	size_t first = address ? count_places(log, address - 1, UINT64_MAX) : 0;
	return (struct pf_jvm_places){ first, count_places(log, address, UINT64_MAX) - first };
}

const struct pf_jvm_place *pf_jvm_choose_place(const struct pf_jvm_log *log,
					       struct pf_jvm_places places, uint64_t time)
{
	if (!places.count)
		return NULL;
	const struct pf_jvm_place *first = log->places.items + places.first,
				  *end = first + places.count;
	if (places.count == 1)
		return first;
	if (!log->is_timed)
		return end - first == 2 && is_same_method(log, first, first + 1) ? first : NULL;
	const struct pf_jvm_place *next =
		log->places.items + count_places(log, first->address, time);
	/* Methods that were there before the log began, or were redefined, are logged late. */
	if (next == first)
		return first;
	bool is_sure = next == end || time < at_earliest(log, next->earliest);
	return is_sure || is_same_method(log, next - 1, next) ? next - 1 : NULL;
}

void pf_jvm_sort_places(struct pf_jvm_log *log)
{
	pf_array_sort(&log->places, compare_places);
}
