/* One pass over the new perf.data tells which processes and binaries ran, and which kernel code was
 * seen. */
#include "record/gather.h"

#include "base/file.h"
#include "jit/jit.h"
#include "jit/process.h"
#include "perfdata/perfdata.h"

#include <inttypes.h>

/* What V8 logs unasked is a few lines. A larger log is one that the user wanted. */
#define MAX_EMPTY_LOG 16384

struct survey {
	struct pf_recorder *recorder;
	struct pf_map processes; /* Pid to struct pf_jit. */
	struct pf_ids pids;	 /* In order of appearance. */
	struct pf_map kernel;	 /* The keys are addresses. */
	struct pf_kept_binaries binaries;
	uint32_t pid; /* Whose files are being brought in. */
};

static void survey_deinit(struct survey *survey)
{
	for (size_t i = 0; i < survey->pids.len; i++)
		pf_jit_destroy(pf_map_get_pointer(&survey->processes, survey->pids.items[i]));
	pf_map_deinit(&survey->processes);
	pf_map_deinit(&survey->kernel);
	pf_map_deinit(&survey->binaries.seen);
	pf_ids_deinit(&survey->pids);
}

static struct pf_error *note_process(struct survey *survey, uint32_t pid, struct pf_jit **ret)
{
	*ret = pf_map_get_pointer(&survey->processes, pid);
	if (*ret)
		return NULL;
	struct pf_recorder *recorder = survey->recorder;
	struct pf_jit_request request = { .pid = pid,
					  .folder = recorder->folder.path,
					  .alive_from = recorder->alive_from };
	PF_TRY(pf_jit_create(&request, &recorder->diag, ret));
	if (pf_array_push(&survey->pids, pid) && pf_map_set_pointer(&survey->processes, pid, *ret))
		return NULL;
	pf_jit_destroy(*ret);
	return pf_error_nomem();
}

static struct pf_error *note_kernel_frames(struct survey *survey, const struct pf_record *record)
{
	bool kernel = (record->misc & PF_MISC_MODE) == PF_MODE_KERNEL;
	if (kernel && !pf_map_set(&survey->kernel, record->sample.ip, 1))
		return pf_error_nomem();
	for (size_t i = 0; i < record->sample.chain.count; i++) {
		uint64_t word = pf_record_word(record, record->sample.chain, i);
		if (word >= PF_CONTEXT_FIRST)
			kernel = word == PF_CONTEXT_KERNEL;
		/* A return address is looked up one byte back. */
		else if (kernel && !(pf_map_set(&survey->kernel, word, 1) &&
				     pf_map_set(&survey->kernel, word - 1, 1)))
			return pf_error_nomem();
	}
	return NULL;
}

/* What perf finds mapped in a held command, and gives no time, is still the recorder's own code. */
static bool is_targets_code(const struct pf_recorder *recorder, const struct pf_record *mapping)
{
	return !(mapping->misc & PF_MISC_MMAP_DATA) && (recorder->opts.pid || mapping->time);
}

static struct pf_error *note_record(void *context, const struct pf_record *record)
{
	struct survey *survey = context;
	struct pf_jit *jit;
	if (record->type == PF_RECORD_MMAP && pf_jit_is_announcement(record->mapping.path)) {
		PF_TRY(note_process(survey, record->pid, &jit));
		pf_jit_announce(jit, record->mapping.path, record->time);
	} else if (record->type == PF_RECORD_MMAP && is_targets_code(survey->recorder, record)) {
		PF_TRY(pf_gather_binary(survey->recorder, &survey->binaries, &record->mapping));
	} else if (record->type == PF_RECORD_SAMPLE) {
		PF_TRY(note_process(survey, record->pid, &jit));
		PF_TRY(note_kernel_frames(survey, record));
	}
	return NULL;
}

/* Says nothing of damage: whoever reads the folder will. */
static struct pf_error *read_recording(struct survey *survey, const char *path)
{
	const bool never = false;
	struct pf_diag quiet;
	struct pf_stream *stream = NULL;
	struct pf_perfdata *data = NULL;
	pf_diag_init(&quiet, NULL, NULL, NULL);
	struct pf_error *err = pf_stream_create(path, &quiet, &stream);
	if (!err)
		err = pf_perfdata_create(stream, path, NULL, &quiet, &data);
	if (!err)
		err = pf_perfdata_run(data, note_record, survey, &never);
	pf_perfdata_destroy(data);
	pf_stream_destroy(stream);
	if (!err)
		err = pf_diag_finish(&quiet, false);
	pf_diag_deinit(&quiet);
	return pf_error_prefix(err, "%s", path);
}

/* Removes a jitdump that has been copied, and the empty log that node leaves beside it. */
static void remove_litter(uint32_t pid, const char *dump)
{
	PF_AUTO_FREE char *dir = pf_path_dir(dump);
	PF_AUTO_FREE char *pattern = pf_string_format("isolate-0x*-%" PRIu32 "-v8.log", pid);
	PF_AUTO_STRINGS struct pf_strings logs = { 0 };
	unlink(dump);
	if (dir && pattern)
		pf_error_destroy(pf_dir_list(dir, pattern, &logs));
	for (size_t i = 0; i < logs.len; i++) {
		PF_AUTO_FREE char *path = pf_string_format("%s/%s", dir, logs.items[i]);
		struct stat st;
		if (path && lstat(path, &st) == 0 && st.st_size <= MAX_EMPTY_LOG)
			unlink(path);
	}
}

static void bring_file(void *context, const char *path, const char *name)
{
	struct survey *survey = context;
	struct pf_recorder *recorder = survey->recorder;
	const char *home = recorder->folder.path;
	if (pf_string_starts(path, home) && path + strlen(home) + 1 == pf_path_base(path))
		return;
	PF_CLEANUP(pf_error_cleanup)
	struct pf_error *err = pf_store_copy(&recorder->folder, name, path);
	if (err) {
		pf_diag_warn(&recorder->diag, "%s; the folder will lack its names",
			     pf_error_message(err));
		return;
	}
	/* What we had written elsewhere goes. A map stays, as perf report seeks it only there. */
	if (recorder->attached && pf_string_ends(name, ".jvm"))
		unlink(path);
	if (recorder->opts.command && pf_string_ends(name, ".dump") &&
	    !pf_process_is_running(survey->pid))
		remove_litter(survey->pid, path);
}

struct pf_error *pf_gather_files(struct pf_recorder *recorder)
{
	PF_CLEANUP(survey_deinit) struct survey survey = { .recorder = recorder };
	PF_AUTO_FREE char *path = pf_string_format("%s/perf.data", recorder->folder.path);
	PF_TRY(path ? read_recording(&survey, path) : pf_error_nomem());
	for (size_t i = 0; i < survey.pids.len; i++) {
		survey.pid = survey.pids.items[i];
		pf_jit_visit_files(pf_map_get_pointer(&survey.processes, survey.pid), bring_file,
				   &survey);
	}
	PF_TRY(pf_gather_kallsyms(&recorder->folder, &survey.kernel));
	return pf_gather_vdso(&recorder->folder);
}
