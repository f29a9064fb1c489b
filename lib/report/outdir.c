/* Naming a report's files after their inputs, safely for links, shells and the inputs. */
#include "report/outdir.h"

#include "base/buf.h"
#include "base/file.h"
#include "base/span.h"

#include <errno.h>
#include <sys/stat.h>

/* Of an input's name, and again of its folder's. */
#define MAX_NAME_PART 80

static const char *const fixed_files[] = { PF_PAGE_FILE, PF_JSON_FILE, PF_MARKDOWN_FILE };
static const char *const suffixes[] = { PF_SVG_SUFFIX, PF_FOLDED_SUFFIX, PF_DIFF_SUFFIX,
					PF_SAVED_SUFFIX };

void pf_outdir_deinit(struct pf_outdir *folder)
{
	pf_intern_deinit(&folder->guarded);
	pf_intern_deinit(&folder->taken);
	pf_intern_deinit(&folder->stems);
}

static bool is_input(struct pf_outdir *folder, const char *stem, const char *suffix)
{
	PF_AUTO_FREE char *path = pf_string_format("%s/%s%s", folder->path, stem, suffix);
	struct stat st;
	folder->guarded.failed |= !path;
	if (!path || stat(path, &st) != 0)
		return false;
	uint64_t key[] = { st.st_dev, st.st_ino };
	return pf_intern_find(&folder->guarded, key, sizeof(key));
}

struct pf_error *pf_outdir_guard(struct pf_outdir *folder, const struct pf_inputs *inputs)
{
	for (size_t i = 0; i < inputs->len; i++) {
		const char *path = inputs->items[i].path;
		struct stat st;
		if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &st) : stat(path, &st)) != 0)
			continue;
		uint64_t key[] = { st.st_dev, st.st_ino };
		pf_intern_add(&folder->guarded, key, sizeof(key));
	}
	for (size_t i = 0; i < PF_ARRAY_SIZE(fixed_files); i++)
		if (is_input(folder, fixed_files[i], ""))
			return pf_error_create("%s/%s is an input, and will not be overwritten",
					       folder->path, fixed_files[i]);
	return folder->guarded.failed ? pf_error_nomem() : NULL;
}

/* A link stays, for the next report to write through. */
static bool withdraw(const char *path)
{
	struct stat st, link;
	if (stat(path, &st) != 0 || lstat(path, &link) != 0 || !S_ISREG(st.st_mode))
		return true;
	return (!S_ISLNK(link.st_mode) && unlink(path) == 0) || truncate(path, 0) == 0;
}

struct pf_error *pf_outdir_withdraw(const struct pf_outdir *folder)
{
	struct pf_error *err = NULL;
	for (size_t i = 0; i < PF_ARRAY_SIZE(fixed_files); i++) {
		PF_AUTO_FREE char *path = pf_string_format("%s/%s", folder->path, fixed_files[i]);
		if (!(path && withdraw(path)) && !err)
			err = path ? pf_error_system(errno, "cannot remove the old %s", path) :
				     pf_error_nomem();
	}
	return err;
}

struct pf_error *pf_outdir_make(const struct pf_outdir *folder)
{
	PF_AUTO_FREE char *path = pf_string_format("%s/", folder->path);
	if (!path)
		return pf_error_nomem();
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		struct stat st;
		*slash = '\0';
		if (mkdir(path, 0777) == 0)
			continue;
		int errnum = errno == EEXIST ? ENOTDIR : errno;
		if (stat(path, &st) != 0 || !S_ISDIR(st.st_mode))
			return pf_error_system(errnum, "cannot make the folder %s", path);
	}
	return NULL;
}

static bool is_word_byte(char c)
{
	return pf_char_is_letter(c) || pf_char_is_digit(c);
}

/* A run of other bytes becomes one '_'. A leading '.' or '-' would hide a file or be an option. */
static void add_safe(struct pf_buf *stem, const char *text, size_t len)
{
	size_t start = stem->len;
	bool gap = false;
	for (size_t i = 0; i < len && stem->len - start < MAX_NAME_PART; i++) {
		bool begun = stem->len > start;
		bool safe = is_word_byte(text[i]) || (begun && strchr("._-", text[i]));
		if (safe && gap && begun)
			pf_buf_add_char(stem, '_');
		if (safe)
			pf_buf_add_char(stem, text[i]);
		gap = !safe;
	}
}

static void spell_key(struct pf_buf *key, const char *stem, const char *suffix)
{
	pf_buf_truncate(key, 0);
	pf_buf_printf(key, "%s%s", stem, suffix);
	for (size_t i = 0; i < key->len; i++)
		if (key->data[i] >= 'A' && key->data[i] <= 'Z')
			key->data[i] += 'a' - 'A';
}

static bool try_claim(struct pf_outdir *folder, const char *stem)
{
	PF_AUTO_BUF struct pf_buf key = { 0 };
	for (size_t i = 0; i < PF_ARRAY_SIZE(suffixes); i++) {
		spell_key(&key, stem, suffixes[i]);
		if (pf_intern_find(&folder->taken, key.data, key.len) ||
		    is_input(folder, stem, suffixes[i]))
			return false;
	}
	for (size_t i = 0; i < PF_ARRAY_SIZE(suffixes); i++) {
		spell_key(&key, stem, suffixes[i]);
		pf_intern_add(&folder->taken, key.data, key.len);
	}
	folder->taken.failed |= key.failed;
	return true;
}

/* If @stem is not free, appends the first number from @number on that makes it so. */
static const char *claim(struct pf_outdir *folder, struct pf_buf *stem, size_t number)
{
	size_t len = stem->len;
	while (!stem->failed && !try_claim(folder, pf_buf_text(stem))) {
		pf_buf_truncate(stem, len);
		pf_buf_printf(stem, "-%zu", number++);
	}
	uint32_t id = pf_intern_add(&folder->stems, stem->data, stem->len);
	if (!id || stem->failed || folder->taken.failed || folder->guarded.failed)
		return NULL;
	return pf_intern_bytes(&folder->stems, id);
}

const char *pf_outdir_claim(struct pf_outdir *folder, const char *wish)
{
	PF_AUTO_BUF struct pf_buf stem = { 0 };
	add_safe(&stem, wish, strlen(wish));
	return claim(folder, &stem, 2);
}

/* Takes the last name off @path. */
static const char *pop_name(char *path)
{
	size_t len = strlen(path);
	while (len && path[len - 1] == '/')
		path[--len] = '\0';
	char *slash = strrchr(path, '/');
	if (!slash)
		return path;
	*slash = '\0';
	return slash + 1;
}

/* "host1/perf.data" is "perf", or "host1-perf" if @with_folder. */
static void spell_stem(struct pf_buf *stem, const char *input, bool with_folder)
{
	PF_AUTO_FREE char *path = strdup(strcmp(input, "-") == 0 ? "stdin" : input);
	pf_buf_truncate(stem, 0);
	stem->failed |= !path;
	if (!path)
		return;
	const char *name = pop_name(path);
	if (with_folder && name != path) {
		const char *parent = pop_name(path);
		add_safe(stem, parent, strlen(parent));
		pf_buf_add_string(stem, stem->len ? "-" : "");
	}
	size_t start = stem->len;
	add_safe(stem, name, pf_input_stem_len(name));
	if (stem->len == start)
		pf_buf_add_string(stem, "profile");
}

struct pf_error *pf_outdir_claim_all(struct pf_outdir *folder, const struct pf_inputs *inputs,
				     const char **stems)
{
	PF_AUTO_BUF struct pf_buf stem = { 0 };
	PF_CLEANUP(pf_intern_deinit) struct pf_intern plain = { 0 };
	PF_AUTO_FREE size_t *uses = calloc(inputs->len + 1, sizeof(*uses)); /* By id in plain. */
	if (!uses)
		return pf_error_nomem();
	for (size_t i = 0; i < inputs->len; i++) {
		spell_stem(&stem, inputs->items[i].path, false);
		uses[pf_intern_add(&plain, stem.data, stem.len)]++;
	}
	for (size_t i = 0; i < inputs->len; i++) {
		spell_stem(&stem, inputs->items[i].path, false);
		if (uses[pf_intern_find(&plain, stem.data, stem.len)] > 1)
			spell_stem(&stem, inputs->items[i].path, true);
		stems[i] = claim(folder, &stem, i + 1);
		if (!stems[i] || plain.failed)
			return pf_error_nomem();
	}
	return NULL;
}

struct pf_error *pf_outdir_open(const struct pf_outdir *folder, const char *stem,
				const char *suffix, struct pf_output **ret)
{
	PF_AUTO_FREE char *path = pf_string_format("%s/%s%s", folder->path, stem, suffix);
	return path ? pf_output_create(path, ret) : pf_error_nomem();
}

struct pf_error *pf_outdir_copy(const struct pf_outdir *folder, const char *from, const char *to,
				const char *suffix)
{
	PF_AUTO_FREE char *path = pf_string_format("%s/%s%s", folder->path, from, suffix);
	PF_CLEANUP(pf_output_cleanup) struct pf_output *out = NULL;
	PF_TRY(path ? pf_outdir_open(folder, to, suffix, &out) : pf_error_nomem());
	PF_AUTO_CLOSE int fd = pf_file_open(path, NULL);
	char block[1 << 15];
	for (uint64_t offset = 0;;) {
		ssize_t len = fd < 0 ? -1 : pf_file_read_at(fd, block, sizeof(block), offset);
		if (len < 0)
			return pf_error_system(errno, "cannot read %s", path);
		if (!len)
			return pf_output_commit(out);
		pf_output_write(out, block, len);
		offset += len;
	}
}
