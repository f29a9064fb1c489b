#include "record/tail.h"

#include "base/decoder.h"
#include "base/file.h"
#include "perfdata/header.h"

#include <errno.h>
#include <fcntl.h>

#define WINDOW_SIZE ((size_t)4 * (PF_RECORD_MAX_SIZE + 1))
/* Copies of idle stacks compress far better than any limit for strangers' files would allow. */
#define MAX_EXPANSION (1U << 16)
#define MISC_OFFSET 4
#define SIZE_OFFSET 6
#define FILE_IDENTITY_OFFSET 40

struct pf_tail {
	int fd;
	struct pf_header header;
	uint64_t offset; /* Of the next record. */
	struct pf_decoder *decoder;
	size_t unpacked_len; /* The start of a record whose end is yet to be decompressed. */
	pf_tail_fn *emit;
	void *context;
	uint8_t plain[WINDOW_SIZE], unpacked[WINDOW_SIZE];
};

static struct pf_error *read_header(int fd, struct pf_header *header)
{
	struct stat st;
	if (fstat(fd, &st) != 0)
		return pf_error_system(errno, "cannot read it");
	return pf_header_read_file(header, fd, st.st_size, NULL);
}

struct pf_error *pf_tail_create(const char *path, struct pf_tail **ret)
{
	struct pf_tail *tail = calloc(1, sizeof(*tail));
	if (!tail)
		return pf_error_nomem();
	tail->fd = open(path, O_RDWR | O_CLOEXEC);
	struct pf_error *err = tail->fd < 0 ? pf_error_system(errno, "cannot open it") :
					      read_header(tail->fd, &tail->header);
	if (!err)
		err = pf_decoder_create(PF_CODEC_ZSTD, MAX_EXPANSION, &tail->decoder);
	if (err) {
		pf_tail_destroy(tail);
		return err;
	}
	tail->offset = tail->header.data_start;
	*ret = tail;
	return NULL;
}

void pf_tail_destroy(struct pf_tail *tail)
{
	if (!tail)
		return;
	pf_fd_cleanup(&tail->fd);
	pf_header_deinit(&tail->header);
	pf_decoder_destroy(tail->decoder);
	free(tail);
}

/*
 * The size of the record at the start of @len bytes, or 0 if it is not all there. The table of
 * features that perf adds as it ends also reads as size 0.
 */
static size_t whole_size(const uint8_t *bytes, size_t len)
{
	size_t size = len < PF_RECORD_HEADER_SIZE ? 0 : pf_load_u16(bytes + SIZE_OFFSET, false);
	return size >= PF_RECORD_HEADER_SIZE && size <= len ? size : 0;
}

/* Says nothing of a damaged record: whoever reads the folder will. */
static struct pf_error *take_record(struct pf_tail *tail, const uint8_t *bytes, size_t size,
				    uint64_t offset)
{
	uint32_t type = pf_load_u32(bytes, false);
	const struct pf_attr *attr = pf_header_attr(&tail->header, 0);
	size_t id_at = type == PF_RECORD_SAMPLE ? attr->id_at : size - attr->id_from_end;
	if (id_at >= PF_RECORD_HEADER_SIZE && id_at <= size - sizeof(uint64_t))
		attr = pf_header_attr(&tail->header, pf_load_u64(bytes + id_at, false)) ?: attr;
	struct pf_record record;
	if (type >= PF_RECORD_ATTR || pf_record_parse(bytes, attr, false, &record))
		return NULL;
	return tail->emit(tail->context, &record, offset);
}

static struct pf_error *take_compressed(struct pf_tail *tail, const uint8_t *bytes, size_t size)
{
	struct pf_cursor in = { bytes, size, PF_RECORD_HEADER_SIZE };
	if (pf_load_u32(bytes, false) == PF_RECORD_COMPRESSED2)
		in = pf_cursor_split(&in, pf_cursor_u64(&in));
	for (size_t made = 0, room = 0; made == room;) {
		room = WINDOW_SIZE - tail->unpacked_len;
		const char *fault =
			room ? pf_decoder_run(tail->decoder, &in,
					      tail->unpacked + tail->unpacked_len, room, &made) :
			       "a compressed record has an impossible size";
		if (fault)
			return pf_error_at(tail->offset, "%s", fault);
		size_t at = 0, len = tail->unpacked_len + made;
		for (size_t inner; (inner = whole_size(tail->unpacked + at, len - at)); at += inner)
			PF_TRY(take_record(tail, tail->unpacked + at, inner, 0));
		tail->unpacked_len = len - at;
		memmove(tail->unpacked, tail->unpacked + at, tail->unpacked_len);
	}
	return NULL;
}

static struct pf_error *read_until(struct pf_tail *tail, uint64_t end, pf_tail_fn *emit,
				   void *context)
{
	tail->emit = emit;
	tail->context = context;
	for (size_t at = 1; at && tail->offset < end;) {
		ssize_t len =
			pf_file_read_at(tail->fd, tail->plain,
					pf_min(WINDOW_SIZE, end - tail->offset), tail->offset);
		if (len < 0)
			return pf_error_system(errno, "cannot read it");
		at = 0;
		for (size_t size; (size = whole_size(tail->plain + at, len - at)); at += size) {
			const uint8_t *bytes = tail->plain + at;
			uint32_t type = pf_load_u32(bytes, false);
			if (type == PF_RECORD_COMPRESSED || type == PF_RECORD_COMPRESSED2)
				PF_TRY(take_compressed(tail, bytes, size));
			else
				PF_TRY(take_record(tail, bytes, size, tail->offset));
			tail->offset += size;
		}
	}
	return NULL;
}

struct pf_error *pf_tail_read(struct pf_tail *tail, pf_tail_fn *emit, void *context)
{
	struct stat st;
	if (fstat(tail->fd, &st) != 0)
		return pf_error_system(errno, "cannot read it");
	return read_until(tail, pf_min((uint64_t)st.st_size, tail->header.data_end), emit, context);
}

struct pf_error *pf_tail_finish(struct pf_tail *tail, pf_tail_fn *emit, void *context)
{
	PF_CLEANUP(pf_header_deinit) struct pf_header final = { 0 };
	PF_TRY(read_header(tail->fd, &final));
	tail->header.data_end = final.data_end;
	PF_TRY(pf_tail_read(tail, emit, context));
	return final.unfinished ? pf_error_create("perf did not finish it; is the disk full?") :
				  NULL;
}

uint64_t pf_tail_size(const struct pf_tail *tail)
{
	return tail->offset;
}

bool pf_tail_correct(struct pf_tail *tail, uint64_t offset, const struct pf_perf_mapping *mapping)
{
	uint8_t header[PF_RECORD_HEADER_SIZE];
	union {
		struct {
			uint32_t major, minor;
			uint64_t number, generation;
		} inode;
		struct {
			uint8_t len, padding[3], bytes[PF_BUILD_ID_MAX];
		} id;
	} identity = { { mapping->device >> 32, (uint32_t)mapping->device, mapping->inode,
			 mapping->generation } };
	if (pf_file_read_at(tail->fd, header, sizeof(header), offset) != sizeof(header))
		return false;
	if (pf_load_u32(header, false) != PF_RECORD_MMAP2)
		return true;
	uint16_t misc = pf_load_u16(header + MISC_OFFSET, false) & ~PF_MISC_MMAP_BUILD_ID;
	if (mapping->build_id.len) {
		misc |= PF_MISC_MMAP_BUILD_ID;
		memset(&identity, 0, sizeof(identity));
		identity.id.len = mapping->build_id.len;
		memcpy(identity.id.bytes, mapping->build_id.bytes, PF_BUILD_ID_MAX);
	}
	return pwrite(tail->fd, &misc, sizeof(misc), (off_t)(offset + MISC_OFFSET)) > 0 &&
	       pwrite(tail->fd, &identity, sizeof(identity),
		      (off_t)(offset + FILE_IDENTITY_OFFSET)) > 0;
}
