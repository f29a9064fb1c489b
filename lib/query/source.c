/*
 * A file is looked for by the end of its path only in folders that the user names. Any other file
 * of the same base name would give lines that look right and are not.
 */
#include "query/source.h"

#include "base/file.h"

#define MAX_FILE_SIZE ((size_t)64 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A row that wants a line. */
struct request {
	const struct pf_group *group;
	struct pf_row *row;
};

struct search {
	const char *const *dirs;
	struct pf_diag *diag;
	struct pf_buf path, text; /* Of the file at hand. */
	size_t missing;
	const char *first_missing;
};

static void search_deinit(struct search *search)
{
	pf_buf_deinit(&search->path);
	pf_buf_deinit(&search->text);
}

/* A JVM knows only "Map.java", without its folder. */
static bool is_jvm_source(const char *file)
{
	static const char *const endings[] = { ".java", ".kt", ".scala", ".groovy", ".clj" };
	for (size_t i = 0; i < PF_ARRAY_SIZE(endings); i++)
		if (pf_span_ends(pf_span_of(file), endings[i]))
			return !strchr(file, '/');
	return false;
}

static bool is_in_word(char c)
{
	return c != '.' && c != '/';
}

/* "java.util." of java.util.Map.get(java.lang.Object). Other tools write java/util/Map.get. */
static struct pf_span package_of(const struct pf_group *group)
{
	struct pf_span name = group->function;
	const char *parameters = pf_span_find(name, "(");
	if (parameters)
		name = pf_span_between(name.text, parameters);
	name.len -= pf_span_trail(name, is_in_word);
	pf_span_drop(&name, ".");
	name.len -= pf_span_trail(name, is_in_word);
	name.len = is_jvm_source(group->file) ? name.len : 0;
	return name;
}

static int compare_files(const struct request *a, const struct request *b)
{
	int order = strcmp(a->group->file, b->group->file);
	return order ? order : pf_span_compare(package_of(a->group), package_of(b->group));
}

static int compare_requests(const void *left, const void *right)
{
	const struct request *a = left, *b = right;
	int order = compare_files(a, b);
	return order ? order : PF_COMPARE(a->group->line, b->group->line);
}

static bool try_file(struct search *search, const char *dir, const char *path)
{
	pf_buf_truncate(&search->path, 0);
	pf_buf_truncate(&search->text, 0);
	pf_buf_printf(&search->path, "%s%s%s", dir, *dir ? "/" : "", path);
	PF_CLEANUP(pf_error_cleanup)
	struct pf_error *err =
		pf_file_read(pf_buf_text(&search->path), MAX_FILE_SIZE, &search->text);
	if (search->path.failed || (err && pf_error_is_nomem(err)))
		pf_diag_nomem(search->diag);
	return !err;
}

/* The longest end of the path that a folder holds wins, and the path as it stands comes last. */
static bool find_file(struct search *search, const char *path)
{
	for (const char *end = path; end; end = strchr(end, '/')) {
		end += strspn(end, "/");
		for (const char *const *dir = search->dirs; dir && *dir; dir++)
			if (try_file(search, *dir, end))
				return true;
	}
	return try_file(search, "", path);
}

/* Only a file in the place where it was compiled has a time that says anything. */
static void check_age(const struct search *search, const struct pf_group *group)
{
	struct stat source, binary;
	if (strcmp(pf_buf_text(&search->path), group->file) == 0 && *group->module == '/' &&
	    stat(group->file, &source) == 0 && stat(group->module, &binary) == 0 &&
	    pf_file_time(&source) > pf_file_time(&binary))
		pf_diag_warn(search->diag, "%s is newer than %s, so its lines may have moved",
			     group->file, group->module);
}

/* @requests are for one file, in order of their lines. */
static bool copy_lines(struct search *search, const struct request *requests, size_t count)
{
	struct pf_span rest = { pf_buf_text(&search->text), search->text.len };
	pf_span_take(&rest, BYTE_ORDER_MARK);
	size_t done = 0;
	for (uint32_t number = 1; done < count && rest.len; number++) {
		const char *end = memchr(rest.text, '\n', rest.len);
		struct pf_span line = pf_span_between(rest.text, end ? end + 1 : pf_span_end(rest));
		rest = pf_span_skip(rest, line.len);
		line = pf_span_trim(line);
		for (; done < count && requests[done].group->line == number; done++)
			if (!(requests[done].row->source = strndup(line.text, line.len)))
				return false;
	}
	if (done < count)
		pf_diag_warn(search->diag, "%s has no line %u, so it is not what was compiled",
			     pf_buf_text(&search->path), (unsigned int)requests[done].group->line);
	return true;
}

static bool serve(struct search *search, const struct request *requests, size_t count)
{
	const struct pf_group *group = requests->group;
	struct pf_span package = package_of(group);
	PF_AUTO_FREE char *path =
		pf_string_format("%.*s%s", (int)package.len, package.text, group->file);
	if (!path)
		return false;
	for (size_t i = 0; i < package.len && path[i]; i++)
		path[i] = is_in_word(path[i]) ? path[i] : '/';
	if (!find_file(search, path)) {
		if (!search->missing++)
			search->first_missing = group->file;
		return true;
	}
	check_age(search, group);
	return copy_lines(search, requests, count);
}

struct pf_error *pf_source_add_texts(struct pf_table *table, struct pf_diag *diag)
{
	PF_CLEANUP(search_deinit) struct search search = { table->opts.source_dirs, diag };
	PF_AUTO_FREE struct request *requests = calloc(table->rows.len + 1, sizeof(*requests));
	size_t count = 0;
	if (!requests)
		return pf_error_nomem();
	for (size_t i = 0; i < table->rows.len; i++)
		if (pf_table_group(table, i)->line)
			requests[count++] =
				(struct request){ pf_table_group(table, i), &table->rows.items[i] };
	qsort(requests, count, sizeof(*requests), compare_requests);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && compare_files(&requests[first], &requests[end]) == 0)
			end++;
		if (!serve(&search, requests + first, end - first))
			return pf_error_nomem();
	}
	if (search.missing)
		pf_diag_note(diag, "cannot read %s%s; --source-dir names a folder to look in",
			     search.first_missing,
			     search.missing > 1 ? " and other source files" : "");
	return NULL;
}
