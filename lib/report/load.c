/*
 * An input is read once, into a saved profile, and that is then read under the report's options.
 * Folded text goes the other way round: only its last line tells whether it is a diff, which cannot
 * be saved.
 */
#include "report/load.h"

#include <sys/stat.h>

static bool can_be_read_again(const char *path)
{
	struct stat st;
	return strcmp(path, "-") != 0 && stat(path, &st) == 0 &&
	       (S_ISREG(st.st_mode) || S_ISDIR(st.st_mode));
}

struct pf_error *pf_load_profile(const struct pf_load *load, struct pf_profile **ret)
{
	PF_CLEANUP(pf_reader_cleanup) struct pf_reader *reader = NULL;
	PF_TRY(pf_reader_create_shared(load->path, load->opts, load->cache, &reader));
	return pf_reader_read(reader, ret);
}

/* It says nothing, as whoever reads the saved profile repeats its messages. */
static struct pf_error *save_whole(struct pf_reader *reader, struct pf_saved **ret)
{
	PF_CLEANUP(pf_saved_cleanup) struct pf_saved *saved = NULL;
	reader->opts.filter = NULL;
	reader->opts.event = NULL;
	reader->opts.log = reader->diag.log = NULL;
	PF_TRY(pf_saved_create(&saved));
	PF_TRY(pf_reader_save(reader, saved));
	*ret = PF_TAKE(saved);
	return NULL;
}

/* The ordinary read has the last word on whether the input is bad. Consumes @failure. */
static struct pf_error *read_unsaved(const struct pf_load *load, struct pf_error *failure,
				     struct pf_profile **ret)
{
	PF_CLEANUP(pf_error_cleanup) struct pf_error *err = failure;
	if (pf_error_is_nomem(err) || !can_be_read_again(load->path))
		return PF_TAKE(err);
	PF_TRY(pf_load_profile(load, ret));
	PF_CLEANUP(pf_diag_deinit) struct pf_diag diag;
	pf_diag_init(&diag, NULL, load->opts->log, load->opts->context);
	pf_diag_warn(&diag, "%s; the report has no saved profile of it", pf_error_message(err));
	return NULL;
}

struct pf_error *pf_load_and_save(const struct pf_load *load, struct pf_profile **ret,
				  struct pf_saved **saved)
{
	PF_CLEANUP(pf_reader_cleanup) struct pf_reader *reader = NULL;
	PF_CLEANUP(pf_reader_cleanup) struct pf_reader *view = NULL;
	PF_TRY(pf_reader_create_shared(load->path, load->opts, load->cache, &reader));
	PF_TRY(pf_error_prefix(pf_reader_open(reader), "%s", reader->name));
	if (reader->format == PF_FORMAT_FOLDED || reader->format == PF_FORMAT_DIFF ||
	    (load->opts->flags & PF_READ_COMPAT))
		return pf_reader_read(reader, ret);
	struct pf_error *err = save_whole(reader, saved);
	if (err)
		return read_unsaved(load, err, ret);
	PF_TRY(pf_reader_create_saved(*saved, reader->name, load->opts, &view));
	pf_reader_destroy(PF_TAKE(reader));
	return pf_reader_read(view, ret);
}

struct pf_error *pf_load_text(const char *path, const char *copy, struct pf_saved **saved)
{
	PF_CLEANUP(pf_reader_cleanup) struct pf_reader *reader = NULL;
	struct pf_reader_opts opts = { .size = sizeof(opts),
				       .format = PF_FORMAT_FOLDED,
				       .jobs = 1 };
	PF_TRY(pf_reader_create(can_be_read_again(path) ? path : copy, &opts, &reader));
	return save_whole(reader, saved);
}
