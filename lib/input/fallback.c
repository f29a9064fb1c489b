/*
 * The recording is preferred: with more binaries it can be unwound further, and side files may have
 * been added since. A saved profile that is faulty, or is not of this recording, is passed over.
 */
#include "input/fallback.h"

#include "base/file.h"
#include "base/text.h"
#include "folder/folder.h"

#define MAX_SAVED_SIZE ((size_t)1 << 31)

struct pf_part_binaries pf_fallback_binaries(const struct pf_reader *reader)
{
	const struct pf_reader_opts *opts = &reader->opts;
	return (struct pf_part_binaries){
		reader->binaries,
		{ opts->symfs, opts->debug_dirs, opts->flags & PF_READ_DEBUGINFOD },
		reader->folder,
		opts->flags,
	};
}

/* Whether an option has a meaning only for the recording itself. */
static bool needs_recording(const struct pf_reader *reader)
{
	const struct pf_reader_opts *opts = &reader->opts;
	return reader->maps || opts->unwind || opts->kallsyms || opts->vmlinux || opts->map_dir ||
	       (opts->flags & PF_READ_NO_STITCH) ||
	       (opts->format && opts->format != PF_FORMAT_PROFILE);
}

static bool is_saved_from(const struct pf_part *part, const char *recording)
{
	struct stat st;
	if (strcmp(pf_part_string(part, pf_part_origin(part, PF_COL_ORIGIN_FORMAT)).text,
		   pf_format_name(PF_FORMAT_PERF)) != 0)
		return false;
	/* One that has been compressed since cannot be told by its size. */
	return strcmp(pf_path_base(recording), PF_FOLDER_PERF_DATA) != 0 ||
	       (stat(recording, &st) == 0 &&
		(uint64_t)st.st_size == pf_part_origin(part, PF_COL_ORIGIN_SIZE));
}

/* Says so, and sets *@ret, if the recording would lose names. */
static struct pf_error *compare(struct pf_reader *reader, const char *saved, bool *ret)
{
	PF_AUTO_BUF struct pf_buf bytes = { 0 }, module = { 0 };
	PF_CLEANUP(pf_part_deinit) struct pf_part part = { 0 };
	PF_CLEANUP(pf_part_binaries_deinit)
	struct pf_part_binaries binaries = pf_fallback_binaries(reader);
	PF_CLEANUP(pf_error_cleanup)
	struct pf_error *err = pf_file_read(saved, MAX_SAVED_SIZE, &bytes);
	struct pf_cursor file = { (const uint8_t *)pf_buf_text(&bytes), bytes.len };
	if (!err)
		err = pf_part_load(&part, &file);
	if (err || part.damage || pf_cursor_left(&file) ||
	    !is_saved_from(&part, reader->files.items[0]))
		return err && pf_error_is_nomem(err) ? PF_TAKE(err) : NULL;
	const char *loss = pf_part_binaries_find_loss(&binaries, &part);
	*ret = loss;
	pf_text_add_printable(&module, loss ? pf_path_base(loss) : "");
	if (loss)
		pf_diag_note(&reader->diag,
			     "reading " PF_FOLDER_SAVED
			     ", as this machine lacks what named %s when it was recorded",
			     pf_buf_text(&module));
	return binaries.failed ? pf_error_nomem() : NULL;
}

struct pf_error *pf_fallback_choose(struct pf_reader *reader)
{
	const char *first = reader->files.items[0];
	if (strcmp(pf_path_base(first), PF_FOLDER_SAVED) == 0 || needs_recording(reader))
		return NULL;
	PF_AUTO_FREE char *saved = pf_string_format("%s/" PF_FOLDER_SAVED, reader->folder);
	bool is_better = access(first, R_OK) != 0;
	if (!saved)
		return pf_error_nomem();
	if (reader->opts.format)
		is_better = true;
	else if (is_better)
		pf_diag_note(&reader->diag, "reading " PF_FOLDER_SAVED ", as you may not read %s",
			     pf_path_base(first));
	else if (!pf_string_ends(first, ".jfr"))
		PF_TRY(compare(reader, saved, &is_better));
	if (!is_better)
		return NULL;
	pf_strings_deinit(&reader->files);
	reader->files = (struct pf_strings){ 0 };
	pf_strings_add(&reader->files, "%s", saved);
	return reader->files.failed ? pf_error_nomem() : NULL;
}
