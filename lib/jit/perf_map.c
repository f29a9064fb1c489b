/*
 * perf-PID.map: lines of "START SIZE name", in hexadecimal. It has no times, so where lines overlap
 * the last one wins.
 */
#include "base/limits.h"
#include "jit/code_table.h"
#include "jit/name_pool.h"

#include <inttypes.h>

struct perf_map {
	struct pf_code_table table; /* The values are name ids. */
	struct pf_name_pool pool;
	uint64_t offset, lines; /* Of the whole lines read so far. */
	uint64_t bad_lines, first_bad_line;
	bool ends_open; /* The last code is from a line without an end, which may have been cut. */
	bool told_of_reuse;
};

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

static int hex_digit(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	c |= 0x20;
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* Takes a number and the blanks after it, of which there must be one. */
static bool take_number(const char **text, const char *end, uint64_t *ret)
{
	const char *at = *text;
	if (end - at > 2 && at[0] == '0' && (at[1] | 0x20) == 'x')
		at += 2;
	const char *digits = at;
	for (*ret = 0; at < end && hex_digit(*at) >= 0 && !(*ret >> 60); at++)
		*ret = *ret << 4 | hex_digit(*at);
	if (at == digits || at == end || !is_blank(*at))
		return false;
	while (at < end && is_blank(*at))
		at++;
	*text = at;
	return true;
}

/* @closed tells that the line had its end. If not, and the runtime may yet finish it, it is no
 * fault. */
static struct pf_error *add_line(struct perf_map *map, const char *at, size_t len, bool closed,
				 bool live)
{
	const char *end = at + len;
	while (at < end && is_blank(*at))
		at++;
	while (at < end && is_blank(end[-1]))
		end--;
	if (at == end)
		return NULL;
	struct pf_code code = { .unload = PF_CODE_FOREVER };
	uint64_t size;
	if (!take_number(&at, end, &code.start) || !take_number(&at, end, &size) ||
	    __builtin_add_overflow(code.start, size, &code.end)) {
		if ((closed || !live) && !map->bad_lines++)
			map->first_bad_line = map->lines + 1;
		return NULL;
	}
	code.value = pf_name_pool_add(&map->pool, at, end - at);
	if (map->pool.names.failed || !pf_code_table_add(&map->table, code))
		return pf_error_nomem();
	map->ends_open = !closed;
	return NULL;
}

static struct pf_error *read_lines(struct perf_map *map, struct pf_side_file *file)
{
	for (size_t want = 1; map->offset < file->size;) {
		struct pf_cursor cur;
		PF_TRY(pf_side_file_view(file, map->offset, want, &cur));
		const char *text = (const char *)cur.data, *end = memchr(text, '\n', cur.len);
		if (end) {
			PF_TRY(add_line(map, text, end - text, true, file->request->live));
			map->offset += end - text + 1;
			map->lines++;
			want = 1;
		} else if (cur.len > PF_MAX_LINE) {
			return pf_error_create("line %" PRIu64 ": longer than the limit of %zu MiB",
					       map->lines + 1, PF_MAX_LINE >> 20);
		} else if (map->offset + cur.len >= file->size) {
			return add_line(map, text, cur.len, false, file->request->live);
		} else {
			want = pf_min(2 * cur.len, PF_MAX_LINE + 1);
		}
	}
	return NULL;
}

static void report_bad_lines(struct perf_map *map, struct pf_side_file *file)
{
	static const char fault[] = "expected a hexadecimal address, a size and a name";
	if (map->bad_lines == 1)
		pf_side_file_damage(
			file, pf_error_create("line %" PRIu64 ": %s", map->first_bad_line, fault));
	else if (map->bad_lines)
		pf_side_file_damage(
			file, pf_error_create("line %" PRIu64 " and %" PRIu64 " more: %s",
					      map->first_bad_line, map->bad_lines - 1, fault));
	map->bad_lines = 0;
}

static struct pf_error *read_map(void *state, struct pf_side_file *file)
{
	struct perf_map *map = state;
	/* That line is read again, now that there is more of it. */
	map->table.codes.len -= map->ends_open;
	map->ends_open = false;
	struct pf_error *err = read_lines(map, file);
	if (!pf_code_table_index(&map->table))
		pf_diag_nomem(file->diag);
	report_bad_lines(map, file);
	return err;
}

/* Says so when the name of a sampled address is in doubt. */
static void check_match(struct perf_map *map, struct pf_side_file *file,
			const struct pf_code_match *match)
{
	const struct pf_code *code = match->code, *old = match->previous;
	if (map->ends_open && !file->request->live &&
	    code == &map->table.codes.items[map->table.codes.len - 1]) {
		pf_diag_note(file->diag, "%s: line %" PRIu64 " has no end, so its name may be cut",
			     file->path, map->lines + 1);
		map->ends_open = false;
	}
	if (!old || old->value == code->value || map->told_of_reuse)
		return;
	/* A part of a larger piece, as a stub is of its blob, has not replaced it. */
	if (old->start <= code->start && code->end <= old->end &&
	    code->end - code->start < old->end - old->start)
		return;
	pf_diag_note(file->diag,
		     "%s has several names for some addresses "
		     "and no times, so the last is used; flamegraph-record keeps the times",
		     file->path);
	map->told_of_reuse = true;
}

static struct pf_jit_answer describe(void *state, struct pf_side_file *file, uint64_t address,
				     uint64_t time, struct pf_code_namer *namer)
{
	struct perf_map *map = state;
	struct pf_code_match match = pf_code_table_find(&map->table, address, time);
	struct pf_jit_answer answer = { .named = match.code, .until = match.until };
	if (match.code) {
		check_match(map, file, &match);
		answer.is_timeless = !file->request->live;
		answer.extent = (struct pf_extent){ pf_min(address - match.start, UINT32_MAX),
						    pf_min(match.end - address - 1, UINT32_MAX) };
		answer.code = pf_name_pool_code(&map->pool, match.code->value, match.code, address);
		pf_name_pool_emit(&map->pool, match.code->value, namer, file->diag);
	}
	return answer;
}

static void deinit(void *state)
{
	struct perf_map *map = state;
	pf_code_table_deinit(&map->table);
	pf_intern_deinit(&map->pool.names);
}

const struct pf_jit_format pf_perf_map_format = {
	.name = { "perf-", ".map" },
	.state_size = sizeof(struct perf_map),
	.read = read_map,
	.describe = describe,
	.deinit = deinit,
};
