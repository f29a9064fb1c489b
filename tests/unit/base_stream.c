/* Input streams, plain and through gzip and zstd: whole, concatenated, cut, ruined and endless. */
#include "base/file.h"
#include "base/limits.h"
#include "base/stream.h"
#include "support/random.h"
#include "support/support.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

/* Compressed, it still spans several of the stream's blocks. */
#define TEXT_SIZE ((size_t)600000)

typedef void pack_fn(struct pf_buf *packed, const void *bytes, size_t len);

static void pack_gzip(struct pf_buf *packed, const void *bytes, size_t len)
{
	z_stream gzip = { .next_in = bytes, .avail_in = len };
	ck_assert(deflateInit2(&gzip, 1, Z_DEFLATED, 31, 8, Z_DEFAULT_STRATEGY) == Z_OK);
	gzip.avail_out = deflateBound(&gzip, len);
	ck_assert(pf_buf_reserve(packed, gzip.avail_out));
	gzip.next_out = (Bytef *)packed->data + packed->len;
	ck_assert(deflate(&gzip, Z_FINISH) == Z_STREAM_END);
	packed->len += gzip.total_out;
	deflateEnd(&gzip);
}

static void pack_zstd(struct pf_buf *packed, const void *bytes, size_t len)
{
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	ck_assert(zstd && pf_buf_reserve(packed, ZSTD_compressBound(len)));
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
	size_t made = ZSTD_compress2(zstd, packed->data + packed->len, ZSTD_compressBound(len),
				     bytes, len);
	ck_assert(!ZSTD_isError(made));
	packed->len += made;
	ZSTD_freeCCtx(zstd);
}

static pack_fn *const codecs[] = { pack_gzip, pack_zstd };

static char *make_text(void)
{
	char *text = malloc(TEXT_SIZE);
	uint64_t seed = 1;
	ck_assert(text);
	for (size_t i = 0; i < TEXT_SIZE; i++)
		text[i] = (char)('a' + pf_test_random(&seed, 26));
	return text;
}

/* Reads @file in pieces of odd sizes, with peeks between. Returns what --strict would say. */
static struct pf_error *read_all(const struct pf_buf *file, struct pf_buf *got)
{
	PF_CLEANUP(pf_diag_deinit) struct pf_diag diag;
	PF_CLEANUP(pf_stream_cleanup) struct pf_stream *stream = NULL;
	uint64_t seed = file->len;
	pf_diag_init(&diag, NULL, NULL, NULL);
	assert_ok(pf_stream_create(pf_test_file("input", file->data, file->len), &diag, &stream));
	for (size_t want = 0, len = 0; len == want; got->len += len) {
		const uint8_t *ahead;
		size_t ahead_len;
		want = 1 + pf_test_random(&seed, 70000);
		assert_ok(pf_stream_peek(stream, 1 + pf_test_random(&seed, 70000), &ahead,
					 &ahead_len));
		PF_AUTO_BUF struct pf_buf peeked = { 0 };
		pf_buf_add(&peeked, ahead, pf_min(ahead_len, want));
		ck_assert(pf_buf_reserve(got, want));
		assert_ok(pf_stream_read(stream, got->data + got->len, want, &len));
		ck_assert(len >= peeked.len &&
			  memcmp(pf_buf_text(&peeked), got->data + got->len, peeked.len) == 0);
	}
	return pf_diag_finish(&diag, true);
}

static void assert_reads_as(const struct pf_buf *file, const char *text, size_t len)
{
	PF_AUTO_BUF struct pf_buf got = { 0 };
	assert_ok(read_all(file, &got));
	ck_assert_uint_eq(got.len, len);
	ck_assert(memcmp(got.data, text, len) == 0);
}

START_TEST(whole_files_of_any_size)
{
	static const size_t sizes[] = { 0, 1, 3, 4, 5, 1 << 17, TEXT_SIZE };
	pack_fn *const packs[] = { pf_buf_add, pack_gzip, pack_zstd };
	PF_AUTO_FREE char *text = make_text();
	for (size_t pack = 0; pack < PF_ARRAY_SIZE(packs); pack++) {
		for (size_t i = 0; i < PF_ARRAY_SIZE(sizes); i++) {
			PF_AUTO_BUF struct pf_buf file = { 0 };
			packs[pack](&file, text, sizes[i]);
			assert_reads_as(&file, text, sizes[i]);
		}
	}
}
END_TEST

START_TEST(concatenated_members_are_one_stream)
{
	PF_AUTO_FREE char *text = make_text();
	for (size_t codec = 0; codec < PF_ARRAY_SIZE(codecs); codec++) {
		PF_AUTO_BUF struct pf_buf file = { 0 };
		codecs[codec](&file, text, 10);
		codecs[codec](&file, text, 0);
		codecs[codec](&file, text + 10, TEXT_SIZE - 10);
		assert_reads_as(&file, text, TEXT_SIZE);
	}
}
END_TEST

START_TEST(zstd_may_begin_with_a_skippable_frame)
{
	PF_AUTO_BUF struct pf_buf file = { 0 };
	pf_buf_add(&file, "\x50\x2a\x4d\x18\x02\0\0\0xy", 10);
	pack_zstd(&file, "text", 4);
	assert_reads_as(&file, "text", 4);
}
END_TEST

START_TEST(a_cut_file_gives_its_start_and_is_damage)
{
	PF_AUTO_FREE char *text = make_text();
	for (size_t codec = 0; codec < PF_ARRAY_SIZE(codecs); codec++) {
		PF_AUTO_BUF struct pf_buf file = { 0 };
		codecs[codec](&file, text, TEXT_SIZE);
		const size_t cuts[][2] = { { file.len - 1, TEXT_SIZE },
					   { file.len / 2, TEXT_SIZE / 3 },
					   { 4, 0 } };
		for (size_t i = 0; i < PF_ARRAY_SIZE(cuts); i++) {
			PF_AUTO_BUF struct pf_buf got = { 0 };
			file.len = cuts[i][0];
			struct pf_error *damage = read_all(&file, &got);
			ck_assert(damage && pf_error_offset(damage) == (int64_t)file.len);
			assert_error(damage, "cut short");
			ck_assert(got.len >= cuts[i][1] && memcmp(got.data, text, got.len) == 0);
		}
	}
}
END_TEST

START_TEST(a_changed_byte_and_trailing_rubbish_are_damage)
{
	PF_AUTO_FREE char *text = make_text();
	for (size_t codec = 0; codec < PF_ARRAY_SIZE(codecs); codec++) {
		PF_AUTO_BUF struct pf_buf file = { 0 }, got = { 0 };
		codecs[codec](&file, text, TEXT_SIZE);
		file.data[file.len / 2] ^= 0x55;
		assert_error(read_all(&file, &got), "cannot decompress");
		file.data[file.len / 2] ^= 0x55;
		pf_buf_add_string(&file, "rubbish after the end");
		got.len = 0;
		assert_error(read_all(&file, &got), "cannot decompress");
		ck_assert(got.len == TEXT_SIZE && memcmp(got.data, text, TEXT_SIZE) == 0);
	}
}
END_TEST

/* gzip cannot expand much more than 1000-fold, so only zstd reaches the limit. */
START_TEST(expansion_past_the_limit_is_refused)
{
	size_t block_size = (size_t)4 << 20, got = block_size;
	PF_AUTO_FREE char *block = calloc(block_size, 1);
	PF_AUTO_BUF struct pf_buf member = { 0 }, file = { 0 };
	pack_zstd(&member, block, block_size);
	for (uint64_t size = 0; size < 4 * PF_FREE_EXPANSION; size += block_size)
		pf_buf_add(&file, member.data, member.len);

	PF_CLEANUP(pf_stream_cleanup) struct pf_stream *stream = NULL;
	struct pf_error *err = NULL;
	uint64_t total = 0;
	assert_ok(pf_stream_create(pf_test_file("zeros", file.data, file.len), NULL, &stream));
	for (; !err && got == block_size; total += got)
		err = pf_stream_read(stream, block, block_size, &got);
	assert_error(err, "past the limit");
	ck_assert(total >= PF_FREE_EXPANSION && total < PF_FREE_EXPANSION + PF_FREE_EXPANSION / 8);
}
END_TEST

static void assert_file_holds(const char *path, const char *text)
{
	PF_CLEANUP(pf_stream_cleanup) struct pf_stream *stream = NULL;
	const uint8_t *ahead;
	char got[64] = "";
	size_t len;
	uint64_t size;
	int fd;
	assert_ok(pf_stream_create(path, NULL, &stream));
	assert_ok(pf_stream_peek(stream, 6, &ahead, &len));
	assert_ok(pf_stream_as_file(stream, &fd, &size));
	ck_assert_uint_eq(size, strlen(text));
	ck_assert(pf_file_read_at(fd, got, sizeof(got) - 1, 0) == (ssize_t)size);
	ck_assert_str_eq(got, text);
}

START_TEST(any_stream_can_be_had_as_a_file)
{
	static const char text[] = "peeked, then the rest";
	PF_AUTO_BUF struct pf_buf packed = { 0 };
	int ends[2];
	pack_gzip(&packed, text, strlen(text));
	assert_file_holds(pf_test_file("plain", text, strlen(text)), text);
	assert_file_holds(pf_test_file("packed", packed.data, packed.len), text);
	ck_assert(pipe(ends) == 0 && pf_file_write(ends[1], text, strlen(text)));
	ck_assert(close(ends[1]) == 0 && dup2(ends[0], STDIN_FILENO) == STDIN_FILENO);
	assert_file_holds("-", text);
}
END_TEST

START_TEST(what_is_no_file_is_an_error)
{
	struct pf_stream *stream;
	assert_error(pf_stream_create(pf_test_path("absent"), NULL, &stream), "No such file");
	assert_error(pf_stream_create(pf_test_path("."), NULL, &stream), "Is a directory");
}
END_TEST

PF_TEST_SUITE("base stream", whole_files_of_any_size, concatenated_members_are_one_stream,
	      zstd_may_begin_with_a_skippable_frame, a_cut_file_gives_its_start_and_is_damage,
	      a_changed_byte_and_trailing_rubbish_are_damage, expansion_past_the_limit_is_refused,
	      any_stream_can_be_had_as_a_file, what_is_no_file_is_an_error)
