/*
 * Input streams: a descriptor, perhaps a decoder on top of it, and the bytes that were peeked at.
 */
#include "base/stream.h"

#include "base/decoder.h"
#include "base/file.h"
#include "base/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#define BLOCK_SIZE ((size_t)1 << 17)
#define MAGIC_SIZE 4

struct pf_stream {
	int fd, spool;
	struct stat st;
	struct pf_diag *diag;
	uint64_t taken; /* Bytes read from fd. */
	bool rewinds;	/* fd is a regular file, and the input starts at its first byte. */
	bool ended;
	struct pf_decoder *decoder;
	struct pf_cursor packed; /* Compressed bytes that wait in block. */
	struct pf_buf ahead;	 /* Bytes peeked at; those from ahead_pos on are unread. */
	size_t ahead_pos;
	uint8_t block[BLOCK_SIZE];
};

static struct pf_error *read_raw(struct pf_stream *stream, void *bytes, size_t want, size_t *got)
{
	ssize_t len;
	do
		len = read(stream->fd, bytes, want);
	while (len < 0 && pf_file_may_retry(stream->fd, POLLIN));
	if (len < 0)
		return pf_error_system(errno, "cannot read");
	stream->taken += len;
	*got = len;
	return NULL;
}

/* Makes at least one byte unless the stream ends. */
static struct pf_error *decode(struct pf_stream *stream, void *bytes, size_t want, size_t *got)
{
	for (;;) {
		const char *fault =
			pf_decoder_run(stream->decoder, &stream->packed, bytes, want, got);
		if (!fault && *got)
			return NULL;
		if (!fault) {
			stream->packed =
				(struct pf_cursor){ stream->block, .origin = stream->taken };
			PF_TRY(read_raw(stream, stream->block, BLOCK_SIZE, &stream->packed.len));
			if (stream->packed.len)
				continue;
			if (pf_decoder_is_whole(stream->decoder))
				return NULL;
			fault = "it is cut short";
		}
		struct pf_error *err = pf_error_at(pf_cursor_offset(&stream->packed),
						   "cannot decompress the file: %s", fault);
		if (pf_decoder_refused(stream->decoder))
			return err;
		pf_diag_damage(stream->diag, err);
		stream->ended = true;
		return NULL;
	}
}

static struct pf_error *fill(struct pf_stream *stream, char *bytes, size_t want, size_t *got)
{
	for (*got = 0; *got < want && !stream->ended;) {
		size_t more = 0;
		if (stream->decoder)
			PF_TRY(decode(stream, bytes + *got, want - *got, &more));
		else
			PF_TRY(read_raw(stream, bytes + *got, want - *got, &more));
		stream->ended |= !more;
		*got += more;
	}
	return NULL;
}

struct pf_error *pf_stream_peek(struct pf_stream *stream, size_t want, const uint8_t **bytes,
				size_t *len)
{
	struct pf_buf *ahead = &stream->ahead;
	size_t have = ahead->len - stream->ahead_pos;
	if (have < want) {
		size_t got;
		if (!pf_buf_reserve(ahead, want - have))
			return pf_error_nomem();
		PF_TRY(fill(stream, ahead->data + ahead->len, want - have, &got));
		ahead->len += got;
		ahead->data[ahead->len] = '\0';
		have += got;
	}
	*bytes = (const uint8_t *)pf_buf_text(ahead) + stream->ahead_pos;
	*len = pf_min(have, want);
	return NULL;
}

struct pf_error *pf_stream_read(struct pf_stream *stream, void *bytes, size_t want, size_t *got)
{
	size_t ready = pf_min(want, stream->ahead.len - stream->ahead_pos);
	if (ready)
		memcpy(bytes, stream->ahead.data + stream->ahead_pos, ready);
	stream->ahead_pos += ready;
	if (stream->ahead_pos == stream->ahead.len) {
		pf_buf_truncate(&stream->ahead, 0);
		stream->ahead_pos = 0;
	}
	PF_TRY(fill(stream, (char *)bytes + ready, want - ready, got));
	*got += ready;
	if (*got > ready)
		pf_diag_progress(stream->diag, stream->taken,
				 stream->rewinds ? stream->st.st_size : 0);
	return NULL;
}

static struct pf_error *detect_codec(struct pf_stream *stream)
{
	const uint8_t *magic = NULL;
	size_t len = 0;
	PF_TRY(pf_stream_peek(stream, MAGIC_SIZE, &magic, &len));
	enum pf_codec codec = pf_codec_detect(magic, len);
	if (!len || codec == PF_CODEC_NONE)
		return NULL;
	memcpy(stream->block, magic, len);
	stream->packed = (struct pf_cursor){ stream->block, .len = len };
	pf_buf_truncate(&stream->ahead, 0);
	return pf_decoder_create(codec, PF_MAX_EXPANSION, &stream->decoder);
}

struct pf_error *pf_stream_create(const char *path, struct pf_diag *diag, struct pf_stream **ret)
{
	PF_CLEANUP(pf_stream_cleanup) struct pf_stream *stream = calloc(1, sizeof(*stream));
	if (!stream)
		return pf_error_nomem();
	stream->diag = diag;
	stream->spool = -1;
	if (strcmp(path, "-") == 0)
		stream->fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	else
		stream->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (stream->fd < 0 || fstat(stream->fd, &stream->st) != 0)
		return pf_error_system(errno, "cannot open");
	stream->rewinds = S_ISREG(stream->st.st_mode) && lseek(stream->fd, 0, SEEK_CUR) == 0;
	PF_TRY(detect_codec(stream));
	*ret = PF_TAKE(stream);
	return NULL;
}

void pf_stream_destroy(struct pf_stream *stream)
{
	if (!stream)
		return;
	pf_fd_cleanup(&stream->fd);
	pf_fd_cleanup(&stream->spool);
	pf_decoder_destroy(stream->decoder);
	pf_buf_deinit(&stream->ahead);
	free(stream);
}

static struct pf_error *spool(struct pf_stream *stream, uint64_t *size)
{
	const char *dir = getenv("TMPDIR");
	PF_AUTO_FREE char *name =
		pf_string_format("%s/perfflame-XXXXXX", dir && *dir ? dir : "/tmp");
	PF_AUTO_FREE char *block = malloc(BLOCK_SIZE);
	if (!name || !block)
		return pf_error_nomem();
	stream->spool = mkostemp(name, O_CLOEXEC);
	if (stream->spool < 0)
		return pf_error_system(errno, "cannot make a temporary copy in $TMPDIR");
	unlink(name);
	*size = 0;
	for (size_t got = BLOCK_SIZE; got == BLOCK_SIZE; *size += got) {
		PF_TRY(pf_stream_read(stream, block, BLOCK_SIZE, &got));
		if (!pf_file_write(stream->spool, block, got))
			return pf_error_system(errno, "cannot write a temporary copy in $TMPDIR");
	}
	return NULL;
}

struct pf_error *pf_stream_as_file(struct pf_stream *stream, int *fd, uint64_t *size)
{
	if (stream->rewinds && !stream->decoder) {
		*fd = stream->fd;
		*size = stream->st.st_size;
		return NULL;
	}
	PF_TRY(spool(stream, size));
	*fd = stream->spool;
	return NULL;
}

uint64_t pf_stream_taken(const struct pf_stream *stream)
{
	return stream->taken;
}

uint64_t pf_stream_packed_size(const struct pf_stream *stream)
{
	return stream->decoder ? stream->taken : UINT64_MAX;
}

const struct stat *pf_stream_stat(const struct pf_stream *stream)
{
	return &stream->st;
}
