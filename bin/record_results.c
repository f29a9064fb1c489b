#include "record_results.h"

#include "terminal.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TOP_ROWS 5
#define LOG_WIDTH 120
#define GRAPH "flamegraph.svg"
#define SAVED "profile.flame"

static char *path_in(const char *dir, const char *name)
{
	char *path;
	return pf_cli_need(asprintf(&path, "%s/%s", dir, name) < 0 ? NULL : path);
}

/* Takes over @text, and returns it with @fresh in place of each @old. */
static char *replace_all(char *text, const char *old, const char *fresh)
{
	for (size_t done = 0; strstr(text + done, old);) {
		char *before = text;
		const char *at = strstr(before + done, old);
		done = at - before + strlen(fresh);
		if (asprintf(&text, "%.*s%s%s", (int)(at - before), before, fresh,
			     at + strlen(old)) < 0)
			pf_cli_need(NULL);
		free(before);
	}
	return text;
}

/*
 * Messages call the folder what the user does, wherever its files lie for now. A reader's --event
 * chooses what to show, while ours chooses what to record.
 */
static void log_message(void *context, enum pf_log_level level, const char *message)
{
	const struct pf_results *results = context;
	char *text = replace_all(pf_cli_need(strdup(message)), "; --event can choose ",
				 "; on this folder, flamegraph --event can choose ");
	if (results->place)
		text = replace_all(text, results->place, results->dir);
	pf_cli_log(NULL, level, text);
	free(text);
}

static bool records_with_perf(const char *dir)
{
	char *path = path_in(dir, "perf.data");
	bool found = access(path, F_OK) == 0;
	free(path);
	return found;
}

static struct pf_reader_opts choose_reading(const struct pf_results *results, const char *dir)
{
	struct pf_reader_opts opts = results->reading.opts;
	opts.flags |= PF_READ_KEEP_SAMPLES;
	opts.log = log_message;
	opts.context = (void *)results;
	/* The other profilers have done their own unwinding, and record wall time as an event. */
	if (records_with_perf(dir)) {
		/* With frame pointers, the threads that were asleep still need unwinding. */
		opts.unwind = results->recording->unwind == PF_UNWIND_FP ?
				      PF_UNWIND_AUTO :
				      results->recording->unwind;
		/* A build that runs each step in a sandbox would fall into slivers. */
		if (!results->recording->command || results->recording->system_wide ||
		    results->recording->cgroup)
			opts.flags |= PF_READ_CONTAINER;
		opts.flags |= results->recording->flags & PF_READ_OFF_CPU ? PF_READ_WALL : 0;
		opts.flags |=
			results->recording->pids && results->recording->pids[1] ? PF_READ_PID : 0;
	}
	return opts;
}

/* It says nothing, as whoever reads the saved profile hears the same. */
static struct pf_error *save_folder(struct pf_reader_opts opts, const char *dir,
				    struct pf_saved *saved)
{
	struct pf_reader *reader = NULL;
	struct pf_output *out = NULL;
	char *path = path_in(dir, SAVED);
	opts.log = NULL;
	struct pf_error *err = pf_reader_create(dir, &opts, &reader);
	if (!err)
		err = pf_reader_save(reader, saved);
	if (!err)
		err = pf_output_create(path, &out);
	if (!err)
		err = pf_saved_write(saved, out);
	if (!err)
		err = pf_output_commit(out);
	pf_output_destroy(out);
	pf_reader_destroy(reader);
	free(path);
	return err;
}

static int is_jvm_log(const struct dirent *file)
{
	const char *suffix = strrchr(file->d_name, '.');
	return suffix && strcmp(suffix, ".jvm") == 0;
}

/* Java's threads have full names, which would give each worker of a pool a narrow tower. */
static struct pf_filter *merge_java_pools(const char *dir)
{
	struct pf_filter *filter = NULL;
	bool is_java = !records_with_perf(dir);
	DIR *files = opendir(dir);
	for (struct dirent *file; files && !is_java && (file = readdir(files));)
		is_java = is_jvm_log(file);
	if (files)
		closedir(files);
	if (is_java &&
	    (pf_filter_create(&filter) ?: pf_filter_add(filter, PF_RULE_MERGE_THREADS, NULL)))
		pf_cli_need(NULL);
	return filter;
}

/* The recording is read once, into the saved profile, unless that fails. */
static struct pf_error *read_folder(const struct pf_results *results, const char *dir,
				    struct pf_profile **ret)
{
	struct pf_reader_opts opts = choose_reading(results, dir);
	struct pf_reader *reader = NULL;
	struct pf_saved *saved = NULL;
	struct pf_error *unsaved = pf_saved_create(&saved) ?: save_folder(opts, dir, saved);
	struct pf_filter *filter = merge_java_pools(dir);
	opts.filter = filter;
	struct pf_error *err = unsaved ? pf_reader_create(dir, &opts, &reader) :
					 pf_reader_create_saved(saved, dir, &opts, &reader);
	if (!err)
		err = pf_reader_read(reader, ret);
	pf_cli_end_progress();
	if (unsaved && !err) {
		log_message((void *)results, PF_LOG_WARNING, pf_error_message(unsaved));
		pf_cli_log(NULL, PF_LOG_WARNING, "so the folder has no " SAVED);
	}
	pf_error_destroy(unsaved);
	pf_reader_destroy(reader);
	pf_saved_destroy(saved);
	pf_filter_destroy(filter);
	return err;
}

static const char *explain_emptiness(const struct pf_recorder_opts *opts)
{
	if (opts->events)
		return "no samples, so no graph: the event did not occur; record for longer";
	if (opts->flags & PF_READ_OFF_CPU)
		return "no samples, so no graph: no thread ran or waited; record for longer";
	return "no samples, so no graph: the run was too short or too idle; "
	       "run it for longer, raise --frequency, or see its waits with --off-cpu";
}

struct pf_error *pf_results_draw(struct pf_results *results, const char *place)
{
	struct pf_profile *profile = NULL;
	struct pf_output *out = NULL;
	char *path = path_in(place, GRAPH);
	results->place = place;
	struct pf_error *err = read_folder(results, place, &profile);
	if (!err)
		err = pf_output_create(path, &out);
	if (!err)
		err = pf_profile_write_svg(profile, NULL, out);
	if (!err)
		err = pf_output_commit(out);
	if (err && pf_error_is_empty(err))
		pf_cli_log(NULL, PF_LOG_WARNING, explain_emptiness(results->recording));
	if (err)
		pf_profile_destroy(profile);
	else
		results->profile = profile;
	results->place = NULL;
	pf_output_destroy(out);
	free(path);
	return err;
}

static struct pf_error *print_maps(const struct pf_results *results)
{
	const char *const inputs[] = { strcmp(results->dir, "-") ? results->dir : "./-", NULL };
	struct pf_output *out = NULL;
	struct pf_error *err = pf_output_create(NULL, &out);
	if (!err)
		err = pf_reading_list(&results->reading, inputs, out);
	if (!err)
		err = pf_output_commit(out);
	pf_output_destroy(out);
	return err;
}

/* Standard output is the command's, so the table goes with the messages. */
static struct pf_error *print_top(const struct pf_profile *profile)
{
	struct pf_table_opts opts = { .size = sizeof(opts), .limit = TOP_ROWS };
	struct pf_table *table = NULL;
	char *text = NULL;
	pf_terminal_fit(&opts, STDERR_FILENO);
	opts.width = opts.width ? opts.width : LOG_WIDTH;
	struct pf_error *err = pf_table_create(&profile, 1, &opts, &table);
	if (!err)
		err = pf_table_to_string(table, PF_TABLE_TEXT, &text);
	if (text)
		fprintf(stderr, "\n%s", text);
	free(text);
	pf_table_destroy(table);
	return err;
}

struct pf_error *pf_results_tell(const struct pf_results *results)
{
	if (!results->profile)
		return NULL;
	char *stats = NULL;
	struct pf_error *err =
		results->reading.stats ? pf_profile_stats(results->profile, &stats) : NULL;
	if (stats)
		fputs(stats, stderr);
	free(stats);
	pf_cli_say("wrote %s/" GRAPH, results->dir);
	if (!err)
		err = print_top(results->profile);
	return err || !results->reading.print_maps ? err : print_maps(results);
}

void pf_results_deinit(struct pf_results *results)
{
	pf_profile_destroy(results->profile);
	pf_reading_deinit(&results->reading);
}
