/* The backend that records with perf: whom it attaches to, and what is gathered while it runs. */
#include "folder/manifest.h"
#include "jit/process.h"
#include "record/attach.h"
#include "record/attachments.h"
#include "record/gather.h"
#include "record/perf_child.h"
#include "record/recorder.h"
#include "record/runtimes.h"
#include "record/sleepers.h"
#include "symbols/host.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>

/* perf misses a process that begins as it attaches. If that one stays, perf is started again. */
#define MAX_STARTS 4
#define STAY_NS (PF_NS_PER_S / 4)
#define CATCH_UP_MS 5
/* A perf that always has more to write does not answer. */
#define MAX_CATCH_UP_NS (3 * PF_NS_PER_S)
#define CAP_SYS_ADMIN_BIT (UINT64_C(1) << 21)
#define CAP_PERFMON_BIT (UINT64_C(1) << 38)

struct pf_perf_session {
	struct pf_perf_child perf;
	struct pf_ids pids; /* The targets' processes as perf began, or the command. */
	struct pf_gatherer *gatherer;
	struct pf_attachments attachments;
	struct pf_sleepers sleepers;
	struct pf_error *failure;	/* Of the gatherer, which then rests. */
	uint64_t from, counting, until; /* By pf_clock_now(). */
	struct pf_perf_mark last_alive; /* No recorded process is known to have run since. */
	bool any_ran;			/* At the last poll. */
	long max_stack;
};

/* Advises another profiler only if that takes the options that were given. */
static const char *without_perf(const struct pf_recorder *recorder)
{
	const struct pf_recorder_opts *opts = &recorder->opts;
	if (recorder->targets.all_cpus || recorder->targets.named.len > 1 || opts->stack_size ||
	    (opts->perf_options && *opts->perf_options) || (opts->events && *opts->events) ||
	    opts->unwind != PF_UNWIND_AUTO)
		return "";
	return pf_recorder_off_cpu(recorder) ?
		       "; a JVM's waits can be recorded without perf, by --profiler "
		       "async-profiler" :
		       "; a JVM can be recorded without perf, by --profiler jfr";
}

static struct pf_error *prepare(struct pf_recorder *recorder)
{
	const struct pf_recorder_opts *opts = &recorder->opts;
	PF_TRY(pf_perf_check_options(opts->perf_options));
	struct pf_perf_session *session = recorder->perf = calloc(1, sizeof(*session));
	if (!session)
		return pf_error_nomem();
	session->perf =
		(struct pf_perf_child){ pf_program_find("perf"), recorder->signals[0], -1, -1 };
	if (!session->perf.path)
		return pf_error_create(
			"perf is not installed, or not on PATH: install linux-perf (Debian), "
			"linux-tools-generic (Ubuntu) or perf (Fedora)%s",
			without_perf(recorder));
	recorder->library = pf_jvm_find_agent(&recorder->diag);
	recorder->unwind = opts->unwind;
	struct pf_jvm_plan jvms = pf_recorder_jvm_plan(recorder);
	bool java = !recorder->targets.all_cpus && recorder->targets.named.len <= 1 &&
		    (opts->pid ? pf_attach_is_jvm(opts->pid) : pf_jvm_is_command(opts->command[0]));
	PF_TRY(pf_jvm_choose_unwind(&jvms, java));
	recorder->unwind = jvms.unwind;
	PF_TRY(pf_targets_list(&recorder->targets, &session->pids));
	/* What suits one runtime is no guide to its descendants. */
	if (jvms.unwind == PF_UNWIND_AUTO && !recorder->targets.all_cpus && session->pids.len <= 1)
		recorder->unwind = pf_runtimes_choose_unwind(opts->command, opts->pid);
	/* This is no error, as --unwind fp is the remedy when the largest copy is too small. */
	if (opts->unwind == PF_UNWIND_FP && opts->stack_size)
		pf_diag_note(&recorder->diag, "--stack-size is not needed with --unwind fp");
	else if (recorder->unwind == PF_UNWIND_AUTO ||
		 (recorder->unwind == PF_UNWIND_FP && opts->stack_size))
		recorder->unwind = PF_UNWIND_DWARF;
	return NULL;
}

static void deinit(struct pf_recorder *recorder)
{
	struct pf_perf_session *session = recorder->perf;
	if (!session)
		return;
	pf_perf_kill(&session->perf);
	free(session->perf.path);
	pf_ids_deinit(&session->pids);
	pf_gatherer_destroy(session->gatherer);
	pf_sleepers_deinit(&session->sleepers);
	pf_error_destroy(session->failure);
	free(session);
}

static struct pf_error *set_up(struct pf_recorder *recorder, struct pf_strings *env)
{
	const struct pf_jvm_plan jvms = pf_recorder_jvm_plan(recorder);
	pf_jvm_add_environment(&jvms, recorder->opts.command, env);
	pf_runtimes_add_settings(recorder->opts.command, env);
	return NULL;
}

static struct pf_perf_plan make_plan(const struct pf_recorder *recorder)
{
	return (struct pf_perf_plan){ &recorder->opts, &recorder->targets, &recorder->perf->pids,
				      recorder->folder.path, recorder->unwind != PF_UNWIND_FP };
}

/* The kernel asks the same of whoever reads /proc/PID/exe, unless they may record everyone. */
static bool is_forbidden(uint32_t pid)
{
	char link[32], target[1];
	snprintf(link, sizeof(link), "/proc/%" PRIu32 "/exe", pid);
	return geteuid() != 0 && readlink(link, target, sizeof(target)) < 0 &&
	       pf_process_is_running(pid) &&
	       !(pf_process_status(getpid(), "CapEff:", 16) &
		 (CAP_PERFMON_BIT | CAP_SYS_ADMIN_BIT));
}

static struct pf_error *explain_refusal(const struct pf_recorder *recorder)
{
	const struct pf_targets *targets = &recorder->targets;
	long level = pf_host_setting("perf_event_paranoid");
	int needed = targets->all_cpus ? 0 : pf_recorder_off_cpu(recorder) ? 1 : 2;
	for (size_t i = 0; i < targets->named.len; i++)
		if (is_forbidden(targets->named.items[i]))
			return pf_error_create("perf is not permitted to record process %" PRIu32
					       ", which is another user's or has changed its user: "
					       "run as root",
					       targets->named.items[i]);
	if (geteuid() != 0 && level > needed)
		return pf_error_create(
			"perf is not permitted to record%s, as kernel.perf_event_paranoid is %ld: "
			"run \"sudo sysctl kernel.perf_event_paranoid=%d\", or run as root%s",
			targets->all_cpus	      ? " on all CPUs" :
			pf_recorder_off_cpu(recorder) ? " off-CPU time" :
							"",
			level, pf_min(needed, 1), without_perf(recorder));
	return pf_error_create(
		"perf is not permitted to record: a container needs --cap-add PERFMON and a "
		"seccomp profile that allows perf_event_open, and a host needs "
		"\"sudo sysctl kernel.perf_event_paranoid=%d\"%s",
		pf_min(needed, 1), without_perf(recorder));
}

/* Lists the processes to record. *@forbidden, unless NULL, counts descendants that are left out. */
static struct pf_error *list_processes(const struct pf_recorder *recorder, struct pf_ids *pids,
				       size_t *forbidden)
{
	const struct pf_targets *targets = &recorder->targets;
	PF_TRY(pf_targets_list(targets, pids));
	if (targets->all_cpus)
		return NULL;
	if (!targets->named.len)
		return pf_array_push(pids, recorder->pid) ? NULL : pf_error_nomem();
	size_t kept = 0;
	for (size_t i = 0; i < pids->len; i++)
		if (pf_pids_hold(&targets->named, pids->items[i]) || !is_forbidden(pids->items[i]))
			pids->items[kept++] = pids->items[i];
	if (forbidden)
		*forbidden = pids->len - kept;
	pids->len = kept;
	return NULL;
}

static bool poll_perf(struct pf_recorder *recorder)
{
	struct pf_perf_session *session = recorder->perf;
	struct pf_findings *findings = pf_gatherer_findings(session->gatherer);
	pf_perf_ping(&session->perf);
	if (!session->failure)
		session->failure = pf_gatherer_poll(session->gatherer);
	recorder->samples = findings->samples;
	recorder->bytes = findings->bytes;
	pf_attachments_poll(&session->attachments, &findings->new_jvms);
	if (pf_child_wait(&session->perf.child, false))
		return false;
	/* perf mostly ends with its last process. That may have had a child not yet reported. */
	bool any_runs = !recorder->targets.named.len || pf_gatherer_any_runs(session->gatherer);
	if (any_runs || session->any_ran)
		session->last_alive = pf_perf_mark(&session->perf);
	session->any_ran = any_runs;
	return !pf_perf_has_written(&session->perf, session->last_alive);
}

/* Counts those of @pids that still run, and that began too early for perf to see. */
static size_t count_missed(struct pf_recorder *recorder, const struct pf_ids *pids)
{
	const struct pf_perf_child *perf = &recorder->perf->perf;
	for (struct pf_perf_mark listed = pf_perf_mark(perf);; poll(NULL, 0, CATCH_UP_MS)) {
		size_t missed = 0;
		poll_perf(recorder);
		for (size_t i = 0; i < pids->len; i++)
			missed += !pf_gatherer_follows(recorder->perf->gatherer, pids->items[i]) &&
				  pf_process_is_running(pids->items[i]);
		uint64_t waited = pf_clock_now() - listed.time;
		if (!missed || !perf->child.pid || waited > MAX_CATCH_UP_NS ||
		    (waited > STAY_NS && pf_perf_has_written(perf, listed)))
			return missed;
	}
}

/* Returns whether there were any. */
static bool remove_ended(struct pf_ids *pids)
{
	size_t before = pids->len;
	pids->len = 0;
	for (size_t i = 0; i < before; i++)
		if (pf_process_is_running(pids->items[i]))
			pids->items[pids->len++] = pids->items[i];
	return pids->len < before;
}

/*
 * Starts perf on the listed processes. It fails if one of them has ended meanwhile. A new list
 * would fare no better where workers keep coming and going, so the list only shrinks.
 */
static struct pf_error *start_on_survivors(struct pf_recorder *recorder)
{
	struct pf_perf_session *session = recorder->perf;
	const struct pf_perf_plan plan = make_plan(recorder);
	if (!recorder->targets.all_cpus)
		PF_TRY(pf_gatherer_expect(session->gatherer, &session->pids));
	while (session->pids.len || recorder->targets.all_cpus) {
		session->from = pf_clock_now();
		PF_CLEANUP(pf_error_cleanup)
		struct pf_error *err = pf_perf_start(&session->perf, &plan);
		session->counting = pf_clock_now();
		session->any_ran = true;
		if (!err)
			return pf_gatherer_start(session->gatherer);
		if (!recorder->targets.named.len || !remove_ended(&session->pids))
			return session->perf.refused ? explain_refusal(recorder) : PF_TAKE(err);
	}
	return pf_error_create("process %" PRIu32 " ended before the recording began",
			       recorder->pid);
}

static struct pf_error *start_perf(struct pf_recorder *recorder)
{
	struct pf_perf_session *session = recorder->perf;
	PF_CLEANUP(pf_ids_deinit) struct pf_ids now = { 0 };
	size_t forbidden = 0, missed = 0;
	for (int starts = 0; !starts || (missed && starts < MAX_STARTS); starts++) {
		PF_TRY(list_processes(recorder, &session->pids, &forbidden));
		PF_TRY(start_on_survivors(recorder));
		if (!recorder->targets.named.len)
			break;
		PF_TRY(list_processes(recorder, &now, NULL));
		missed = count_missed(recorder, &now);
	}
	if (missed)
		pf_diag_warn(&recorder->diag,
			     "descendants that started while perf attached are not recorded (%zu); "
			     "--cgroup and -a miss none",
			     missed);
	if (forbidden)
		pf_diag_warn(&recorder->diag,
			     "descendants that have changed their user are not recorded (%zu); run "
			     "as root to see them",
			     forbidden);
	return NULL;
}

static struct pf_error *attach_jvms(struct pf_recorder *recorder)
{
	struct pf_perf_session *session = recorder->perf;
	bool took_agent = true;
	session->attachments.plan = pf_recorder_jvm_plan(recorder);
	PF_TRY(list_processes(recorder, &session->pids, NULL));
	for (size_t i = 0; i < session->pids.len; i++)
		took_agent &= pf_attachments_add(&session->attachments, session->pids.items[i]);
	/* For a lone JVM without the agent, frame pointers are all there is. */
	if (!took_agent && recorder->unwind == PF_UNWIND_VM &&
	    recorder->opts.unwind == PF_UNWIND_AUTO && !recorder->opts.stack_size)
		recorder->unwind = PF_UNWIND_FP;
	return NULL;
}

static struct pf_error *read_sleepers(struct pf_recorder *recorder)
{
	struct pf_perf_session *session = recorder->perf;
	if (!pf_recorder_off_cpu(recorder) ||
	    !(recorder->targets.all_cpus || recorder->targets.named.len))
		return NULL;
	session->sleepers.stack_room = pf_perf_stack_size(&recorder->opts);
	for (size_t i = 0; i < session->pids.len; i++)
		PF_TRY(pf_sleepers_add(&session->sleepers, session->pids.items[i]));
	return NULL;
}

static void announce(struct pf_recorder *recorder)
{
	static const char *const ways[] = {
		[PF_UNWIND_FP] = "frame pointers (--unwind fp)",
		[PF_UNWIND_DWARF] = "DWARF (--unwind dwarf)",
		[PF_UNWIND_VM] = "the JVM's own tables (--unwind vm)",
		[PF_UNWIND_VMX] = "the JVM's own tables (--unwind vmx)",
	};
	const struct pf_perf_session *session = recorder->perf;
	const struct pf_perf_plan plan = make_plan(recorder);
	char whom[48] = "", rate[32] = "";
	if (!(session->perf.features & PF_PERF_KERNEL))
		pf_diag_note(&recorder->diag, "time in the kernel is left out; to see it, run as "
					      "root or set kernel.perf_event_paranoid to 1");
	if (session->pids.len > 1)
		snprintf(whom, sizeof(whom), "%zu processes ", session->pids.len);
	if (pf_perf_frequency(&plan))
		snprintf(rate, sizeof(rate), " at %" PRIu32 " Hz", pf_perf_frequency(&plan));
	pf_diag_note(&recorder->diag, "recording %swith perf%s, unwinding by %s%s", whom, rate,
		     ways[recorder->unwind],
		     recorder->opts.command || recorder->opts.duration_ms ? "" :
									    "; Ctrl-C ends it");
}

static struct pf_error *start(struct pf_recorder *recorder)
{
	struct pf_perf_session *session = recorder->perf;
	session->max_stack = pf_host_setting("perf_event_max_stack");
	PF_TRY(pf_gatherer_create(&recorder->folder, &recorder->targets, &recorder->diag,
				  &session->gatherer));
	struct pf_error *err = attach_jvms(recorder)	    ?:
				       start_perf(recorder) ?:
							      read_sleepers(recorder);
	if (err) {
		pf_perf_kill(&session->perf);
		pf_attachments_end(&session->attachments);
		return err;
	}
	announce(recorder);
	return NULL;
}

static struct pf_error *stop(struct pf_recorder *recorder)
{
	struct pf_perf_session *session = recorder->perf;
	pf_sleepers_check(&session->sleepers);
	session->until = pf_clock_now();
	struct pf_error *err = pf_perf_stop(&session->perf, &recorder->diag);
	if (!session->failure)
		session->failure = pf_gatherer_stop(session->gatherer);
	recorder->samples = pf_gatherer_findings(session->gatherer)->samples;
	pf_attachments_end(&session->attachments);
	return err ?: PF_TAKE(session->failure);
}

static struct pf_error *describe_session(const struct pf_recorder *recorder)
{
	const struct pf_perf_session *session = recorder->perf;
	json_t *manifest = recorder->folder.manifest;
	json_auto_t *facts =
		json_pack("{s:[I,I],s:I,s:b}", PF_MANIFEST_SPAN, (json_int_t)session->from,
			  (json_int_t)session->until, PF_MANIFEST_MAX_STACK,
			  (json_int_t)session->max_stack, PF_MANIFEST_STITCH, true);
	if (json_object_update(manifest, facts) != 0 ||
	    (recorder->targets.cgroup &&
	     json_object_set_new(manifest, PF_MANIFEST_CGROUP,
				 json_string(recorder->targets.cgroup) ?: json_null()) != 0))
		return pf_error_nomem();
	return NULL;
}

static struct pf_error *collect(struct pf_recorder *recorder)
{
	struct pf_perf_session *session = recorder->perf;
	struct pf_findings *findings = pf_gatherer_findings(session->gatherer);
	PF_CLEANUP(pf_kernel_lines_deinit) struct pf_kernel_lines kernel = { 0 };
	PF_CLEANUP(pf_ids_deinit) struct pf_ids asleep = { 0 };
	PF_TRY(describe_session(recorder));
	PF_TRY(pf_sleepers_select(&session->sleepers, &findings->first_switches, &asleep));
	for (size_t i = 0; i < asleep.len; i++)
		PF_TRY(pf_gatherer_need(session->gatherer, asleep.items[i]));
	recorder->samples += asleep.len;
	if (findings->kernel_addresses.len || session->sleepers.kernel_names.entries.len)
		PF_TRY(pf_kernel_lines_load(&kernel));
	PF_TRY(pf_sleepers_write(&session->sleepers, &recorder->folder, session->counting, &kernel,
				 &findings->kernel_addresses));
	PF_TRY(pf_gather_kallsyms(&recorder->folder, &kernel, &findings->kernel_addresses));
	PF_TRY(pf_gather_vdso(&recorder->folder));
	return pf_gatherer_finish(session->gatherer);
}

const struct pf_backend pf_perf_backend = {
	.name = "perf",
	.prepare = prepare,
	.set_up = set_up,
	.start = start,
	.poll = poll_perf,
	.stop = stop,
	.collect = collect,
	.deinit = deinit,
};
