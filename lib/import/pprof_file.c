/* Recognising, loading and indexing a pprof profile. */
#include "import/pprof_file.h"

#include "import/import.h"

#include <inttypes.h>

#define MAX_SIZE ((size_t)1 << 30)
/* Of strings, mappings, locations and functions together. */
#define MAX_ENTRIES ((size_t)1 << 23)
#define BLOCK_SIZE ((size_t)1 << 18)
#define HEAD_SIZE 4096

static bool has_its_type(const struct pf_proto_field *field)
{
	bool is_message = field->number <= PROFILE_STRING || field->number == PROFILE_PERIOD_TYPE;
	return field->has_bytes == is_message || field->number == PROFILE_COMMENT;
}

/* A sample type has one or two numbers and nothing else. */
static bool is_sample_type(struct pf_cursor message)
{
	size_t count = 0;
	for (struct pf_proto_field field; pf_proto_next(&message, &field); count++)
		if (field.has_bytes || field.number > TYPE_UNIT)
			return false;
	return !message.overrun && count && count <= TYPE_UNIT;
}

/* pprof has no magic number, but text has none of the small bytes that start its inner fields. */
bool pf_pprof_detect(struct pf_preview *preview)
{
	struct pf_span head = pf_preview_head(preview, HEAD_SIZE);
	struct pf_cursor fields = { (const uint8_t *)head.text, head.len };
	bool has_strings = false;
	for (struct pf_proto_field field; pf_proto_next(&fields, &field);) {
		if (field.number > PROFILE_DOC_URL || !has_its_type(&field))
			return false;
		if (field.number == PROFILE_SAMPLE_TYPE || field.number == PROFILE_PERIOD_TYPE)
			return is_sample_type(field.bytes);
		/* The first string is empty. */
		if (field.number == PROFILE_STRING && !has_strings && field.bytes.len)
			return false;
		has_strings |= field.number == PROFILE_STRING;
	}
	/* The strings may come first, and fill the head. */
	return has_strings && head.len == HEAD_SIZE && pf_span_starts(head, "2") && !head.text[1] &&
	       head.text[2] == '2';
}

static struct pf_error *read_all(struct pf_stream *stream, struct pf_buf *bytes)
{
	for (size_t got = BLOCK_SIZE; got == BLOCK_SIZE; bytes->len += got) {
		if (bytes->len > MAX_SIZE)
			return pf_error_create("larger than the limit of %zu GiB for pprof",
					       MAX_SIZE >> 30);
		if (!pf_buf_reserve(bytes, BLOCK_SIZE))
			return pf_error_nomem();
		PF_TRY(pf_stream_read(stream, bytes->data + bytes->len, BLOCK_SIZE, &got));
	}
	return NULL;
}

static struct pf_pprof_type read_type(struct pf_cursor message)
{
	uint64_t values[TYPE_UNIT + 1];
	pf_proto_read_numbers(message, values, PF_ARRAY_SIZE(values));
	return (struct pf_pprof_type){ values[TYPE_NAME], values[TYPE_UNIT] };
}

/* All three tables have the id in their first field. */
static struct pf_error *add_entry(struct pf_map *table, struct pf_cursor message, size_t offset)
{
	uint64_t values[LOCATION_ID + 1];
	if (!pf_proto_read_numbers(message, values, PF_ARRAY_SIZE(values)))
		return NULL;
	if (pf_map_get(table, values[LOCATION_ID]))
		return pf_error_at(offset,
				   "the id %" PRIu64 " is defined twice; if profiles were joined "
				   "with cat, give them one by one",
				   values[LOCATION_ID]);
	return pf_map_set(table, values[LOCATION_ID], offset + 1) ? NULL : pf_error_nomem();
}

static struct pf_error *index_field(struct pf_pprof_file *file, const struct pf_proto_field *field,
				    size_t offset)
{
	switch (field->number) {
	case PROFILE_SAMPLE_TYPE:
		if (file->types.len == PF_PPROF_MAX_TYPES)
			return pf_error_at(offset, "more than the limit of %d sample types",
					   PF_PPROF_MAX_TYPES);
		return pf_array_push(&file->types, read_type(field->bytes)) ? NULL :
									      pf_error_nomem();
	case PROFILE_STRING:
		return pf_array_push(&file->strings, (uint32_t)offset) ? NULL : pf_error_nomem();
	case PROFILE_MAPPING:
		return add_entry(&file->mappings, field->bytes, offset);
	case PROFILE_LOCATION:
		return add_entry(&file->locations, field->bytes, offset);
	case PROFILE_FUNCTION:
		return add_entry(&file->functions, field->bytes, offset);
	case PROFILE_PERIOD_TYPE:
		file->period_type = read_type(field->bytes);
		return NULL;
	case PROFILE_PERIOD:
		file->period = field->value;
		return NULL;
	case PROFILE_DEFAULT_TYPE:
		file->default_type = field->value;
		return NULL;
	case PROFILE_TIME:
		file->time = field->value <= INT64_MAX ? field->value : 0;
		return NULL;
	case PROFILE_DURATION:
		file->duration = field->value <= INT64_MAX ? field->value : 0;
		return NULL;
	default:
		return NULL;
	}
}

struct pf_error *pf_pprof_file_load(struct pf_pprof_file *file, struct pf_stream *stream,
				    struct pf_diag *diag)
{
	PF_TRY(read_all(stream, &file->bytes));
	struct pf_cursor fields = pf_pprof_file_fields(file);
	size_t offset = 0;
	for (struct pf_proto_field field; pf_proto_next(&fields, &field); offset = fields.pos) {
		if (field.number <= PROFILE_DOC_URL && !has_its_type(&field))
			break;
		PF_TRY(index_field(file, &field, offset));
		if (file->strings.len + file->mappings.len + file->locations.len +
			    file->functions.len >
		    MAX_ENTRIES)
			return pf_error_at(
				offset,
				"more than the limit of %zu strings, functions and locations",
				MAX_ENTRIES);
	}
	if (offset < file->bytes.len)
		pf_diag_damage(diag,
			       pf_error_at(offset, "a field of pprof is cut short or malformed"));
	pf_buf_truncate(&file->bytes, offset);
	return NULL;
}

void pf_pprof_file_deinit(struct pf_pprof_file *file)
{
	pf_buf_deinit(&file->bytes);
	free(file->types.items);
	free(file->strings.items);
	pf_map_deinit(&file->mappings);
	pf_map_deinit(&file->locations);
	pf_map_deinit(&file->functions);
}

struct pf_cursor pf_pprof_file_fields(const struct pf_pprof_file *file)
{
	return (struct pf_cursor){ (const uint8_t *)file->bytes.data, file->bytes.len };
}

static struct pf_cursor bytes_at(const struct pf_pprof_file *file, size_t offset)
{
	struct pf_cursor fields = pf_pprof_file_fields(file);
	struct pf_proto_field field = { 0 };
	fields.pos = offset;
	pf_proto_next(&fields, &field);
	return field.bytes;
}

struct pf_cursor pf_pprof_file_find(const struct pf_pprof_file *file, const struct pf_map *table,
				    uint64_t id)
{
	uint64_t place = pf_map_get(table, id);
	return place ? bytes_at(file, place - 1) : (struct pf_cursor){ .overrun = true };
}

bool pf_pprof_file_string(const struct pf_pprof_file *file, uint64_t index, struct pf_span *ret)
{
	*ret = pf_span_of("");
	if (index >= file->strings.len)
		return !index;
	struct pf_cursor bytes = bytes_at(file, file->strings.items[index]);
	*ret = (struct pf_span){ (const char *)bytes.data, bytes.len };
	return true;
}
