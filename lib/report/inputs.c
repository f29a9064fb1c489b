/*
 * Finding the inputs in a folder. A file counts if its name or its first bytes say so: by the name
 * a ruined recording is still reported, and by the bytes one without an extension is found.
 */
#include "report/inputs.h"

#include "base/buf.h"
#include "base/file.h"
#include "folder/folder.h"
#include "input/formats.h"

#include <dirent.h>
#include <errno.h>

#define MAX_NESTING 32
#define HEAD_SIZE 65536

static const char *const compressions[] = { ".gz", ".zst" };
static const char *const extensions[] = { ".data",   ".folded", ".collapsed", ".jfr",  ".perf",
					  ".script", ".stacks", ".flame",     ".pprof" };

struct search {
	struct pf_inputs *inputs;
	struct stat report_dir; /* Zero if it does not exist yet. */
	size_t skipped;
	char *first_skipped;
};

struct listing {
	struct dirent **entries;
	int count;
};

void pf_inputs_deinit(struct pf_inputs *inputs)
{
	for (size_t i = 0; i < inputs->len; i++) {
		free(inputs->items[i].path);
		pf_error_destroy(inputs->items[i].failure);
	}
	free(inputs->items);
}

static size_t cut_extension(const char *name, size_t len, const char *const *list, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		size_t tail = strlen(list[i]);
		if (len > tail && memcmp(name + len - tail, list[i], tail) == 0)
			return len - tail;
	}
	return len;
}

static size_t uncompressed_len(const char *name)
{
	return cut_extension(name, strlen(name), compressions, PF_ARRAY_SIZE(compressions));
}

size_t pf_input_stem_len(const char *name)
{
	return cut_extension(name, uncompressed_len(name), extensions, PF_ARRAY_SIZE(extensions));
}

/* A file that cannot be looked into may be an input, so it counts, and its error is listed. */
static bool starts_like_input(const char *path)
{
	PF_CLEANUP(pf_stream_cleanup) struct pf_stream *stream = NULL;
	PF_CLEANUP(pf_error_cleanup) struct pf_error *err = pf_stream_create(path, NULL, &stream);
	const uint8_t *head = NULL;
	size_t len = 0;
	enum pf_format format;
	if (err || (err = pf_stream_peek(stream, HEAD_SIZE, &head, &len)))
		return true;
	/* Any table or log whose lines end in numbers reads as folded text of single frames. */
	bool has_callers = memchr(head, ';', len);
	err = pf_format_detect(&(struct pf_preview){ stream }, &format);
	return err ? pf_error_is_nomem(err) : format != PF_FORMAT_FOLDED || has_callers;
}

/* Consumes @failure. */
static struct pf_error *add(struct search *search, const char *path, struct pf_error *failure)
{
	struct pf_input input = { strdup(path), failure };
	if (input.path && pf_array_push(search->inputs, input))
		return NULL;
	free(input.path);
	pf_error_destroy(failure);
	return pf_error_nomem();
}

static struct pf_error *skip(struct search *search, const char *path)
{
	if (!search->skipped++)
		search->first_skipped = strdup(path);
	return search->first_skipped ? NULL : pf_error_nomem();
}

static bool is_report_dir(const struct search *search, const struct stat *st)
{
	return pf_file_is_same(st, &search->report_dir);
}

static struct pf_error *search_folder(struct search *search, const char *dir, unsigned int depth);

static struct pf_error *search_entry(struct search *search, const char *path, unsigned int depth)
{
	const char *name = pf_path_base(path);
	bool is_named = pf_input_stem_len(name) < uncompressed_len(name);
	struct stat st, link;
	if (stat(path, &st) != 0 || lstat(path, &link) != 0)
		return is_named ? add(search, path, NULL) : skip(search, path);
	if (S_ISREG(st.st_mode)) {
		if (!is_named && pf_folder_roles(name) & (PF_ROLE_SIDE | PF_ROLE_BYPRODUCT))
			return NULL;
		return is_named || starts_like_input(path) ? add(search, path, NULL) :
							     skip(search, path);
	}
	if (!S_ISDIR(st.st_mode))
		return skip(search, path);
	/* A report's folded files repeat its inputs. */
	if (is_report_dir(search, &st) ||
	    (pf_folder_holds(path, "summary.json") && pf_folder_holds(path, "summary.md")))
		return NULL;
	if (pf_folder_is_recording(path))
		return add(search, path, NULL);
	/* A link may lead in a circle, or to inputs that are found anyway. */
	if (S_ISLNK(link.st_mode) || depth == MAX_NESTING)
		return skip(search, path);
	return search_folder(search, path, depth + 1);
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

static void listing_deinit(struct listing *listing)
{
	for (int i = 0; i < listing->count; i++)
		free(listing->entries[i]);
	free(listing->entries);
}

static struct pf_error *search_folder(struct search *search, const char *dir, unsigned int depth)
{
	struct pf_inputs *inputs = search->inputs;
	size_t first = inputs->len;
	const char *slash = pf_string_ends(dir, "/") ? "" : "/";
	PF_CLEANUP(listing_deinit) struct listing listing = { 0 };
	listing.count = scandir(dir, &listing.entries, is_visible, compare_entries);
	if (listing.count < 0)
		return add(search, dir, pf_error_system(errno, "cannot list the folder"));
	for (int i = 0; i < listing.count; i++) {
		PF_AUTO_FREE char *path =
			pf_string_format("%s%s%s", dir, slash, listing.entries[i]->d_name);
		PF_TRY(path ? search_entry(search, path, depth) : pf_error_nomem());
	}
	/* A folder whose only input is perf.data is one recording, and keeps its own name. */
	if (inputs->len == first + 1) {
		char *path = inputs->items[first].path;
		if (strlen(path) > strlen(dir) &&
		    strcmp(path + strlen(dir) + strlen(slash), "perf.data") == 0)
			path[strlen(dir)] = '\0';
	}
	return NULL;
}

struct pf_error *pf_inputs_add(struct pf_inputs *inputs, const char *path, const char *report_dir,
			       struct pf_diag *diag)
{
	struct search search = { inputs };
	struct stat st;
	size_t first = inputs->len;
	if (strcmp(path, "-") == 0 || stat(path, &st) != 0 || !S_ISDIR(st.st_mode))
		return add(&search, path, NULL);
	if (stat(report_dir, &search.report_dir) == 0 && is_report_dir(&search, &st))
		return pf_error_create("%s is an input: write the report to another folder", path);
	if (pf_folder_is_recording(path))
		return add(&search, path, NULL);

	struct pf_error *err = search_folder(&search, path, 0);
	PF_AUTO_FREE char *skipped = search.first_skipped;
	if (err)
		return err;
	if (inputs->len == first)
		return add(&search, path,
			   pf_error_create("the folder holds no recording or profile"));
	if (search.skipped == 1)
		pf_diag_note(diag, "left out %s, which is no profile", skipped);
	else if (search.skipped)
		pf_diag_note(diag, "left out %s and %zu more in %s that are no profiles", skipped,
			     search.skipped - 1, path);
	return NULL;
}
