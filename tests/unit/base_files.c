/* Output files that appear whole or not at all, and reading files that may be anything. */
#include "base/file.h"
#include "base/output.h"
#include "support/support.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

static void assert_holds(const char *path, const char *text)
{
	PF_AUTO_BUF struct pf_buf got = { 0 };
	assert_ok(pf_file_read(path, (size_t)1 << 24, &got));
	ck_assert(strcmp(pf_buf_text(&got), text) == 0);
}

static void make_folder(const char *name)
{
	ck_assert(mkdir(pf_test_path(name), 0777) == 0);
}

static size_t count_files(const char *name)
{
	DIR *dir = opendir(pf_test_path(name));
	size_t count = 0;
	ck_assert(dir);
	while (readdir(dir))
		count++;
	closedir(dir);
	return count - 2;
}

START_TEST(a_file_appears_whole_at_the_commit)
{
	PF_CLEANUP(pf_output_cleanup) struct pf_output *out = NULL;
	PF_AUTO_BUF struct pf_buf expected = { 0 };
	make_folder("whole");
	const char *path = pf_test_path("whole/file");
	assert_ok(pf_output_create(path, &out));
	for (int width = 1; width < 400000; width = width * 3 / 2 + 1) {
		pf_output_printf(out, "%*d", width, width);
		pf_buf_printf(&expected, "%*d", width, width);
	}
	ck_assert(access(path, F_OK) != 0);
	assert_ok(pf_output_commit(out));
	assert_holds(path, expected.data);
	ck_assert_uint_eq(count_files("whole"), 1);
}
END_TEST

START_TEST(an_abandoned_output_leaves_the_old_file)
{
	struct pf_output *out = NULL;
	make_folder("abandoned");
	const char *path = pf_test_file("abandoned/file", "old", 3);
	assert_ok(pf_output_create(path, &out));
	pf_output_printf(out, "%300000s", "new");
	pf_output_destroy(out);
	assert_holds(path, "old");
	ck_assert_uint_eq(count_files("abandoned"), 1);
}
END_TEST

START_TEST(a_failed_write_leaves_the_old_file)
{
	struct pf_output *out = NULL;
	struct rlimit before;
	make_folder("full");
	const char *path = pf_test_file("full/file", "old", 3);
	assert_ok(pf_output_create(path, &out));
	ck_assert(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && getrlimit(RLIMIT_FSIZE, &before) == 0);
	ck_assert(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 100000, before.rlim_max }) == 0);
	pf_output_printf(out, "%300000s", "new");
	ck_assert(setrlimit(RLIMIT_FSIZE, &before) == 0);
	pf_output_string(out, "this would fit again");
	assert_error(pf_output_commit(out), "File too large");
	pf_output_destroy(out);
	assert_holds(path, "old");
	ck_assert_uint_eq(count_files("full"), 1);
}
END_TEST

START_TEST(replacing_keeps_links_and_modes)
{
	struct stat st;
	const char *target = pf_test_file("target", "old", 3), *link = pf_test_path("link");
	ck_assert(chmod(target, 0640) == 0 && symlink("target", link) == 0);
	pf_test_file("link", "new", 3);
	assert_holds(target, "new");
	ck_assert(lstat(link, &st) == 0 && S_ISLNK(st.st_mode));
	ck_assert(stat(target, &st) == 0 && (st.st_mode & 0777) == 0640);
}
END_TEST

START_TEST(a_fifo_is_written_and_not_replaced)
{
	char got[8] = "";
	const char *path = pf_test_path("out.fifo");
	ck_assert(mkfifo(path, 0600) == 0);
	PF_AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK);
	pf_test_file("out.fifo", "text", 4);
	ck_assert_int_eq(read(fd, got, sizeof(got) - 1), 4);
	ck_assert_str_eq(got, "text");
}
END_TEST

START_TEST(a_closed_pipe_is_an_error)
{
	PF_CLEANUP(pf_output_cleanup) struct pf_output *out = NULL;
	const char *path = pf_test_path("closed.fifo");
	ck_assert(signal(SIGPIPE, SIG_IGN) != SIG_ERR && mkfifo(path, 0600) == 0);
	int fd = open(path, O_RDONLY | O_NONBLOCK);
	assert_ok(pf_output_create(path, &out));
	close(fd);
	pf_output_string(out, "text");
	assert_error(pf_output_commit(out), "Broken pipe");
}
END_TEST

START_TEST(an_impossible_output_fails_at_the_start)
{
	struct pf_output *out;
	assert_error(pf_output_create(pf_test_path("absent/file"), &out), "No such file");
	assert_error(pf_output_create(pf_test_path("."), &out), "Is a directory");
}
END_TEST

START_TEST(only_regular_files_within_the_limit_are_read)
{
	PF_AUTO_BUF struct pf_buf got = { 0 };
	const char *fifo = pf_test_path("in.fifo"), *file = pf_test_file("five", "12345", 5);
	ck_assert(mkfifo(fifo, 0600) == 0);
	ck_assert(pf_file_open(fifo, NULL) == -1 && errno == EINVAL);
	assert_error(pf_file_read(fifo, 100, &got), "not a regular file");
	assert_error(pf_file_read(file, 4, &got), "larger than the limit");
	assert_ok(pf_file_read(file, 5, &got));
	ck_assert_str_eq(got.data, "12345");

	PF_AUTO_CLOSE int fd = pf_file_open(file, NULL);
	ck_assert_int_eq(pf_file_read_at(fd, got.data, 5, 3), 2);
	ck_assert_int_eq(pf_file_read_at(fd, got.data, 5, UINT64_MAX - 1), 0);
}
END_TEST

PF_TEST_SUITE("base files", a_file_appears_whole_at_the_commit,
	      an_abandoned_output_leaves_the_old_file, a_failed_write_leaves_the_old_file,
	      replacing_keeps_links_and_modes, a_fifo_is_written_and_not_replaced,
	      a_closed_pipe_is_an_error, an_impossible_output_fails_at_the_start,
	      only_regular_files_within_the_limit_are_read)
