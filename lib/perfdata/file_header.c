/* The layout of a file-mode header. */
#include "perfdata/header.h"

#include "base/file.h"

#include <errno.h>
#include <inttypes.h>

#define SECTION_SIZE 16
#define MAX_SECTION ((uint64_t)256 << 20)
#define HEADER_WITHOUT_FEATURES 72

struct section {
	uint64_t offset, size;
};

struct file {
	struct pf_header *header;
	int fd;
	uint64_t size;
	uint64_t loaded; /* Bytes of sections, which cannot honestly be more than the file has. */
};

static struct section take_section(struct pf_cursor *cur)
{
	struct section section;
	section.offset = pf_cursor_u64(cur);
	section.size = pf_cursor_u64(cur);
	return section;
}

static struct pf_error *load(struct file *file, struct section section, const char *what,
			     struct pf_buf *buf, struct pf_cursor *ret)
{
	if (section.offset > file->size || section.size > file->size - section.offset)
		return pf_error_at(file->size, "the file ends before the end of %s", what);
	file->loaded += section.size;
	if (section.size > MAX_SECTION || file->loaded / 2 > file->size)
		return pf_error_at(section.offset,
				   "%s: the size of %" PRIu64 " bytes is past the limit", what,
				   section.size);
	if (!pf_buf_reserve(buf, section.size))
		return pf_error_nomem();
	ssize_t got = pf_file_read_at(file->fd, buf->data, section.size, section.offset);
	if (got < 0)
		return pf_error_system(errno, "cannot read %s", what);
	*ret = (struct pf_cursor){ (const uint8_t *)buf->data, got, .origin = section.offset,
				   .swap = file->header->swap };
	return NULL;
}

static struct pf_error *read_attrs(struct file *file, struct section table, uint64_t stride)
{
	PF_AUTO_BUF struct pf_buf table_bytes = { 0 };
	PF_AUTO_BUF struct pf_buf id_bytes = { 0 };
	struct pf_cursor cur = { 0 }, ids = { 0 };
	if (stride < PF_ATTR_MIN_SIZE + SECTION_SIZE || table.size < stride)
		return pf_error_at(PF_PIPE_HEADER_SIZE, "the header describes no event");
	PF_TRY(load(file, table, "the table of events", &table_bytes, &cur));
	while (pf_cursor_left(&cur) >= stride) {
		struct pf_cursor attr = pf_cursor_split(&cur, stride - SECTION_SIZE);
		PF_TRY(load(file, take_section(&cur), "an event's ids", &id_bytes, &ids));
		PF_TRY(pf_header_add_attr(file->header, &attr, &ids));
	}
	return NULL;
}

/* The bitmap is made of longs, whose size matters in big-endian files and is not recorded. */
static void take_feature_bits(struct pf_cursor *cur, bool present[PF_FEATURE_BITS])
{
	const uint8_t *bitmap = pf_cursor_take(cur, PF_FEATURE_BITS / 8, 1);
	size_t flip = 0;
	if (bitmap && cur->swap != PF_HOST_BIG_ENDIAN)
		flip = bitmap[7] >> PF_FEATURE_HOSTNAME & 1 ||
				       !(bitmap[3] >> PF_FEATURE_HOSTNAME & 1) ?
			       7 :
			       3;
	for (size_t bit = 0; bit < PF_FEATURE_BITS; bit++)
		present[bit] = bitmap && bitmap[(bit / 8) ^ flip] >> bit % 8 & 1;
}

static void read_features(struct file *file, const bool *present, struct pf_diag *diag)
{
	PF_AUTO_BUF struct pf_buf bytes = { 0 };
	struct section entry = { file->header->data_end, SECTION_SIZE };
	for (unsigned int feature = 0; feature < PF_FEATURE_BITS; feature++) {
		if (!present[feature])
			continue;
		struct pf_cursor cur = { 0 };
		struct pf_error *err = load(file, entry, "the table of features", &bytes, &cur);
		struct section section = take_section(&cur);
		/* An unused feature is not read, but a file that lacks it was cut all the same. */
		if (!pf_header_wants_feature(feature))
			section = (struct section){ section.offset + section.size, 0 };
		if (!err)
			err = load(file, section, "its features (event names, build ids)", &bytes,
				   &cur);
		if (!err)
			err = pf_header_take_feature(file->header, feature, &cur);
		if (err)
			pf_diag_damage(diag, err);
		if (err && entry.offset + SECTION_SIZE > file->size)
			return;
		entry.offset += SECTION_SIZE;
	}
}

struct pf_error *pf_header_read_file(struct pf_header *header, int fd, uint64_t size,
				     struct pf_diag *diag)
{
	struct file file = { header, fd, size };
	PF_AUTO_BUF struct pf_buf bytes = { 0 };
	struct pf_cursor cur = { 0 };
	PF_TRY(load(&file, (struct section){ 0, PF_FILE_HEADER_SIZE }, "its header", &bytes, &cur));
	pf_cursor_u64(&cur); /* The magic. */
	uint64_t header_size = pf_cursor_u64(&cur), stride = pf_cursor_u64(&cur);
	struct section attrs = take_section(&cur), data = take_section(&cur);
	take_section(&cur); /* Event types, long out of use. */
	bool present[PF_FEATURE_BITS] = { 0 };
	if (header_size < HEADER_WITHOUT_FEATURES || header_size > size)
		return pf_error_at(sizeof(uint64_t),
				   "the header's size of %" PRIu64 " is impossible", header_size);
	if (header_size >= PF_FILE_HEADER_SIZE)
		take_feature_bits(&cur, present);
	PF_TRY(read_attrs(&file, attrs, stride));
	if (data.offset < header_size || data.offset > size)
		return pf_error_at(pf_min(data.offset, size),
				   "the records are said to start outside the file");
	header->is_directory = present[PF_FEATURE_DIR_FORMAT];
	header->unfinished = !data.size;
	header->data_start = data.offset;
	header->data_end =
		data.size && data.size <= size - data.offset ? data.offset + data.size : UINT64_MAX;
	if (header->data_end != UINT64_MAX)
		read_features(&file, present, diag);
	return NULL;
}
