#include "record/perf_child.h"

#include "base/file.h"
#include "folder/folder.h"
#include "record/tail.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>

#define STEP_MS 5
#define SETTLE_MS 300
/* How long it may go without counting or writing. */
#define START_SECONDS 150
#define STATUS_INTERRUPTED (PF_STATUS_SIGNALLED + SIGINT)
/*
 * perf empties its buffers between two answers. Two more may be to requests from before the mark. A
 * perf that cannot be asked is given a second.
 */
#define ANSWERS_TO_WRITE 4
#define WRITE_NS PF_NS_PER_S
#define MAX_LOG 16384
#define MAX_QUOTE 2000

void pf_perf_kill(struct pf_perf_child *perf)
{
	pf_child_signal(&perf->child, SIGKILL);
	pf_child_wait(&perf->child, true);
	pf_fd_cleanup(&perf->log);
	pf_fd_cleanup(&perf->control);
	perf->log = perf->control = -1;
	perf->pinged = false;
}

static struct pf_error *spawn(struct pf_perf_child *perf, const struct pf_perf_plan *plan,
			      unsigned int features)
{
	int ends[2];
	perf->log = memfd_create("perf-log", MFD_CLOEXEC);
	if (perf->log < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return pf_error_system(errno, "cannot start perf");
	perf->control = ends[0];
	PF_AUTO_CLOSE int theirs = ends[1];
	PF_AUTO_STRINGS struct pf_strings argv = { 0 };
	pf_perf_add_words(plan, features, theirs, &argv);
	if (argv.failed)
		return pf_error_nomem();
	struct pf_child_plan child = { .path = perf->path,
				       .argv = argv.items,
				       .envp = environ,
				       .helper = true,
				       .log_fd = perf->log,
				       .control_fd = theirs };
	PF_TRY(pf_child_hold(&perf->child, &child));
	int cause = pf_child_release(&perf->child);
	return cause ? pf_error_system(cause, "cannot run %s", perf->path) : NULL;
}

static off_t size_of(const char *path)
{
	struct stat st;
	return stat(path, &st) == 0 ? st.st_size : 0;
}

static struct pf_error *note_sample(void *context, const struct pf_record *record, uint64_t offset)
{
	(void)offset;
	*(bool *)context |= record->type == PF_RECORD_SAMPLE;
	return NULL;
}

/* perf heeds its control socket only when it has nothing to write, which a busy host puts off. */
static bool has_sample(struct pf_tail **tail, const char *file)
{
	bool found = false;
	pf_error_destroy(*tail ? pf_tail_read(*tail, note_sample, &found) :
				 pf_tail_create(file, tail));
	return found;
}

/* Succeeds if perf is counting, and also if it has ended: perf->child.pid tells which. */
static struct pf_error *try_features(struct pf_perf_child *perf, const struct pf_perf_plan *plan,
				     unsigned int features)
{
	static const char request[] = "enable\n";
	PF_AUTO_FREE char *file = pf_string_format("%s/" PF_FOLDER_PERF_DATA, plan->folder);
	if (!file)
		return pf_error_nomem();
	pf_perf_kill(perf);
	unlink(file);
	PF_TRY(spawn(perf, plan, features));
	send(perf->control, request, strlen(request), MSG_NOSIGNAL);
	off_t size = 0;
	PF_CLEANUP(pf_tail_cleanup) struct pf_tail *tail = NULL;
	for (uint64_t changed = pf_clock_now();
	     pf_clock_now() - changed < START_SECONDS * PF_NS_PER_S;) {
		char ack[8];
		if (poll(&(struct pollfd){ perf->interrupts, POLLIN }, 1, STEP_MS) > 0)
			return pf_error_create("interrupted before the recording began");
		/* An old perf can only be seen to have begun its file. */
		bool counting = features & PF_PERF_CONTROL ?
					recv(perf->control, ack, sizeof(ack), MSG_DONTWAIT) > 0 :
					size && poll(NULL, 0, SETTLE_MS) <= 0;
		if (pf_child_wait(&perf->child, false) || counting ||
		    (size && has_sample(&tail, file)))
			return NULL;
		off_t before = size;
		size = size_of(file);
		changed = size == before ? changed : pf_clock_now();
	}
	return pf_error_create(
		"perf has not begun to record, and has written nothing for %d seconds",
		START_SECONDS);
}

/* perf tells of its progress in lines like these, and of each thread that ends as it attaches. */
static bool is_chatter(const char *line)
{
	return pf_string_starts(line, "[ perf record:") ||
	       pf_string_starts(line, "Events enabled") ||
	       pf_string_starts(line, "Events disabled") ||
	       pf_string_starts(line, "WARNING: Ignored open failure for pid");
}

/* What perf has printed, on one line. */
static void read_log(const struct pf_perf_child *perf, struct pf_buf *text)
{
	char log[MAX_LOG], *lines, *words;
	ssize_t len = pf_file_read_at(perf->log, log, sizeof(log) - 1, 0);
	log[pf_max(len, 0)] = '\0';
	for (char *line = strtok_r(log, "\n", &lines); line; line = strtok_r(NULL, "\n", &lines)) {
		/* After a mistake it lists its options. */
		if (strstr(line, "Usage: perf record"))
			break;
		for (char *word = is_chatter(line) ? NULL : strtok_r(line, " \t\r", &words); word;
		     word = strtok_r(NULL, " \t\r", &words))
			pf_buf_printf(text, "%s%s", text->len ? " " : "", word);
	}
	pf_buf_truncate(text, MAX_QUOTE);
}

/* The one of PF_PERF_RIGHTS for want of which perf has ended, or 0. */
static unsigned int denied_right(const struct pf_perf_child *perf)
{
	static const char *const refusals[] = { "perf_event_paranoid", "No permission",
						"not permitted", "Permission denied" };
	PF_AUTO_BUF struct pf_buf log = { 0 };
	read_log(perf, &log);
	const char *text = pf_buf_text(&log);
	if (strstr(text, "mmap_pages"))
		return PF_PERF_ALLOWANCE;
	/* A list of tracepoints is also "not permitted". */
	for (size_t i = 0; i < PF_ARRAY_SIZE(refusals); i++)
		if (strstr(text, refusals[i]) && !strstr(text, "tracing"))
			return PF_PERF_KERNEL;
	return 0;
}

/* Why perf has ended, from what it printed. */
static struct pf_error *explain_exit(struct pf_perf_child *perf)
{
	PF_AUTO_BUF struct pf_buf log = { 0 };
	read_log(perf, &log);
	perf->refused = denied_right(perf) == PF_PERF_KERNEL;
	return pf_error_create("perf failed with status %d%s%s", perf->child.status,
			       log.len ? ": " : "", pf_buf_text(&log));
}

/* Tries @features, and does without each right that is denied. */
static struct pf_error *attempt(struct pf_perf_child *perf, const struct pf_perf_plan *plan,
				unsigned int features)
{
	unsigned int denied;
	do {
		PF_TRY(try_features(perf, plan, features | (perf->features & PF_PERF_RIGHTS)));
		denied = perf->child.pid ? 0 : denied_right(perf) & perf->features;
		perf->features &= ~denied;
	} while (denied);
	return NULL;
}

/* From no feature at all, it adds each one that works. */
static struct pf_error *probe(struct pf_perf_child *perf, const struct pf_perf_plan *plan)
{
	unsigned int found = PF_PERF_CONTROL;
	PF_TRY(attempt(perf, plan, found));
	if (!perf->child.pid)
		PF_TRY(attempt(perf, plan, found = 0));
	if (!perf->child.pid)
		return NULL;
	for (unsigned int feature = PF_PERF_CONTROL << 1; feature & PF_PERF_OPTIONAL;
	     feature <<= 1) {
		PF_TRY(attempt(perf, plan, found | feature));
		found |= perf->child.pid ? feature : 0;
	}
	perf->features = found | (perf->features & PF_PERF_RIGHTS);
	return perf->child.pid ? NULL : attempt(perf, plan, found);
}

struct pf_error *pf_perf_start(struct pf_perf_child *perf, const struct pf_perf_plan *plan)
{
	if (!perf->probed)
		perf->features = PF_PERF_OPTIONAL | PF_PERF_RIGHTS;
	struct pf_error *err = attempt(perf, plan, perf->features & PF_PERF_OPTIONAL);
	if (!err && !perf->child.pid && !perf->probed)
		err = probe(perf, plan);
	perf->refused = false;
	if (!err && !perf->child.pid)
		err = explain_exit(perf);
	if (err)
		pf_perf_kill(perf);
	perf->probed |= !err;
	return err;
}

void pf_perf_ping(struct pf_perf_child *perf)
{
	static const char request[] = "ping\n";
	char ack[8];
	if (!perf->child.pid || !(perf->features & PF_PERF_CONTROL))
		return;
	if (perf->pinged && recv(perf->control, ack, sizeof(ack), MSG_DONTWAIT) <= 0)
		return;
	perf->answers += perf->pinged;
	perf->pinged = true;
	send(perf->control, request, strlen(request), MSG_NOSIGNAL | MSG_DONTWAIT);
}

struct pf_perf_mark pf_perf_mark(const struct pf_perf_child *perf)
{
	return (struct pf_perf_mark){ pf_clock_now(), perf->answers };
}

bool pf_perf_has_written(const struct pf_perf_child *perf, struct pf_perf_mark mark)
{
	return perf->features & PF_PERF_CONTROL ? perf->answers - mark.answers >= ANSWERS_TO_WRITE :
						  pf_clock_now() - mark.time >= WRITE_NS;
}

struct pf_error *pf_perf_stop(struct pf_perf_child *perf, struct pf_diag *diag)
{
	PF_AUTO_BUF struct pf_buf log = { 0 };
	pf_child_signal(&perf->child, SIGINT);
	pf_child_wait(&perf->child, true);
	if (perf->child.status && perf->child.status != STATUS_INTERRUPTED)
		return explain_exit(perf);
	read_log(perf, &log);
	if (log.len)
		pf_diag_warn(diag, "perf says: %s", log.data);
	return NULL;
}
