/* Measuring, padding and colouring. Lines never end in spaces. */
#include "query/grid.h"

#include "query/short_names.h"

/* A line in the making. Spaces are owed until something follows them. */
struct line {
	const struct pf_grid *grid;
	struct pf_buf *text;
	size_t owed;
};

void pf_grid_deinit(struct pf_grid *grid)
{
	for (size_t i = 0; i < grid->columns.len; i++) {
		for (size_t row = 0; row < grid->rows; row++)
			pf_buf_deinit(&grid->columns.items[i].cells[row].text);
		free(grid->columns.items[i].cells);
	}
	free(grid->columns.items);
}

struct pf_grid_cell *pf_grid_add_column(struct pf_grid *grid, struct pf_grid_column column)
{
	column.cells = calloc(grid->rows + 1, sizeof(*column.cells));
	if (column.cells && pf_array_push(&grid->columns, column))
		return column.cells;
	free(column.cells);
	grid->failed = true;
	return NULL;
}

size_t pf_grid_measure(struct pf_grid *grid)
{
	size_t sum = 0;
	for (size_t i = 0; i < grid->columns.len; i++) {
		struct pf_grid_column *column = &grid->columns.items[i];
		column->width = pf_text_columns(column->title);
		for (size_t row = 0; row < grid->rows; row++) {
			size_t width = pf_text_columns(pf_buf_text(&column->cells[row].text));
			column->width = pf_max(column->width, width);
			grid->failed |= column->cells[row].text.failed;
		}
		sum += column->is_dropped ? 0 : column->width + PF_GRID_GAP;
	}
	return sum;
}

bool pf_grid_drop(struct pf_grid *grid, unsigned int most)
{
	struct pf_grid_column *columns = grid->columns.items;
	bool found = false;
	for (size_t i = 0; i < grid->columns.len; i++) {
		if (columns[i].is_dropped || !columns[i].precedence || columns[i].precedence > most)
			continue;
		most = columns[i].precedence;
		found = true;
	}
	for (size_t i = 0; found && i < grid->columns.len; i++)
		columns[i].is_dropped |= columns[i].precedence == most;
	return found;
}

static void add_inked(struct line *line, const char *bytes, size_t len, enum pf_ink ink)
{
	static const char *const codes[] = { [PF_INK_FAINT] = "2",
					     [PF_INK_BOLD] = "1",
					     [PF_INK_RED] = "31",
					     [PF_INK_YELLOW] = "33",
					     [PF_INK_GREEN] = "32" };
	bool is_inked = line->grid->has_color && ink != PF_INK_PLAIN;
	if (!len)
		return;
	for (; line->owed; line->owed--)
		pf_buf_add_char(line->text, ' ');
	if (is_inked)
		pf_buf_printf(line->text, "\033[%sm", codes[ink]);
	pf_buf_add(line->text, bytes, len);
	if (is_inked)
		pf_buf_add_string(line->text, "\033[0m");
}

static void add_field(struct line *line, const struct pf_grid_column *column, const char *text,
		      size_t faint_len, enum pf_ink ink)
{
	size_t spare = column->width - pf_text_columns(text);
	line->owed += column->is_number ? spare : 0;
	add_inked(line, text, faint_len, PF_INK_FAINT);
	add_inked(line, text + faint_len, strlen(text + faint_len), ink);
	line->owed += (column->is_number ? 0 : spare) + PF_GRID_GAP;
}

/* The run of columns from @first on that have one title above them. Returns the index after it. */
static size_t add_over(struct line *line, size_t first, const char *ellipsis)
{
	const struct pf_grid_column *columns = line->grid->columns.items;
	PF_AUTO_BUF struct pf_buf title = { 0 };
	size_t end = first, width = 0;
	for (; end < line->grid->columns.len && columns[end].over == columns[first].over; end++)
		width += columns[end].is_dropped ? 0 : columns[end].width + PF_GRID_GAP;
	if (!width)
		return end;
	struct pf_grid_column run = { .is_number = true, .width = width - PF_GRID_GAP };
	if (columns[first].over)
		pf_text_add_start(&title, columns[first].over, run.width, ellipsis);
	add_field(line, &run, pf_buf_text(&title), 0, PF_INK_BOLD);
	line->text->failed |= title.failed;
	return end;
}

void pf_grid_add_titles(const struct pf_grid *grid, const char *ellipsis, struct pf_buf *text)
{
	struct line line = { grid, text };
	size_t start = text->len;
	for (size_t i = 0; i < grid->columns.len;)
		i = add_over(&line, i, ellipsis);
	pf_buf_add_string(text, text->len > start ? "\n" : "");
	line.owed = 0;
	for (size_t i = 0; i < grid->columns.len; i++) {
		const struct pf_grid_column *column = &grid->columns.items[i];
		if (!column->is_dropped)
			add_field(&line, column, column->title, 0, PF_INK_BOLD);
	}
	pf_buf_add_char(text, '\n');
}

void pf_grid_add_row(const struct pf_grid *grid, size_t row, struct pf_buf *text)
{
	struct line line = { grid, text };
	for (size_t i = 0; i < grid->columns.len; i++) {
		const struct pf_grid_column *column = &grid->columns.items[i];
		const struct pf_grid_cell *cell = &column->cells[row];
		if (!column->is_dropped)
			add_field(&line, column, pf_buf_text(&cell->text),
				  pf_min(cell->faint_len, cell->text.len), cell->ink);
	}
	pf_buf_add_char(text, '\n');
}

void pf_grid_add_sentence(const struct pf_grid *grid, const char *words, enum pf_ink ink,
			  size_t width, struct pf_buf *text)
{
	struct line line = { grid, text };
	while (*words) {
		size_t len = strlen(words);
		/* No character has fewer bytes than columns. */
		const char *space = len > width ? memrchr(words, ' ', width + 1) : NULL;
		len = space ? (size_t)(space - words) : len > width ? strcspn(words, " ") : len;
		add_inked(&line, words, len, ink);
		pf_buf_add_char(text, '\n');
		words += len + (words[len] == ' ');
	}
}
