/* One part of a saved profile, loaded and checked: all but its samples and their values. */
#pragma once

#include "base/span.h"
#include "saved/chunk.h"

/* A zeroed one is ready to be loaded. */
struct pf_part {
	/* Row 0 of each is zero, and every reference in them leads to a row that exists. */
	struct pf_rows tables[PF_FLAME_TABLES];
	PF_ARRAY(size_t) string_ends; /* By row. A NUL follows each string. */
	PF_ARRAY(size_t) line_ends;   /* By location: the row of its last line. */
	/* The chunks of samples and of values, in order. */
	PF_ARRAY(struct pf_flame_chunk) batches;
	struct pf_cursor bytes; /* All of the part that is whole. */
	uint64_t samples;
	struct pf_error *damage; /* Why the part ends early, or NULL. */
	struct pf_packer packer;
	struct pf_part_binaries *binaries; /* Its reader may set this, to improve its names. */
};

/* Whether @bytes start as a saved profile does. */
bool pf_part_detect(struct pf_span bytes);
/*
 * Takes the next part off @file, whose bytes must outlive it. After damage, @file goes on at the
 * next part that can be found. Fails for a later version. @part needs its deinit in any case.
 */
struct pf_error *pf_part_load(struct pf_part *part, struct pf_cursor *file);
void pf_part_deinit(struct pf_part *part);
/* Unpacks and checks one of the batches. */
struct pf_error *pf_part_unpack(struct pf_part *part, const struct pf_flame_chunk *chunk,
				struct pf_rows *rows);

/* The number of the last row of @table. */
static inline size_t pf_part_rows(const struct pf_part *part, enum pf_flame_table table)
{
	return part->tables[table].count - 1;
}

static inline uint64_t pf_part_cell(const struct pf_part *part, enum pf_flame_table table,
				    unsigned int column, size_t row)
{
	return part->tables[table].columns[column].items[row];
}

/* The string in @row, which is followed by a NUL. */
static inline struct pf_span pf_part_string(const struct pf_part *part, size_t row)
{
	if (!row)
		return pf_span_of("");
	const char *bytes = part->tables[PF_FLAME_STRINGS].bytes.data;
	return pf_span_between(bytes + part->string_ends.items[row - 1] + 1,
			       bytes + part->string_ends.items[row]);
}

/* The string that a cell refers to. */
static inline const char *pf_part_text(const struct pf_part *part, enum pf_flame_table table,
				       unsigned int column, size_t row)
{
	return pf_part_string(part, pf_part_cell(part, table, column, row)).text;
}

/* A column of the last row of the origin, which is the one that holds. */
static inline uint64_t pf_part_origin(const struct pf_part *part, unsigned int column)
{
	return pf_part_cell(part, PF_FLAME_ORIGIN, column, pf_part_rows(part, PF_FLAME_ORIGIN));
}
