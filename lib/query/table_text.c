/*
 * The table for people. Names get the room that the other columns leave, and where that is too
 * little the least needed of those make way.
 */
#include "base/text.h"
#include "export/amount.h"
#include "export/markup.h"
#include "query/grid.h"
#include "query/short_names.h"
#include "query/table_formats.h"

/* In columns. */
#define GOOD_NAME_ROOM 44
#define LEAST_NAME_ROOM 24
#define LEAST_TEXT_ROOM 8
#define MODULE_ROOM 20
#define POSITION_ROOM 26
/* Levels of a tree that are drawn when the width is not known. */
#define MOST_LEVELS 60
/* Follows a row of a tree whose children are not all shown. */
#define MORE " +"
/* Shares from which a cell is red, and yellow. */
#define HOT 10.0
#define WARM 2.0

/* The order in which columns make way. Later events go before earlier ones. */
enum precedence { NEVER, WEIGHT, SIDES, MODULE, OTHER_MEASURE, LAST_EVENT };

struct glyphs {
	const char *ellipsis, *branch, *last_branch, *trunk;
};

struct layout {
	const struct pf_table *table;
	const struct pf_groups *groups;
	const struct glyphs *glyphs;
	size_t width; /* SIZE_MAX / 2 for no limit. */
	struct pf_grid grid;
	struct pf_intern titles; /* Holds those that are made from the input. */
};

static void layout_deinit(struct layout *layout)
{
	pf_grid_deinit(&layout->grid);
	pf_intern_deinit(&layout->titles);
}

static const char *make_title(struct layout *layout, const char *text)
{
	PF_AUTO_BUF struct pf_buf title = { 0 };
	pf_text_add_printable(&title, text);
	uint32_t id = pf_intern_add(&layout->titles, title.data, title.len);
	layout->grid.failed |= title.failed || layout->titles.failed;
	return pf_intern_bytes(&layout->titles, id);
}

static struct pf_grid_cell *add_numbers(struct layout *layout, const char *title, const char *over,
					unsigned int precedence)
{
	return pf_grid_add_column(&layout->grid,
				  (struct pf_grid_column){ title, over, true, precedence });
}

static void add_shares(struct layout *layout, size_t series, enum pf_measured which,
		       struct pf_grid_cell *cells)
{
	bool leads = which == layout->table->order && !layout->groups->is_diff;
	for (size_t row = 0; cells && row < layout->grid.rows; row++) {
		const struct pf_cell *cell = &pf_table_cells(layout->table, row)[series];
		struct pf_tally tally = pf_cell_get(cell, which);
		double share = pf_groups_percent(layout->groups, series, tally.weight);
		pf_amount_add_percent(&cells[row].text, share);
		cells[row].ink = !tally.weight		? PF_INK_FAINT :
				 !leads || share < WARM ? PF_INK_PLAIN :
				 share < HOT		? PF_INK_YELLOW :
							  PF_INK_RED;
	}
}

static struct pf_measure measure_of(const struct layout *layout, size_t series)
{
	const struct pf_profile *profile = layout->groups->series.items[series].profile;
	return pf_measure_make(profile, profile->unit ? NULL : layout->table->opts.count_name, 1);
}

/* The weight that the rows are in order of. */
static void add_weights(struct layout *layout)
{
	const struct pf_table *table = layout->table;
	struct pf_measure measure = measure_of(layout, 0);
	bool is_time = !measure.is_label && strcmp(measure.unit, PF_UNIT_NANOSECONDS) == 0;
	struct pf_grid_cell *cells = add_numbers(layout, is_time ? "Time" : "Weight", NULL, WEIGHT);
	for (size_t row = 0; cells && row < table->rows.len; row++) {
		uint64_t weight = pf_cell_get(pf_table_cells(table, row), table->order).weight;
		if (is_time)
			pf_amount_add_weight(&cells[row].text, &measure, weight);
		else
			pf_amount_add_number(&cells[row].text, weight, measure.decimals);
	}
}

/* A thread's self weight is its total. */
static bool shows(const struct layout *layout, enum pf_measured which)
{
	return layout->groups->by != PF_BY_THREAD || which == layout->table->order;
}

static const char *title_of(const struct layout *layout, enum pf_measured which)
{
	return layout->groups->by == PF_BY_THREAD ? "Share" : which == PF_SELF ? "Self" : "Total";
}

static void add_event_columns(struct layout *layout)
{
	size_t count = layout->groups->series.len;
	for (size_t i = 0; i < count; i++) {
		const char *event = pf_series_event(&layout->groups->series.items[i]);
		const char *over = count > 1 ? make_title(layout, event) : NULL;
		for (enum pf_measured which = PF_SELF; which <= PF_TOTAL; which++) {
			unsigned int precedence = which != layout->table->order ? OTHER_MEASURE :
						  i ? LAST_EVENT + count - 1 - i :
						      NEVER;
			if (shows(layout, which))
				add_shares(layout, i, which,
					   add_numbers(layout, title_of(layout, which), over,
						       precedence));
		}
	}
	if (count == 1)
		add_weights(layout);
}

static void add_changes(struct layout *layout, enum pf_measured which, struct pf_grid_cell *cells)
{
	for (size_t row = 0; cells && row < layout->grid.rows; row++) {
		struct pf_shift shift =
			pf_shift_measure(layout->groups, pf_table_cells(layout->table, row), which);
		bool moved = shift.change >= PF_LEAST_CHANGE || shift.change <= -PF_LEAST_CHANGE;
		bool is_noise = moved && shift.noise == PF_NOISE_WITHIN;
		pf_buf_add_string(&cells[row].text, is_noise ? "~" : "");
		pf_amount_add_change(&cells[row].text, shift.change);
		cells[row].ink = is_noise || !moved ? PF_INK_FAINT :
				 shift.change > 0   ? PF_INK_RED :
						      PF_INK_GREEN;
	}
}

static void add_diff_columns(struct layout *layout)
{
	for (enum pf_measured which = PF_SELF; which <= PF_TOTAL; which++) {
		const char *over = title_of(layout, which);
		bool leads = which == layout->table->order;
		unsigned int sides = leads ? OTHER_MEASURE : SIDES;
		if (!shows(layout, which))
			continue;
		add_shares(layout, PF_SERIES_BEFORE, which,
			   add_numbers(layout, "Before", over, sides));
		add_shares(layout, PF_SERIES_AFTER, which,
			   add_numbers(layout, "After", over, sides));
		add_changes(layout, which,
			    add_numbers(layout, "Change", over, leads ? NEVER : LAST_EVENT));
	}
}

/* Shortens the texts of @cells, which are whole, to @room columns with what @prefixes hold. */
static void shorten(struct layout *layout, struct pf_grid_cell *cells, size_t room,
		    const struct pf_grid_cell *prefixes)
{
	size_t rows = layout->grid.rows;
	PF_AUTO_FREE struct pf_short_name *names = calloc(rows + 1, sizeof(*names));
	layout->grid.failed |= !names;
	if (!names)
		return;
	for (size_t row = 0; row < rows; row++) {
		size_t taken = prefixes ? pf_text_columns(pf_buf_text(&prefixes[row].text)) : 0;
		names[row].whole = pf_buf_text(&cells[row].text);
		names[row].room = room > taken + LEAST_TEXT_ROOM ? room - taken : LEAST_TEXT_ROOM;
	}
	layout->grid.failed |= !pf_short_names_fit(names, rows, layout->glyphs->ellipsis);
	for (size_t row = 0; row < rows; row++) {
		pf_buf_truncate(&cells[row].text, 0);
		if (prefixes)
			pf_buf_add_string(&cells[row].text, pf_buf_text(&prefixes[row].text));
		cells[row].faint_len = cells[row].text.len;
		pf_buf_add_string(&cells[row].text, pf_buf_text(&names[row].text));
		pf_buf_deinit(&names[row].text);
	}
}

static size_t widest(const struct layout *layout, const struct pf_grid_cell *cells)
{
	size_t most = 0;
	for (size_t row = 0; row < layout->grid.rows; row++) {
		size_t columns = pf_text_columns(pf_buf_text(&cells[row].text));
		most = pf_max(most, columns);
	}
	return most;
}

static void add_modules(struct layout *layout)
{
	struct pf_grid_cell *cells = pf_grid_add_column(
		&layout->grid, (struct pf_grid_column){ "Module", .precedence = MODULE });
	for (size_t row = 0; cells && row < layout->grid.rows; row++) {
		const struct pf_group *group = pf_table_group(layout->table, row);
		PF_AUTO_BUF struct pf_buf base = { 0 };
		pf_text_add_printable(&base, pf_path_base(group->module));
		pf_text_add_start(&cells[row].text, pf_buf_text(&base),
				  layout->table->opts.width ? MODULE_ROOM : layout->width,
				  layout->glyphs->ellipsis);
		if (group->has_other_modules)
			pf_buf_printf(&cells[row].text, ", %s", layout->glyphs->ellipsis);
		cells[row].ink = PF_INK_FAINT;
		layout->grid.failed |= base.failed;
	}
}

/* Drops columns until names that want @wanted columns have enough, and returns their room. */
static size_t make_room(struct layout *layout, size_t wanted)
{
	struct pf_grid *grid = &layout->grid;
	size_t used = pf_grid_measure(grid);
	while (used + pf_min(wanted, GOOD_NAME_ROOM) > layout->width && pf_grid_drop(grid, MODULE))
		used = pf_grid_measure(grid);
	while (used + pf_min(wanted, LEAST_NAME_ROOM) > layout->width && pf_grid_drop(grid, ~0U))
		used = pf_grid_measure(grid);
	return layout->width > used + LEAST_TEXT_ROOM ? layout->width - used : LEAST_TEXT_ROOM;
}

/*
 * Draws the branches of a tree. An only child stands under its parent, so a long chain of calls
 * takes no room. Of more than @most levels the outer ones are left out.
 */
static void draw_branches(struct layout *layout, struct pf_grid_cell *cells, size_t most)
{
	const struct glyphs *glyphs = layout->glyphs;
	const struct pf_row *rows = layout->table->rows.items;
	/* By depth, the levels that a row's children stand behind; by level, whether it goes on. */
	PF_AUTO_FREE size_t *indents = calloc(layout->grid.rows + 1, sizeof(*indents));
	PF_AUTO_FREE bool *goes_on = calloc(layout->grid.rows + 1, sizeof(*goes_on));
	layout->grid.failed |= !indents || !goes_on;
	for (size_t row = 0; indents && goes_on && row < layout->grid.rows; row++) {
		struct pf_buf *text = &cells[row].text;
		size_t depth = rows[row].depth, indent = depth ? indents[depth - 1] : 0;
		bool is_only = depth > 1 && rows[row].is_last && rows[row - 1].depth < depth;
		pf_buf_truncate(text, 0);
		pf_buf_add_string(text, indent > most ? ": " : "");
		for (size_t level = indent > most ? indent - most + 1 : 0; level < indent; level++)
			pf_buf_add_string(text, goes_on[level] ? glyphs->trunk : "  ");
		if (depth && !is_only)
			pf_buf_add_string(text,
					  rows[row].is_last ? glyphs->last_branch : glyphs->branch);
		goes_on[indent] = !rows[row].is_last;
		indents[depth] = indent + (depth && !is_only);
	}
}

static const char *name_title(const struct pf_table *table)
{
	static const char *const titles[] = {
		[PF_QUERY_FUNCTIONS] = "Function", [PF_QUERY_MODULES] = "Module",
		[PF_QUERY_THREADS] = "Thread",	   [PF_QUERY_KINDS] = "Kind",
		[PF_QUERY_CALLERS] = "Callers",	   [PF_QUERY_CALLEES] = "Callees",
		[PF_QUERY_LINES] = "Function"
	};
	return titles[table->opts.query];
}

/* Takes the cells of the last column of @from, and adds them to the layout. */
static struct pf_grid_cell *adopt(struct layout *layout, struct pf_grid *from)
{
	if (!pf_array_push(&layout->grid.columns, from->columns.items[from->columns.len - 1])) {
		layout->grid.failed = true;
		return NULL;
	}
	return from->columns.items[--from->columns.len].cells;
}

static void add_names(struct layout *layout)
{
	const struct pf_table *table = layout->table;
	PF_CLEANUP(pf_grid_deinit) struct pf_grid spare = { table->rows.len };
	struct pf_grid_cell *branches = pf_grid_add_column(&spare, (struct pf_grid_column){ "" });
	struct pf_grid_cell *names =
		pf_grid_add_column(&spare, (struct pf_grid_column){ name_title(table) });
	layout->grid.failed |= spare.failed;
	if (!branches || !names)
		return;
	bool is_tree = pf_table_is_tree(table);
	for (size_t row = 0; row < table->rows.len; row++) {
		struct pf_span name = pf_table_group(table, row)->name;
		pf_markup_add_clean(&names[row].text, name.text, name.len);
		names[row].ink = is_tree && !table->rows.items[row].depth ? PF_INK_BOLD : 0;
	}
	if (is_tree)
		draw_branches(layout, branches, MOST_LEVELS);
	size_t marks = is_tree ? strlen(MORE) : 0;
	size_t wanted = widest(layout, branches) + widest(layout, names) + marks;
	size_t room = make_room(layout, wanted);
	if (is_tree && wanted > room)
		draw_branches(layout, branches, pf_max(room / 6, 1));
	shorten(layout, names, room - marks, branches);
	for (size_t row = 0; row < table->rows.len; row++)
		pf_buf_add_string(&names[row].text, table->rows.items[row].has_more ? MORE : "");
	layout->grid.failed |= spare.failed;
	adopt(layout, &spare);
}

/* Whether the rows are all in one function, which is then named once, above them. */
static bool has_one_function(const struct pf_table *table)
{
	for (size_t row = 1; row < table->rows.len; row++)
		if (!pf_span_equal(pf_table_group(table, row)->function,
				   pf_table_group(table, 0)->function))
			return false;
	return table->rows.len;
}

static void add_positions(struct layout *layout)
{
	struct pf_grid_cell *cells =
		pf_grid_add_column(&layout->grid, (struct pf_grid_column){ "Line" });
	size_t room = layout->table->opts.width ? pf_min(POSITION_ROOM, layout->width / 3) :
						  layout->width;
	for (size_t row = 0; cells && row < layout->grid.rows; row++) {
		const struct pf_group *group = pf_table_group(layout->table, row);
		PF_AUTO_BUF struct pf_buf base = { 0 };
		char number[PF_DECIMAL_SIZE];
		size_t len = pf_text_decimal(number, group->line, 0) + strlen(":");
		pf_text_add_printable(&base, group->file ? pf_path_base(group->file) : "[no line]");
		pf_text_add_start(&cells[row].text, pf_buf_text(&base),
				  room > len + LEAST_TEXT_ROOM ? room - len : LEAST_TEXT_ROOM + 1,
				  layout->glyphs->ellipsis);
		if (group->file)
			pf_buf_printf(&cells[row].text, ":%s", number);
		layout->grid.failed |= base.failed;
	}
}

static void add_source(struct pf_buf *text, const char *source)
{
	for (size_t len; source && *source; source += len + strspn(source + len, "\t")) {
		len = strcspn(source, "\t");
		pf_markup_add_clean(text, source, len);
		pf_buf_add_string(text, source[len] ? " " : "");
	}
}

static void cut_sources(struct layout *layout, struct pf_grid_cell *cells, size_t room)
{
	for (size_t row = 0; row < layout->grid.rows; row++) {
		PF_AUTO_BUF struct pf_buf whole = cells[row].text;
		cells[row].text = (struct pf_buf){ .failed = whole.failed };
		pf_text_add_start(&cells[row].text, pf_buf_text(&whole), room,
				  layout->glyphs->ellipsis);
	}
}

/* The function and the text share the room, and the text goes if it would be too short to read. */
static void add_lines(struct layout *layout)
{
	const struct pf_table *table = layout->table;
	PF_CLEANUP(pf_grid_deinit) struct pf_grid spare = { table->rows.len };
	struct pf_grid_cell *texts =
		pf_grid_add_column(&spare, (struct pf_grid_column){ "Source" });
	struct pf_grid_cell *names =
		pf_grid_add_column(&spare, (struct pf_grid_column){ name_title(table) });
	layout->grid.failed |= spare.failed;
	if (!texts || !names)
		return;
	add_positions(layout);
	for (size_t row = 0; row < table->rows.len; row++) {
		struct pf_span name = pf_table_group(table, row)->function;
		pf_markup_add_clean(&names[row].text, name.text, name.len);
		add_source(&texts[row].text, table->rows.items[row].source);
	}
	bool has_names = !has_one_function(table);
	size_t for_texts = widest(layout, texts), for_names = has_names ? widest(layout, names) : 0;
	size_t room = make_room(layout, for_names + PF_GRID_GAP + for_texts);
	if (has_names && room < LEAST_NAME_ROOM + LEAST_TEXT_ROOM)
		for_texts = 0;
	if (has_names) {
		size_t left = room - pf_min(room, for_texts ? for_texts + PF_GRID_GAP : 0);
		shorten(layout, names, pf_max(left, room * 2 / 5), NULL);
		if (!adopt(layout, &spare))
			return;
		room = layout->width - pf_min(layout->width, pf_grid_measure(&layout->grid));
	} else {
		spare.columns.items[1] = spare.columns.items[0];
		spare.columns.items[0].cells = names;
	}
	if (!for_texts || room < LEAST_TEXT_ROOM)
		return;
	cut_sources(layout, texts, room);
	adopt(layout, &spare);
}

static void say(const struct layout *layout, struct pf_buf *words, enum pf_ink ink,
		struct pf_buf *text)
{
	PF_AUTO_BUF struct pf_buf clean = { 0 };
	pf_text_add_printable(&clean, pf_buf_text(words));
	pf_grid_add_sentence(&layout->grid, pf_buf_text(&clean), ink, layout->width, text);
	text->failed |= words->failed || clean.failed;
	pf_buf_truncate(words, 0);
}

/* "1,234 samples, 1.23 s" */
static void add_total(const struct layout *layout, size_t index, struct pf_buf *words)
{
	const struct pf_series *series = &layout->groups->series.items[index];
	struct pf_measure measure = measure_of(layout, index);
	if (series->profile->unit || layout->table->opts.count_name) {
		pf_amount_add_tally(words, &measure, series->column->total);
		return;
	}
	pf_buf_add_string(words, "a weight of ");
	pf_amount_add_number(words, series->column->total.weight, measure.decimals);
}

static void add_summary(const struct layout *layout, struct pf_buf *text)
{
	const struct pf_groups *groups = layout->groups;
	PF_AUTO_BUF struct pf_buf words = { 0 };
	for (size_t i = 0; i < (groups->is_diff ? 1 : groups->series.len); i++) {
		const struct pf_profile *profile = groups->series.items[i].profile;
		pf_buf_printf(&words, "%s: ", pf_series_event(&groups->series.items[i]));
		if (groups->is_diff) {
			add_total(layout, PF_SERIES_BEFORE, &words);
			pf_buf_add_string(&words, " before; ");
		}
		add_total(layout, i, &words);
		pf_buf_add_string(&words, groups->is_diff ? " after" : "");
		if (groups->is_diff && profile->before.total.weight) {
			pf_buf_add_string(&words, " (");
			pf_amount_add_change(&words, pf_percent(profile->now.total.weight,
								profile->before.total.weight) -
							     100);
			pf_buf_add_char(&words, ')');
		}
		if (profile->quality.damaged)
			pf_buf_add_string(&words, "; part of the input is damaged");
		say(layout, &words, PF_INK_PLAIN, text);
	}
	if (layout->table->opts.query != PF_QUERY_LINES || !has_one_function(layout->table))
		return;
	struct pf_span function = pf_table_group(layout->table, 0)->function;
	pf_markup_add_clean(&words, function.text, function.len);
	struct pf_short_name name = { pf_buf_text(&words), pf_max(layout->width, 20) - 10 };
	text->failed |= words.failed || !pf_short_names_fit(&name, 1, layout->glyphs->ellipsis);
	pf_buf_printf(text, "Lines of %s\n", pf_buf_text(&name.text));
	pf_buf_deinit(&name.text);
}

static bool has_mark(const struct pf_grid_column *column, size_t rows, char mark)
{
	for (size_t row = 0; !column->is_dropped && row < rows; row++)
		if (column->is_number && *pf_buf_text(&column->cells[row].text) == mark)
			return true;
	return false;
}

static void add_footnotes(const struct layout *layout, struct pf_buf *text)
{
	const struct pf_table *table = layout->table;
	PF_AUTO_BUF struct pf_buf words = { 0 };
	bool has_more = false, has_noise = false;
	size_t hidden_events = 0;
	for (size_t row = 0; row < table->rows.len; row++)
		has_more |= table->rows.items[row].has_more;
	for (size_t i = 0; i < layout->grid.columns.len; i++) {
		const struct pf_grid_column *column = &layout->grid.columns.items[i];
		has_noise |= has_mark(column, table->rows.len, '~');
		hidden_events += column->is_dropped && column->precedence >= LAST_EVENT;
	}
	if (table->groups.is_diff)
		pf_buf_add_string(&words, table->groups.is_absolute ?
						  "All are in points of the total before. " :
						  "Changes are in points of share. ");
	if (has_noise)
		pf_buf_add_string(&words, "~ is within sampling noise. ");
	if (has_more)
		pf_buf_printf(&words, "+ has more %s than are shown. ",
			      table->opts.query == PF_QUERY_CALLERS ? "callers" : "callees");
	if (hidden_events && !table->groups.is_diff)
		pf_buf_printf(&words, "The width leaves out %zu of the events. ", hidden_events);
	if (table->left_out) {
		pf_amount_add_number(&words, table->left_out, 0);
		pf_buf_printf(&words, " more %s not shown. ", table->left_out == 1 ? "is" : "are");
	}
	pf_buf_truncate(&words, words.len - strlen(" "));
	say(layout, &words, PF_INK_FAINT, text);
}

static void add_rows(const struct layout *layout, struct pf_buf *text)
{
	const struct pf_table *table = layout->table;
	if (!table->rows.len) {
		const char *words = !table->groups.is_diff    ? "No sample has a function." :
				    table->groups.is_absolute ? "Nothing has changed." :
								"No share has changed.";
		pf_grid_add_sentence(&layout->grid, words, PF_INK_PLAIN, layout->width, text);
		return;
	}
	pf_grid_add_titles(&layout->grid, layout->glyphs->ellipsis, text);
	for (size_t row = 0; row < table->rows.len; row++) {
		bool starts_tree = pf_table_is_tree(table) && !table->rows.items[row].depth;
		if (row && (starts_tree || row == table->rises))
			pf_buf_add_char(text, '\n');
		pf_grid_add_row(&layout->grid, row, text);
	}
	add_footnotes(layout, text);
}

void pf_table_add_text(const struct pf_table *table, struct pf_buf *text)
{
	static const struct glyphs ascii = { "..", "|-", "`-", "| " };
	static const struct glyphs unicode = { "\u2026", "\u251c ", "\u2514 ", "\u2502 " };
	PF_CLEANUP(layout_deinit)
	struct layout layout = { table, &table->groups, MB_CUR_MAX >= 4 ? &unicode : &ascii,
				 table->opts.width ? table->opts.width : SIZE_MAX / 2,
				 .grid = { table->rows.len, table->opts.flags & PF_TABLE_COLOR } };
	if (table->groups.is_diff)
		add_diff_columns(&layout);
	else
		add_event_columns(&layout);
	if (table->opts.query == PF_QUERY_LINES) {
		add_lines(&layout);
	} else {
		if (table->groups.by <= PF_BY_LINE && table->groups.has_modules)
			add_modules(&layout);
		add_names(&layout);
	}
	pf_grid_measure(&layout.grid);
	text->failed |= layout.grid.failed;
	add_summary(&layout, text);
	pf_buf_add_char(text, '\n');
	add_rows(&layout, text);
}
