/* Finds one tracepoint's format in a recording's tracing data, and has libtraceevent parse it. */
#include "perfdata/tracing.h"

#include "base/array.h"
#include "profile/pattern.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

#ifdef HAVE_TRACEEVENT
#include <event-parse.h>
#endif

/* The largest formats in Linux are a few kilobytes. */
#define MAX_FORMAT ((size_t)1 << 20)
#define MAX_FIELD_LINE 512

struct named_field {
	char *name;
	struct pf_field field;
};

struct pf_tracepoint {
	PF_ARRAY(struct named_field) fields;
	bool swap;
	int long_size;
};

#ifdef HAVE_TRACEEVENT

static bool is_word_size(int size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/* libtraceevent takes every array of bytes for a string, addresses too. */
static bool is_text(const char *type)
{
	return strstr(type, "char") && !strstr(type, "unsigned") && !strchr(type, '*');
}

static struct pf_field convert_field(const struct tep_format_field *from, bool swap)
{
	struct pf_field field = { .offset = from->offset,
				  .size = from->size,
				  .is_signed = from->flags & TEP_FIELD_IS_SIGNED,
				  .swap = swap };
	/* Older versions have no flag for __rel_loc. */
	if (pf_string_starts(from->type, "__rel_loc"))
		field.place = PF_PLACE_REL_LOC;
	else if (pf_string_starts(from->type, "__data_loc"))
		field.place = PF_PLACE_DATA_LOC;

	bool is_array = field.place != PF_PLACE_INLINE || from->flags & TEP_FIELD_IS_ARRAY;
	if (!is_array && is_word_size(from->size)) {
		field.shape =
			from->flags & TEP_FIELD_IS_POINTER ? PF_SHAPE_POINTER : PF_SHAPE_NUMBER;
		field.item_size = from->size;
	} else {
		field.shape = is_text(from->type) ? PF_SHAPE_TEXT : PF_SHAPE_ARRAY;
		field.item_size = is_word_size((int)from->elementsize) ? from->elementsize : 1;
	}
	return field;
}

static bool add_fields(struct pf_tracepoint *tracepoint, const struct tep_format_field *from)
{
	for (; from; from = from->next) {
		if (!from->name || !from->type)
			continue;
		struct named_field named = { strdup(from->name),
					     convert_field(from, tracepoint->swap) };
		if (!named.name || !pf_array_push(&tracepoint->fields, named)) {
			free(named.name);
			return false;
		}
	}
	return true;
}

/* libtraceevent is silent unless its log level is raised, which nothing here does. */
static struct pf_error *parse_text(struct pf_tracepoint *tracepoint, const struct pf_buf *text,
				   uint64_t offset)
{
	/*
	 * Its tokeniser keeps the text and its position in globals, whatever the handle, and
	 * readers run side by side in a report. The lock guards those; it holds no state of ours.
	 */
	static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;
	struct pf_error *err = NULL;
	struct tep_event *event = NULL;

	pthread_mutex_lock(&parser_lock);
	struct tep_handle *tep = tep_alloc();
	if (tep)
		tep_set_long_size(tep, tracepoint->long_size);
	if (tep && tep_parse_format(tep, &event, text->data, text->len, "perf") != 0)
		err = pf_error_at(offset, "the tracepoint's format cannot be parsed");
	else if (!event || !add_fields(tracepoint, event->format.fields) ||
		 !add_fields(tracepoint, event->format.common_fields))
		err = pf_error_nomem();
	tep_free(tep);
	pthread_mutex_unlock(&parser_lock);
	return err;
}

#else

static struct pf_error *parse_text(struct pf_tracepoint *tracepoint, const struct pf_buf *text,
				   uint64_t offset)
{
	(void)tracepoint, (void)text, (void)offset;
	return pf_error_create(
		"this build cannot read tracepoint fields: install libtraceevent-dev "
		"and build again");
}

#endif

/* Appends those lines of @format that match @pattern and are, or are not, of common fields. */
static struct pf_error *add_lines(struct pf_buf *text, struct pf_cursor format,
				  const struct pf_pattern *pattern, bool common)
{
	const char *line = (const char *)format.data, *limit = line + format.len;
	for (const char *end; (end = memchr(line, '\n', limit - line)); line = end + 1) {
		size_t len = end - line;
		bool is_field = false;
		if (len <= MAX_FIELD_LINE && (memmem(line, len, " common_", 8) != NULL) == common)
			PF_TRY(pf_pattern_match(pattern, (struct pf_span){ line, len }, &is_field));
		if (is_field)
			pf_buf_add(text, line, len + 1);
	}
	pf_buf_add_char(text, '\n');
	return NULL;
}

/* libtraceevent crashes on some malformed text, so it is shown only sound lines of fields. */
static struct pf_error *parse_format(struct pf_tracepoint *tracepoint, struct pf_cursor format)
{
	static const char field[] = "(?(DEFINE)(?<word>(?!__attribute__|__data_loc|__rel_loc|\\w*_"
				    "PR_FMT)[A-Za-z_]\\w*+)"
				    "(?<type>(?&word)( (?&word)| ?\\*(?&word)?)*))"
				    "^\tfield:(__(data|rel)_loc (?&type)( ?\\[\\])? (?&word)|"
				    "(?&type) (?&word)(\\[(?!.*_PR_FMT)[\\w +*()]*\\])?);"
				    "\toffset:\\d{1,5};\tsize:\\d{1,5};(\tsigned:[01];)?$";
	PF_CLEANUP(pf_pattern_cleanup) struct pf_pattern *pattern = NULL;
	PF_AUTO_BUF struct pf_buf text = { 0 };
	if (format.len > MAX_FORMAT)
		return pf_error_at(format.origin,
				   "a tracepoint's format is over the limit of %zu bytes",
				   MAX_FORMAT);
	PF_TRY(pf_pattern_create(field, strlen(field), &pattern));
	pf_buf_add_string(&text, "name: event\nID: 1\nformat:\n");
	PF_TRY(add_lines(&text, format, pattern, true));
	PF_TRY(add_lines(&text, format, pattern, false));
	pf_buf_add_string(&text, "print fmt: \"\"\n");
	return text.failed ? pf_error_nomem() : parse_text(tracepoint, &text, format.origin);
}

static struct pf_cursor take_file(struct pf_cursor *data)
{
	return pf_cursor_split(data, pf_cursor_u64(data));
}

/* Looks through a counted list of formats for the one with @id_line. */
static bool find_in_list(struct pf_cursor *data, const char *id_line, struct pf_cursor *ret)
{
	for (uint32_t left = pf_cursor_u32(data); left && !data->overrun; left--) {
		*ret = take_file(data);
		if (ret->len && memmem(ret->data, ret->len, id_line, strlen(id_line)))
			return true;
	}
	return false;
}

static struct pf_error *read_header(struct pf_tracepoint *tracepoint, struct pf_cursor *data)
{
	static const char magic[] = "\027\010Dtracing";
	const uint8_t *start = pf_cursor_take(data, strlen(magic), 1);
	if (!start || memcmp(start, magic, strlen(magic)) != 0)
		return pf_error_at(data->origin, "the tracing data is damaged");
	pf_cursor_string(data); /* The version. */
	data->swap = tracepoint->swap = (pf_cursor_u8(data) != 0) != PF_HOST_BIG_ENDIAN;
	tracepoint->long_size = pf_cursor_u8(data);
	pf_cursor_u32(data); /* The page size. */
	/* header_page and header_event describe a ring buffer that perf does not use. */
	for (int i = 0; i < 2; i++) {
		pf_cursor_string(data);
		take_file(data);
	}
	return NULL;
}

static struct pf_error *load(struct pf_tracepoint *tracepoint, struct pf_cursor data, uint64_t id)
{
	char id_line[32];
	struct pf_cursor format;
	if (!data.len)
		return pf_error_create("the recording has no tracing data, as when perf is killed");
	PF_TRY(read_header(tracepoint, &data));
	snprintf(id_line, sizeof(id_line), "\nID: %" PRIu64 "\n", id);

	/* ftrace's own formats come first, then each system's. */
	if (find_in_list(&data, id_line, &format))
		return parse_format(tracepoint, format);
	for (uint32_t left = pf_cursor_u32(&data); left && !data.overrun; left--) {
		pf_cursor_string(&data);
		if (find_in_list(&data, id_line, &format))
			return parse_format(tracepoint, format);
	}
	if (data.overrun)
		return pf_error_at(pf_cursor_offset(&data), "the tracing data is cut short");
	return pf_error_create("the tracing data has no format with the id %" PRIu64, id);
}

struct pf_error *pf_tracepoint_create(struct pf_cursor data, uint64_t id,
				      struct pf_tracepoint **ret)
{
	PF_CLEANUP(pf_tracepoint_cleanup)
	struct pf_tracepoint *tracepoint = calloc(1, sizeof(*tracepoint));
	if (!tracepoint)
		return pf_error_nomem();
	PF_TRY(load(tracepoint, data, id));
	*ret = PF_TAKE(tracepoint);
	return NULL;
}

void pf_tracepoint_destroy(struct pf_tracepoint *tracepoint)
{
	if (!tracepoint)
		return;
	for (size_t i = 0; i < tracepoint->fields.len; i++)
		free(tracepoint->fields.items[i].name);
	free(tracepoint->fields.items);
	free(tracepoint);
}

struct pf_error *pf_tracepoint_field(const struct pf_tracepoint *tracepoint, const char *name,
				     struct pf_field *ret)
{
	PF_AUTO_BUF struct pf_buf names = { 0 };
	for (size_t i = 0; i < tracepoint->fields.len; i++) {
		const struct named_field *named = &tracepoint->fields.items[i];
		if (!strcmp(named->name, name)) {
			*ret = named->field;
			return NULL;
		}
		pf_buf_printf(&names, "%s%s", i ? ", " : "", named->name);
	}
	return pf_error_create("no field is called '%s'; the fields are: %s", name,
			       pf_buf_text(&names));
}

const struct pf_field *pf_tracepoint_field_at(const struct pf_tracepoint *tracepoint, size_t index,
					      const char **name)
{
	if (index >= tracepoint->fields.len)
		return NULL;
	*name = tracepoint->fields.items[index].name;
	return &tracepoint->fields.items[index].field;
}
