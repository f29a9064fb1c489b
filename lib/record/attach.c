/*
 * HotSpot's attach protocol, version 1. The JVM listens on /tmp/.java_pidPID, which it opens when
 * it gets SIGQUIT and finds /tmp/.attach_pidPID. That signal kills nearly anything else, a JVM that
 * is still starting included, so it is sent only to a JVM that is seen to be waiting for it.
 */
#include "record/attach.h"

#include "folder/folder.h"
#include "jit/process.h"
#include "record/jvm_root.h"
#include "record/roots.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/un.h>

#define STEP_MS 20
#define READY_NS (5 * PF_NS_PER_S)
#define LISTEN_NS (15 * PF_NS_PER_S)
#define REPLY_SECONDS 120
#define MAX_REPLY ((size_t)1 << 20)
#define ARGUMENT_COUNT 3
#define MAX_ARGUMENT 1024
#define PATH_SIZE 96

static bool entry_holds(uint32_t pid, const char *entry, const char *word)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	return pf_process_read(pid, entry, &text) &&
	       memmem(pf_buf_text(&text), text.len, word, strlen(word));
}

bool pf_attach_is_jvm(uint32_t pid)
{
	return entry_holds(pid, "maps", "/libjvm.so");
}

/* The JVM's /tmp, which holds the socket and the mark. */
struct meeting {
	uint32_t pid, inner_pid;
	int folder;
};

/* A connection to that very process, or -1: anyone can make a socket of that name. */
static int connect_to(const struct meeting *meeting)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct timeval limit = { .tv_sec = REPLY_SECONDS };
	struct ucred peer;
	struct stat st;
	char name[PATH_SIZE];
	/* Old JVMs, and those in a user namespace, talk only to their own user. */
	PF_AUTO_JVM_USER struct pf_jvm_user user = pf_jvm_user_enter(meeting->pid);
	snprintf(name, sizeof(name), ".java_pid%" PRIu32, meeting->inner_pid);
	PF_AUTO_CLOSE int file = openat(meeting->folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (file < 0 || fstat(file, &st) != 0 || !S_ISSOCK(st.st_mode))
		return -1;
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", file);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)) == 0 &&
	    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit)) == 0 &&
	    connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) == 0 &&
	    (uint32_t)peer.pid == meeting->pid)
		return fd;
	pf_fd_cleanup(&fd);
	return -1;
}

static bool has_thread(uint32_t pid, const char *name)
{
	char path[PATH_SIZE];
	PF_AUTO_STRINGS struct pf_strings threads = { 0 };
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/task", pid);
	pf_error_destroy(pf_dir_list(path, "*", &threads));
	for (size_t i = 0; i < threads.len; i++) {
		snprintf(path, sizeof(path), "task/%s/comm", threads.items[i]);
		if (entry_holds(pid, path, name))
			return true;
	}
	return false;
}

bool pf_attach_is_loading(uint32_t pid)
{
	return pf_attach_is_jvm(pid) && !has_thread(pid, "VM Thread");
}

static bool awaits_signal(uint32_t pid)
{
	return pf_process_status(pid, "SigCgt:", 16) >> (SIGQUIT - 1) & 1 &&
	       has_thread(pid, "Signal Dispatch");
}

static bool wait_step(uint32_t pid, uint64_t deadline)
{
	poll(NULL, 0, STEP_MS);
	return pf_clock_now() < deadline && pf_process_is_running(pid);
}

/* Returns the result of open(), or unlinks the mark. */
static int set_mark(const struct meeting *meeting, bool is_set)
{
	char name[PATH_SIZE];
	PF_AUTO_JVM_USER struct pf_jvm_user user = pf_jvm_user_enter(meeting->pid);
	snprintf(name, sizeof(name), ".attach_pid%" PRIu32, meeting->inner_pid);
	return is_set ? openat(meeting->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			       0600) :
			unlinkat(meeting->folder, name, 0);
}

static struct pf_error *start_listener(const struct meeting *meeting, int *fd)
{
	uint32_t pid = meeting->pid;
	static const char disabled[] = "-XX:+DisableAttachMechanism";
	if (entry_holds(pid, "cmdline", disabled) || entry_holds(pid, "environ", disabled))
		return pf_error_create("it runs with %s", disabled);
	for (uint64_t deadline = pf_clock_now() + READY_NS; !awaits_signal(pid);)
		if (!wait_step(pid, deadline))
			return pf_error_create("it is not ready for attaching");
	PF_AUTO_CLOSE int mark = set_mark(meeting, true);
	if (mark < 0 && errno != EEXIST)
		return pf_error_system(errno, "cannot write to its /tmp");
	int cause = kill((pid_t)pid, SIGQUIT) == 0 ? ETIMEDOUT : errno;
	uint64_t deadline = pf_clock_now() + LISTEN_NS;
	while (cause == ETIMEDOUT && *fd < 0 && wait_step(pid, deadline))
		*fd = connect_to(meeting);
	if (mark >= 0)
		set_mark(meeting, false);
	return *fd < 0 ? pf_error_system(cause, "it does not open its socket") : NULL;
}

static struct pf_error *exchange(int fd, const struct pf_buf *request, struct pf_buf *reply)
{
	if (request->failed)
		return pf_error_nomem();
	ssize_t got;
	do
		got = send(fd, request->data, request->len, MSG_NOSIGNAL);
	while (got < 0 && errno == EINTR);
	while ((got > 0 || (got < 0 && errno == EINTR)) && reply->len < MAX_REPLY) {
		char bytes[4096];
		got = recv(fd, bytes, sizeof(bytes), 0);
		if (got > 0)
			pf_buf_add(reply, bytes, got);
	}
	if (got < 0 && errno == EAGAIN)
		return pf_error_create("it has not answered in %d s; it may be short of CPU time",
				       REPLY_SECONDS);
	if (got < 0)
		return pf_error_system(errno, "it does not answer");
	/* One line, for messages. */
	for (size_t i = 0; i < reply->len; i++)
		if ((unsigned char)reply->data[i] < ' ')
			reply->data[i] = ' ';
	while (reply->len && reply->data[reply->len - 1] == ' ')
		pf_buf_truncate(reply, reply->len - 1);
	return reply->failed ? pf_error_nomem() : NULL;
}

/* @words are an operation and its arguments. */
static struct pf_error *operate(uint32_t pid, const char *const words[1 + ARGUMENT_COUNT],
				struct pf_buf *output)
{
	PF_AUTO_BUF struct pf_buf request = { 0 }, reply = { 0 };
	pf_buf_add(&request, "1", 2);
	for (size_t i = 0; i <= ARGUMENT_COUNT; i++) {
		if (strlen(words[i]) > MAX_ARGUMENT)
			return pf_error_create("it takes no path this long");
		pf_buf_add(&request, words[i], strlen(words[i]) + 1);
	}
	if (!pf_attach_is_jvm(pid))
		return pf_error_create("it is no HotSpot JVM, or is another user's");
	PF_AUTO_CLOSE int root = pf_jvm_root_open(pid);
	PF_AUTO_CLOSE int folder =
		root < 0 ? -1 : pf_root_open_at(root, "/tmp", O_PATH | O_DIRECTORY);
	if (folder < 0)
		return pf_error_system(errno, "cannot open its /tmp");
	const struct meeting meeting = { pid, pf_process_inner_pid(pid), folder };
	PF_AUTO_CLOSE int fd = connect_to(&meeting);
	if (fd < 0)
		PF_TRY(start_listener(&meeting, &fd));
	PF_TRY(exchange(fd, &request, &reply));
	if (!reply.len)
		return pf_error_create("it hangs up; run as the same user");
	char *text;
	long status = strtol(reply.data, &text, 10);
	text += strspn(text, " ");
	if (status != 0)
		return pf_error_create("it refuses: %s", text);
	pf_buf_add_string(output, text);
	return output->failed ? pf_error_nomem() : NULL;
}

static struct pf_error *blame(struct pf_error *err, uint32_t pid)
{
	return pf_error_prefix(err, "cannot attach to process %" PRIu32, pid);
}

struct pf_error *pf_attach_command(uint32_t pid, const char *command, struct pf_buf *reply)
{
	return blame(operate(pid, (const char *const[]){ "jcmd", command, "", "" }, reply), pid);
}

struct pf_error *pf_attach_load(uint32_t pid, const char *library, const char *options)
{
	PF_AUTO_BUF struct pf_buf reply = { 0 };
	struct pf_error *err =
		operate(pid, (const char *const[]){ "load", library, "true", options }, &reply);
	const char *text = pf_buf_text(&reply);
	/* JDK 8 gives only the number. */
	if (!err && strcmp(text, "return code: 0") != 0 && strcmp(text, "0") != 0)
		err = pf_error_create("%s failed: %s", pf_path_base(library), text);
	return blame(err, pid);
}
