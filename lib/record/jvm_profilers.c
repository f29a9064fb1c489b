/*
 * Recording without perf: the JVM's Flight Recorder, or the user's async-profiler, samples from
 * inside the process and writes JFR.
 */
#include "base/file.h"
#include "jit/process.h"
#include "record/attach.h"
#include "record/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define RECORDING "recording.jfr"
#define ASYNC_LIBRARY "libasyncProfiler.so"
#define JFR_FORBIDDEN "\"%\n"
#define ASYNC_FORBIDDEN ",%"
#define JFR_FREQUENCY 100
#define ASYNC_FREQUENCY 499
#define ASYNC_WALL_FREQUENCY 97
/* If we are killed, a profiler that we attached stops by itself, this long after it should have. */
#define OVERTIME_S 60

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

/* Chooses the file that an attached JVM writes. Our pid keeps it apart from others in /tmp. */
static struct pf_error *name_attached_file(struct pf_recorder *recorder, const char *forbidden)
{
	recorder->attached_file =
		pf_string_format("%s/recording-%" PRIu32 "-%d.jfr",
				 pf_attach_folder(recorder->pid, recorder->folder.path),
				 recorder->pid, (int)getpid());
	return recorder->attached_file ? check_path(recorder, recorder->attached_file, forbidden) :
					 pf_error_nomem();
}

static uint32_t time_limit(const struct pf_recorder *recorder)
{
	return recorder->opts.duration_ms / 1000 + OVERTIME_S;
}

static struct pf_error *announce(struct pf_recorder *recorder)
{
	pf_diag_note(&recorder->diag, "recording with %s", recorder->backend->name);
	return NULL;
}

/* Brings in the file of a JVM that could not write to the folder. */
static struct pf_error *fetch(const struct pf_recorder *recorder)
{
	PF_AUTO_BUF struct pf_buf path = { 0 };
	if (pf_process_is_running(recorder->pid))
		pf_buf_printf(&path, "/proc/%" PRIu32 "/root", recorder->pid);
	pf_buf_printf(&path, "%s", recorder->attached_file);
	if (path.failed)
		return pf_error_nomem();
	PF_TRY(pf_store_copy(&recorder->folder, RECORDING, path.data));
	unlink(path.data);
	return NULL;
}

static struct pf_error *collect(struct pf_recorder *recorder)
{
	const struct pf_store *folder = &recorder->folder;
	PF_AUTO_STRINGS struct pf_strings names = { 0 };
	PF_TRY(pf_dir_list(folder->path, "recording-*.jfr", &names));
	PF_TRY(pf_dir_list(folder->path, "hotspot-pid-*.jfr", &names));
	if (!names.len && recorder->attached_file)
		return fetch(recorder);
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
		return pf_error_create(
			"%s left no recording: no JVM ran, or it was killed or still runs",
			recorder->backend->name);
	if (count == 1 && renameat(folder->fd, last, folder->fd, RECORDING) != 0)
		return pf_error_system(errno, "cannot rename %s/%s", folder->path, last);
	return NULL;
}

static struct pf_error *prepare_jfr(struct pf_recorder *recorder)
{
	if (pf_recorder_off_cpu(recorder) || recorder->opts.unwind != PF_UNWIND_AUTO)
		return pf_error_usage("--profiler jfr takes neither --off-cpu nor --unwind");
	return check_target(recorder);
}

/* Appends a setting after each @separator. */
static void add_jfr_settings(const struct pf_recorder *recorder, char separator,
			     struct pf_buf *text)
{
	/* These would put the user's secrets in a file that is made to be passed on. */
	static const char *const private_events[] = { "InitialEnvironmentVariable",
						      "InitialSystemProperty", "SystemProcess" };
	uint32_t period_ms = pf_max(1000 / (recorder->opts.frequency ?: JFR_FREQUENCY), 1);
	pf_buf_printf(text, "%csettings=profile%cdumponexit=true%cmaxsize=0", separator, separator,
		      separator);
	pf_buf_printf(text, "%cjdk.ExecutionSample#period=%" PRIu32 "ms", separator, period_ms);
	for (size_t i = 0; i < PF_ARRAY_SIZE(private_events); i++)
		pf_buf_printf(text, "%cjdk.%s#enabled=false", separator, private_events[i]);
}

static struct pf_error *equip_jfr(struct pf_recorder *recorder, struct pf_strings *env)
{
	PF_AUTO_STRINGS struct pf_strings options = { 0 };
	PF_AUTO_BUF struct pf_buf settings = { 0 };
	PF_TRY(check_path(recorder, recorder->folder.path, JFR_FORBIDDEN));
	add_jfr_settings(recorder, ',', &settings);
	/* By default it greets on the command's standard output, and keeps only 64 frames. */
	pf_strings_add_words(&options, "-Xlog:jfr+startup=off",
			     "-XX:FlightRecorderOptions=stackdepth=2048");
	/* Given a folder, each JVM chooses a name of its own. */
	pf_strings_add(&options, "-XX:StartFlightRecording=filename=\"%s\"%s",
		       recorder->folder.path, pf_buf_text(&settings));
	pf_jvm_add_options(env, &options);
	return settings.failed ? pf_error_nomem() : NULL;
}

/* Runs a JFR command on our recording. It tells of failure only in words: @success is not among
 * them. */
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
		PF_TRY(name_attached_file(recorder, JFR_FORBIDDEN));
		add_jfr_settings(recorder, ' ', &settings);
		pf_buf_printf(&settings, " duration=%" PRIu32 "s", time_limit(recorder));
		PF_TRY(command_jfr(recorder, "start", &settings, "Started recording"));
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
	.equip = equip_jfr,
	.start = start_jfr,
	.stop = stop_jfr,
	.collect = collect,
};

/* Adds where an async-profiler at @home has its library: since version 3, and before. */
static void add_async_places(struct pf_strings *places, const char *home)
{
	pf_strings_add(places, "%s/lib/" ASYNC_LIBRARY, home);
	pf_strings_add(places, "%s/build/" ASYNC_LIBRARY, home);
}

static struct pf_error *prepare_async(struct pf_recorder *recorder)
{
	PF_AUTO_STRINGS struct pf_strings places = { 0 };
	PF_AUTO_FREE char *link = pf_program_find("asprof");
	PF_AUTO_FREE char *launcher = link ? realpath(link, NULL) : NULL;
	const char *home = getenv("ASYNC_PROFILER_HOME");
	if (home)
		add_async_places(&places, home);
	if (launcher)
		pf_strings_add(&places, "%.*s../lib/" ASYNC_LIBRARY,
			       (int)(pf_path_base(launcher) - launcher), launcher);
	pf_strings_add_words(&places, "/opt/async-profiler/lib/" ASYNC_LIBRARY,
			     "/usr/local/lib/" ASYNC_LIBRARY, "/usr/lib/" ASYNC_LIBRARY);
	if (places.failed)
		return pf_error_nomem();
	recorder->library = pf_jvm_choose_library(&places);
	if (!recorder->library)
		return pf_error_create(
			"async-profiler was not found: put its asprof on PATH, or set "
			"ASYNC_PROFILER_HOME to the folder that holds lib/" ASYNC_LIBRARY);
	return check_target(recorder);
}

static void add_async_settings(const struct pf_recorder *recorder, struct pf_buf *text)
{
	static const char *const walkers[] = { [PF_UNWIND_FP] = "fp",
					       [PF_UNWIND_DWARF] = "dwarf",
					       [PF_UNWIND_VM] = "vm",
					       [PF_UNWIND_VMX] = "vmx" };
	bool wall = pf_recorder_off_cpu(recorder);
	uint32_t frequency = recorder->opts.frequency ?:
				     wall	      ? ASYNC_WALL_FREQUENCY :
							ASYNC_FREQUENCY;
	pf_buf_printf(text, "start,jfr,loglevel=warn,event=%s,interval=%" PRIu64,
		      wall ? "wall" : "cpu", PF_NS_PER_S / frequency);
	if (recorder->opts.unwind != PF_UNWIND_AUTO)
		pf_buf_printf(text, ",cstack=%s", walkers[recorder->opts.unwind]);
}

static struct pf_error *equip_async(struct pf_recorder *recorder, struct pf_strings *env)
{
	PF_AUTO_STRINGS struct pf_strings options = { 0 };
	PF_AUTO_BUF struct pf_buf settings = { 0 };
	PF_TRY(check_path(recorder, recorder->folder.path, ASYNC_FORBIDDEN));
	add_async_settings(recorder, &settings);
	pf_strings_add(&options, "-agentpath:%s=%s,file=%s/recording-%%p.jfr", recorder->library,
		       pf_buf_text(&settings), recorder->folder.path);
	pf_jvm_add_options(env, &options);
	return settings.failed ? pf_error_nomem() : NULL;
}

static struct pf_error *start_async(struct pf_recorder *recorder)
{
	if (recorder->opts.pid) {
		PF_AUTO_BUF struct pf_buf settings = { 0 };
		PF_TRY(name_attached_file(recorder, ASYNC_FORBIDDEN));
		add_async_settings(recorder, &settings);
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
	.equip = equip_async,
	.start = start_async,
	.stop = stop_async,
	.collect = collect,
};
