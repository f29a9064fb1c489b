/*
 * Recording without perf: the JVM's Flight Recorder, or the user's async-profiler, samples from
 * inside the process and writes JFR.
 */
#include "base/file.h"
#include "jit/process.h"
#include "record/attach.h"
#include "record/jvm_check.h"
#include "record/jvm_options.h"
#include "record/jvm_root.h"
#include "record/jvm_settings.h"
#include "record/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define RECORDING "recording.jfr"
#define SETTINGS "recording.jfc"
#define JFR_FORBIDDEN "\"%\n"
#define ASYNC_FORBIDDEN ",%"
/* If we are killed, a profiler that we attached stops by itself, this long after it should have. */
#define OVERTIME_S 60
#define OPEN_ENDED_S (24 * 60 * 60)

static struct pf_error *check_target(const struct pf_recorder *recorder)
{
	if (recorder->opts.pid && !pf_attach_is_jvm(recorder->pid))
		return pf_error_create("process %" PRIu32
				       " is no HotSpot JVM, or is another user's; "
				       "--profiler %s records only JVMs",
				       recorder->pid, recorder->backend->name);
	return NULL;
}

/* The profilers' option syntax has no way to hold some characters. */
static struct pf_error *check_path(const struct pf_recorder *recorder, const char *path,
				   const char *forbidden)
{
	const char *found = strpbrk(path, forbidden);
	if (found)
		return pf_error_create("%s cannot take the path %s, which holds a '%c'",
				       recorder->backend->name, path, *found);
	return NULL;
}

/*
 * Consumes @obstacle, and tells whether the command's JVMs can be given the profiler. If not, the
 * command still runs.
 */
static bool may_launch(struct pf_recorder *recorder, struct pf_error *obstacle, const char *remedy)
{
	if (!obstacle && (obstacle = pf_jvm_check_files(recorder->opts.command)))
		remedy = "record it with -p once it runs";
	if (!obstacle)
		return true;
	pf_diag_warn(&recorder->diag, "%s, so the command runs without %s; %s",
		     pf_error_message(obstacle), recorder->backend->name, remedy);
	pf_error_destroy(obstacle);
	return false;
}

/* Chooses the file that an attached JVM writes. */
static struct pf_error *name_attached_file(struct pf_recorder *recorder, const char *forbidden)
{
	const char *folder;
	PF_TRY(pf_jvm_exchange_create(recorder->pid, &recorder->exchange));
	PF_TRY(pf_jvm_exchange_choose(recorder->exchange, recorder->folder.path, &folder));
	recorder->attached_file =
		pf_string_format("%s/recording-%" PRIu32 ".jfr", folder, recorder->pid);
	return recorder->attached_file ? check_path(recorder, recorder->attached_file, forbidden) :
					 pf_error_nomem();
}

static uint32_t time_limit(const struct pf_recorder *recorder)
{
	return recorder->opts.duration_ms ? recorder->opts.duration_ms / 1000 + OVERTIME_S :
					    OPEN_ENDED_S;
}

static struct pf_error *announce(struct pf_recorder *recorder)
{
	pf_diag_note(&recorder->diag, "recording with %s", recorder->backend->name);
	return NULL;
}

/* Brings in the file of a JVM that could not write to the folder. */
static struct pf_error *fetch(const struct pf_recorder *recorder)
{
	PF_AUTO_CLOSE int fd =
		pf_jvm_exchange_open(recorder->exchange, pf_path_base(recorder->attached_file));
	PF_AUTO_FREE char *path = pf_string_format("%s/" RECORDING, recorder->folder.path);
	if (!path)
		return pf_error_nomem();
	return fd < 0 ? NULL : pf_jvm_exchange_fetch(fd, 0, &(struct pf_buf){ 0 }, path);
}

static struct pf_error *collect(struct pf_recorder *recorder)
{
	const struct pf_store *folder = &recorder->folder;
	PF_AUTO_STRINGS struct pf_strings names = { 0 };
	unlinkat(folder->fd, SETTINGS, 0);
	if (recorder->attached_file)
		PF_TRY(fetch(recorder));
	PF_TRY(pf_dir_list(folder->path, "recording*.jfr", &names));
	PF_TRY(pf_dir_list(folder->path, "hotspot-pid-*.jfr", &names));
	const char *last = NULL;
	size_t count = 0;
	for (size_t i = 0; i < names.len; i++) {
		struct stat st;
		if (fstatat(folder->fd, names.items[i], &st, 0) == 0 && !st.st_size) {
			unlinkat(folder->fd, names.items[i], 0);
		} else {
			last = names.items[i];
			count++;
		}
	}
	if (!count)
		return pf_error_create("%s left no recording: no JVM ran with it, or that was "
				       "killed or still runs",
				       recorder->backend->name);
	if (count == 1 && renameat(folder->fd, last, folder->fd, RECORDING) != 0)
		return pf_error_system(errno, "cannot rename %s/%s", folder->path, last);
	return NULL;
}

static struct pf_error *prepare_jfr(struct pf_recorder *recorder)
{
	PF_AUTO_BUF struct pf_buf settings = { 0 };
	return pf_jvm_jfr_settings(&recorder->opts, &settings) ?: check_target(recorder);
}

/* Before JDK 17, only a file can hold settings. Sets *@ret to its path, for free(). */
static struct pf_error *write_settings(const struct pf_recorder *recorder, char **ret)
{
	PF_AUTO_BUF struct pf_buf settings = { 0 };
	PF_TRY(pf_jvm_jfr_settings(&recorder->opts, &settings));
	PF_TRY(pf_store_write(&recorder->folder, SETTINGS, settings.data, settings.len));
	/* A JVM that cannot read it does not start. */
	fchmodat(recorder->folder.fd, SETTINGS, 0644, 0);
	*ret = pf_string_format("%s/" SETTINGS, recorder->folder.path);
	return *ret ? NULL : pf_error_nomem();
}

static struct pf_error *set_up_jfr(struct pf_recorder *recorder, struct pf_strings *env)
{
	PF_AUTO_STRINGS struct pf_strings options = { 0 };
	PF_AUTO_FREE char *settings = NULL;
	PF_TRY(check_path(recorder, recorder->folder.path, JFR_FORBIDDEN));
	if (!may_launch(recorder, pf_jvm_check_jfr(recorder->opts.command),
			"record with perf or async-profiler, or add the module jdk.jfr"))
		return NULL;
	PF_TRY(write_settings(recorder, &settings));
	/* By default it keeps only 64 frames. */
	pf_strings_add(&options, "-XX:FlightRecorderOptions=stackdepth=2048");
	/* Given a folder, each JVM chooses a name of its own. */
	pf_strings_add(&options,
		       "-XX:StartFlightRecording=filename=\"%s\",settings=profile,settings=\"%s\","
		       "dumponexit=true,maxsize=0",
		       recorder->folder.path, settings);
	/* Otherwise it greets on the command's standard output. */
	pf_jvm_add_options(env, recorder->opts.command, &options, "-Xlog:jfr*=error",
			   &recorder->diag);
	return NULL;
}

/* Runs a JFR command on our recording. Only a reply that lacks @success tells of failure. */
static struct pf_error *command_jfr(const struct pf_recorder *recorder, const char *verb,
				    const struct pf_buf *settings, const char *success)
{
	PF_AUTO_BUF struct pf_buf reply = { 0 };
	PF_AUTO_FREE char *command =
		pf_string_format("JFR.%s name=perfflame-%d filename=\"%s\"%s", verb, (int)getpid(),
				 recorder->attached_file, pf_buf_text(settings));
	if (!command || settings->failed)
		return pf_error_nomem();
	PF_TRY(pf_attach_command(recorder->pid, command, &reply));
	if (!strstr(pf_buf_text(&reply), success))
		return pf_error_create("JFR.%s failed in process %" PRIu32 ": %s", verb,
				       recorder->pid, pf_buf_text(&reply));
	return NULL;
}

static struct pf_error *start_jfr(struct pf_recorder *recorder)
{
	if (recorder->opts.pid) {
		PF_AUTO_BUF struct pf_buf settings = { 0 };
		PF_AUTO_FREE char *ours = NULL, *theirs = NULL;
		PF_TRY(name_attached_file(recorder, JFR_FORBIDDEN));
		PF_TRY(write_settings(recorder, &ours));
		struct pf_error *err = pf_jvm_exchange_offer(recorder->exchange, ours, &theirs);
		if (!err)
			err = check_path(recorder, theirs, JFR_FORBIDDEN);
		if (!err) {
			pf_buf_printf(&settings,
				      " settings=profile settings=\"%s\" dumponexit=true maxsize=0 "
				      "duration=%" PRIu32 "s",
				      theirs, time_limit(recorder));
			err = command_jfr(recorder, "start", &settings, "Started recording");
		}
		unlinkat(recorder->folder.fd, SETTINGS, 0);
		PF_TRY(err);
	}
	return announce(recorder);
}

/* A JVM that has exited has written its file on the way. */
static bool needs_stopping(const struct pf_recorder *recorder)
{
	return recorder->opts.pid && pf_attach_is_jvm(recorder->pid);
}

static struct pf_error *stop_jfr(struct pf_recorder *recorder)
{
	return needs_stopping(recorder) ?
		       command_jfr(recorder, "stop", &(struct pf_buf){ 0 }, "Stopped recording") :
		       NULL;
}

const struct pf_backend pf_jfr_backend = {
	.name = "jfr",
	.prepare = prepare_jfr,
	.set_up = set_up_jfr,
	.start = start_jfr,
	.stop = stop_jfr,
	.collect = collect,
};

static struct pf_error *prepare_async(struct pf_recorder *recorder)
{
	PF_AUTO_BUF struct pf_buf settings = { 0 };
	PF_TRY(pf_jvm_async_settings(&recorder->opts, &settings));
	recorder->library = pf_jvm_find_async();
	if (!recorder->library)
		return pf_error_create(
			"async-profiler was not found: put its asprof on PATH, or set "
			"ASYNC_PROFILER_HOME to the folder that holds lib/libasyncProfiler.so");
	return check_target(recorder);
}

static struct pf_error *set_up_async(struct pf_recorder *recorder, struct pf_strings *env)
{
	PF_AUTO_STRINGS struct pf_strings options = { 0 };
	PF_AUTO_BUF struct pf_buf settings = { 0 };
	PF_TRY(check_path(recorder, recorder->folder.path, ASYNC_FORBIDDEN));
	if (!may_launch(recorder, pf_jvm_check_library(recorder->opts.command, recorder->library),
			"set ASYNC_PROFILER_HOME to one that was built for it"))
		return NULL;
	PF_TRY(pf_jvm_async_settings(&recorder->opts, &settings));
	pf_strings_add(&options, "-agentpath:%s=%s,file=%s/recording-%%p.jfr", recorder->library,
		       pf_buf_text(&settings), recorder->folder.path);
	pf_jvm_add_options(env, recorder->opts.command, &options, NULL, &recorder->diag);
	return NULL;
}

static struct pf_error *start_async(struct pf_recorder *recorder)
{
	if (recorder->opts.pid) {
		PF_AUTO_BUF struct pf_buf settings = { 0 };
		PF_AUTO_FREE char *ours = PF_TAKE(recorder->library);
		PF_TRY(name_attached_file(recorder, ASYNC_FORBIDDEN));
		PF_TRY(pf_jvm_exchange_offer(recorder->exchange, ours, &recorder->library));
		PF_TRY(pf_jvm_async_settings(&recorder->opts, &settings));
		pf_buf_printf(&settings, ",timeout=%" PRIu32 ",file=%s", time_limit(recorder),
			      recorder->attached_file);
		PF_TRY(settings.failed ?
			       pf_error_nomem() :
			       pf_attach_load(recorder->pid, recorder->library, settings.data));
	}
	return announce(recorder);
}

static struct pf_error *stop_async(struct pf_recorder *recorder)
{
	return needs_stopping(recorder) ?
		       pf_attach_load(recorder->pid, recorder->library, "stop,quiet") :
		       NULL;
}

const struct pf_backend pf_async_backend = {
	.name = "async-profiler",
	.prepare = prepare_async,
	.set_up = set_up_async,
	.start = start_async,
	.stop = stop_async,
	.collect = collect,
};
