/* --cp: lines of "name->rgb(1,2,3)" in ./palette.map keep a name's colour from graph to graph. */
#include "base/lines.h"
#include "base/output.h"
#include "export/svg/graph.h"

#include <errno.h>
#include <inttypes.h>

#define MAP_PATH "palette.map"
#define MAX_FILE ((size_t)256 << 20)
#define ARROW "->rgb("

struct color_map {
	struct pf_intern keys;
	struct pf_ids colors;	 /* By the id of the key. */
	uint64_t bad, first_bad; /* Lines. */
};

static void color_map_deinit(struct color_map *map)
{
	pf_intern_deinit(&map->keys);
	pf_ids_deinit(&map->colors);
}

/* Gives @key the colour at @color, unless it has one: that is then stored at @color. */
static bool settle(struct color_map *map, const char *key, size_t len, uint32_t *color)
{
	size_t known = pf_intern_count(&map->keys), id = pf_intern_add(&map->keys, key, len);
	if (map->keys.failed || !pf_array_extend(&map->colors, id + 1))
		return false;
	if (id == known)
		map->colors.items[id] = *color;
	else if (id)
		*color = map->colors.items[id];
	return true;
}

/* Returns where the name ends, or NULL if the line is malformed. */
static const char *parse_line(const char *line, size_t len, uint32_t *color)
{
	const char *at = memrchr(line, '(', len);
	if (!at || (size_t)(++at - line) < strlen(ARROW))
		return NULL;
	const char *arrow = at - strlen(ARROW);
	*color = 0;
	for (const char *separator = ",,)"; *separator; separator++) {
		size_t digits = strspn(at, "0123456789");
		unsigned long value = strtoul(at, NULL, 10);
		if (!digits || value > 0xff || at[digits] != *separator)
			return NULL;
		*color = *color << 8 | value;
		at += digits + 1;
	}
	return at == line + len && pf_string_starts(arrow, ARROW) ? arrow : NULL;
}

static struct pf_error *take_line(void *context, uint64_t number, char *line, size_t len)
{
	struct color_map *map = context;
	uint32_t color;
	const char *arrow = parse_line(line, len, &color);
	if (!arrow && !map->bad++)
		map->first_bad = number;
	return arrow && !settle(map, line, arrow - line, &color) ? pf_error_nomem() : NULL;
}

static struct pf_error *read_map(struct color_map *map, struct pf_diag *diag)
{
	if (access(MAP_PATH, F_OK) != 0 && errno == ENOENT)
		return NULL;
	PF_TRY(pf_lines_each(MAP_PATH, MAX_FILE, take_line, map));
	if (map->bad)
		pf_diag_warn(diag,
			     MAP_PATH ": line %" PRIu64 " is not name->rgb(R,G,B); %" PRIu64
				      " such ignored",
			     map->first_bad, map->bad);
	return NULL;
}

static struct pf_error *write_map(const struct color_map *map)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	for (uint32_t id = 1; id < pf_intern_count(&map->keys); id++) {
		pf_buf_add(&text, pf_intern_bytes(&map->keys, id), pf_intern_len(&map->keys, id));
		pf_buf_add_string(&text, "->");
		pf_color_add(&text, map->colors.items[id]);
		pf_buf_add_char(&text, '\n');
	}
	if (text.failed)
		return pf_error_nomem();
	PF_CLEANUP(pf_output_cleanup) struct pf_output *out = NULL;
	PF_TRY(pf_output_create(MAP_PATH, &out));
	pf_output_write(out, pf_buf_text(&text), text.len);
	return pf_output_commit(out);
}

struct pf_error *pf_graph_share_colors(struct pf_graph *graph)
{
	PF_CLEANUP(color_map_deinit) struct color_map map = { 0 };
	PF_TRY(read_map(&map, &graph->diag));
	uint32_t known = pf_intern_count(&map.keys);
	for (size_t i = 1; i < graph->names.len; i++) {
		struct pf_name *name = &graph->names.items[i];
		if (!settle(&map, name->key, name->key_len, &name->color))
			return pf_error_nomem();
	}
	return pf_intern_count(&map.keys) > known ? write_map(&map) : NULL;
}
