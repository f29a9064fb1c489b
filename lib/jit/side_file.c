/* Reading a side file through a window, so that memory does not depend on the file's size. */
#include "jit/side_file.h"

#include <errno.h>
#include <inttypes.h>

#define READ_AHEAD ((size_t)128 << 10)

bool pf_side_file_grew(struct pf_side_file *file)
{
	struct stat st;
	if (file->fd < 0 || fstat(file->fd, &st) != 0 || (uint64_t)st.st_size <= file->size)
		return false;
	file->size = st.st_size;
	return true;
}

struct pf_error *pf_side_file_view(struct pf_side_file *file, uint64_t offset, size_t want,
				   struct pf_cursor *ret)
{
	struct pf_buf *window = &file->window;
	if (file->size > PF_MAX_SIDE_FILE)
		return pf_error_create("larger than the limit of %" PRIu64 " GiB",
				       PF_MAX_SIDE_FILE >> 30);
	uint64_t left = offset < file->size ? file->size - offset : 0;
	want = pf_min(want, left);
	if (!window->data || offset < file->window_offset ||
	    offset + want > file->window_offset + window->len) {
		size_t len = pf_min(pf_max(want, READ_AHEAD), left);
		window->len = 0;
		if (!pf_buf_reserve(window, len))
			return pf_error_nomem();
		ssize_t got = pf_file_read_at(file->fd, window->data, len, offset);
		if (got < 0)
			return pf_error_system(errno, "cannot read");
		if ((size_t)got < len)
			file->size = offset + got;
		window->len = got;
		file->window_offset = offset;
	}
	size_t skip = offset - file->window_offset;
	*ret = (struct pf_cursor){ .data = (const uint8_t *)window->data + skip,
				   .len = window->len - skip,
				   .origin = offset };
	return NULL;
}

void pf_side_file_damage(struct pf_side_file *file, struct pf_error *fault)
{
	fault = pf_error_prefix(fault, "%s", file->path);
	if (pf_error_is_nomem(fault) || file->request->strict) {
		pf_diag_damage(file->diag, fault);
		return;
	}
	/* A warning of its own, or it would hide the one about damage to the recording. */
	if (!file->damaged)
		pf_diag_warn(file->diag, "%s; using all that is readable", pf_error_message(fault));
	file->damaged = true;
	pf_error_destroy(fault);
}

void pf_side_file_close(struct pf_side_file *file)
{
	pf_fd_cleanup(&file->fd);
	file->fd = -1;
	pf_buf_deinit(&file->window);
}

void pf_side_file_deinit(struct pf_side_file *file)
{
	pf_side_file_close(file);
	free(file->path);
	free(file->refusal);
}
