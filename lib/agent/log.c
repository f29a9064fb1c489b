/*
 * The agent's files. Each record goes out in one write as soon as it is made, so a JVM that is
 * killed loses nothing but a record in flight. The first failure is told once and ends the log.
 */
#include "agent/log.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#if defined(__x86_64__)
#define MACHINE EM_X86_64
#elif defined(__aarch64__)
#define MACHINE EM_AARCH64
#else
#define MACHINE EM_NONE
#endif

/* The mapping that announces the log is rounded up to a page. */
#define ANNOUNCEMENT_SIZE 1
/* Readers take 4 GiB. The rest is room for what comes between two ticks. */
#define MAX_LOG_SIZE ((int64_t)3 << 30)

void pf_agent_say(const char *fmt, ...)
{
	char message[1024];
	va_list args;
	va_start(args, fmt);
	vsnprintf(message, sizeof(message), fmt, args);
	va_end(args);
	dprintf(STDERR_FILENO, "perfflame agent: %s\n", message);
}

/*
 * The folder may be shared, so only a file made here and now is written to. A plain file of the
 * same user is what an earlier process with this pid left, and makes way.
 */
static int create_file(const char *path)
{
	struct stat st;
	if (!path)
		return -1;
	if (lstat(path, &st) == 0 && S_ISREG(st.st_mode) && st.st_uid == geteuid())
		unlink(path);
	PF_AUTO_CLOSE int fd =
		open(path, O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW | O_APPEND | O_CLOEXEC, 0644);
	/* In the place of a closed standard stream, the file would get the program's output. */
	return fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

/* False with errno on failure. */
static bool write_all(int fd, const char *bytes, size_t len)
{
	while (len) {
		ssize_t put = write(fd, bytes, len);
		if (put < 0 && errno != EINTR)
			return false;
		bytes += pf_max(put, 0);
		len -= pf_max(put, 0);
	}
	return true;
}

static void free_values(struct pf_map *map)
{
	void *value;
	for (size_t at = 0; (value = pf_map_next_pointer(map, &at));)
		free(value);
	pf_map_deinit(map);
}

static void log_destroy(struct pf_agent_log *log)
{
	if (log->announcement)
		munmap(log->announcement, ANNOUNCEMENT_SIZE);
	pf_fd_cleanup(&log->fd);
	pf_fd_cleanup(&log->map_fd);
	for (size_t i = 0; i < log->methods.len; i++)
		free(log->methods.items[i].map_name);
	free(log->methods.items);
	free_values(&log->codes);
	free_values(&log->threads);
	pf_map_deinit(&log->numbers);
	pf_buf_deinit(&log->record);
	free(log->path);
	free(log);
}

static void say_failure(const char *path, int error, const char *outcome)
{
	pf_agent_say("cannot write %s: %s; %s", path ? path : "its log", strerror(error), outcome);
}

bool pf_agent_fail(struct pf_agent *agent, int error)
{
	say_failure(agent->log->path, error, "the JVM goes on without a log");
	log_destroy(PF_TAKE(agent->log));
	return false;
}

bool pf_agent_write(struct pf_agent *agent, enum pf_jvm_record type, const struct pf_buf *fields)
{
	struct pf_buf *record = &agent->log->record;
	PF_AUTO_BUF struct pf_buf time = { 0 };
	const struct pf_buf none = { 0 };
	fields = fields ? fields : &none;
	pf_buf_add_varint(&time, pf_clock_now());
	pf_agent_add(record, type, time.len + fields->len);
	pf_buf_add(record, pf_buf_text(&time), time.len);
	pf_buf_add(record, pf_buf_text(fields), fields->len);
	if (time.failed || fields->failed || record->failed)
		return pf_agent_fail(agent, ENOMEM);
	if (!write_all(agent->log->fd, record->data, record->len))
		return pf_agent_fail(agent, errno);
	pf_buf_truncate(record, 0);
	return true;
}

bool pf_agent_write_map(struct pf_agent *agent, const struct pf_buf *lines)
{
	if (lines->failed)
		return pf_agent_fail(agent, ENOMEM);
	return write_all(agent->log->map_fd, pf_buf_text(lines), lines->len) ||
	       pf_agent_fail(agent, errno);
}

bool pf_agent_tick(struct pf_agent *agent)
{
	if (lseek(agent->log->fd, 0, SEEK_END) > MAX_LOG_SIZE)
		return pf_agent_fail(agent, EFBIG);
	return pf_agent_write(agent, PF_JVM_TICK, NULL);
}

static bool write_start(struct pf_agent *agent, bool attached)
{
	PF_AUTO_BUF struct pf_buf fields = { 0 };
	pf_buf_add(&agent->log->record, PF_JVM_MAGIC, PF_JVM_MAGIC_LEN);
	pf_buf_add_char(&agent->log->record, PF_JVM_VERSION);
	pf_agent_add(&fields, pf_clock_read(CLOCK_REALTIME), getpid(), MACHINE, attached);
	return pf_agent_write(agent, PF_JVM_START, &fields);
}

static bool open_locked(struct pf_agent *agent, const char *dir, bool with_map, bool attached)
{
	struct pf_agent_log *log = calloc(1, sizeof(*log));
	if (!log) {
		pf_agent_say("out of memory; the JVM goes on without a log");
		return false;
	}
	agent->log = log;
	log->map_fd = -1;
	log->path = pf_string_format("%s/" PF_JVM_LOG_PREFIX "%d" PF_JVM_LOG_SUFFIX, dir, getpid());
	log->fd = create_file(log->path);
	if (log->fd < 0)
		return pf_agent_fail(agent, errno);
	if (!write_start(agent, attached))
		return false;
	/* perf records executable mappings. On a noexec mount, readers find the log by its name. */
	void *page = mmap(NULL, ANNOUNCEMENT_SIZE, PROT_READ | PROT_EXEC, MAP_PRIVATE, log->fd, 0);
	log->announcement = page == MAP_FAILED ? NULL : page;
	/* This tells how far the mapping can be from the start, by which readers align clocks. */
	if (!pf_agent_tick(agent))
		return false;
	if (with_map) {
		PF_AUTO_FREE char *path = pf_string_format("%s/perf-%d.map", dir, getpid());
		log->map_fd = create_file(path);
		if (log->map_fd < 0)
			say_failure(path, errno, "the log goes on without a map");
	}
	return true;
}

bool pf_agent_open(struct pf_agent *agent, const char *dir, bool with_map, bool attached)
{
	pf_agent_close(agent, false);
	pthread_mutex_lock(&agent->lock);
	bool opened = open_locked(agent, dir, with_map, attached);
	pf_agent_unlock(agent);
	return opened;
}

void pf_agent_close(struct pf_agent *agent, bool is_exit)
{
	PF_AUTO_BUF struct pf_buf fields = { 0 };
	if (!pf_agent_lock(agent))
		return;
	pf_agent_add(&fields, is_exit);
	if (pf_agent_write(agent, PF_JVM_END, &fields))
		log_destroy(PF_TAKE(agent->log));
	pf_agent_unlock(agent);
}

struct pf_agent_log *pf_agent_lock(struct pf_agent *agent)
{
	pthread_mutex_lock(&agent->lock);
	struct pf_agent_log *log = agent->log;
	if (!log)
		pf_agent_unlock(agent);
	return log;
}

void pf_agent_unlock(struct pf_agent *agent)
{
	pthread_mutex_unlock(&agent->lock);
}

bool pf_agent_is_logging(struct pf_agent *agent)
{
	if (!pf_agent_lock(agent))
		return false;
	pf_agent_unlock(agent);
	return true;
}
