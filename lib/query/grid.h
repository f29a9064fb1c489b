/* Cells of text in aligned columns, for a terminal. */
#pragma once

#include "base/array.h"
#include "base/buf.h"

#define PF_GRID_GAP 2

enum pf_ink { PF_INK_PLAIN, PF_INK_FAINT, PF_INK_BOLD, PF_INK_RED, PF_INK_YELLOW, PF_INK_GREEN };

struct pf_grid_cell {
	struct pf_buf text; /* Printable UTF-8. */
	enum pf_ink ink;
	size_t faint_len; /* So many bytes at its start are faint. */
};

struct pf_grid_column {
	const char *title;
	const char *over; /* A title above a run of columns that have this same pointer, or NULL. */
	bool is_number;
	/* Columns make way for names in rising order of this. 0 is never. */
	unsigned int precedence;
	bool is_dropped;
	struct pf_grid_cell *cells; /* One for each row. */
	size_t width;		    /* Set by pf_grid_measure(). */
};

/* Zero it, and set rows and has_color. Running out of memory is sticky. */
struct pf_grid {
	size_t rows;
	bool has_color, failed;
	PF_ARRAY(struct pf_grid_column) columns;
};

void pf_grid_deinit(struct pf_grid *grid);
/* Returns the new column's empty cells, or NULL without memory. The titles are borrowed. */
struct pf_grid_cell *pf_grid_add_column(struct pf_grid *grid, struct pf_grid_column column);
/* Sets the columns' widths, and returns their sum with a gap after each. */
size_t pf_grid_measure(struct pf_grid *grid);
/* Drops the columns of the lowest precedence, if that is at most @most. */
bool pf_grid_drop(struct pf_grid *grid, unsigned int most);

/* These need the widths. */
void pf_grid_add_titles(const struct pf_grid *grid, const char *ellipsis, struct pf_buf *text);
void pf_grid_add_row(const struct pf_grid *grid, size_t row, struct pf_buf *text);
/* Appends a line of printable @words, broken at spaces to fit in @width columns. */
void pf_grid_add_sentence(const struct pf_grid *grid, const char *words, enum pf_ink ink,
			  size_t width, struct pf_buf *text);
