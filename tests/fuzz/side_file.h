/* Drives the reader of one kind of side file with a fuzzer's bytes. */
#pragma once

#include "fuzz/fuzz.h"
#include "jit/source.h"

static void pf_fuzz_take_frame(void *total, const struct pf_frame_info *frame)
{
	for (size_t i = 0; i < frame->name_len; i++)
		*(size_t *)total += frame->name[i];
	*(size_t *)total += frame->file ? strlen(frame->file) : 0;
}

/* Reads it in two steps, as a live recording would. Seeds keep their code below 0x100. */
static inline void pf_fuzz_side_file(const struct pf_jit_format *format, const uint8_t *data,
				     size_t size)
{
	const uint32_t details[] = { 0, PF_DETAIL_POSITIONS | PF_DETAIL_SIGNATURES,
				     PF_DETAIL_NO_INLINE };
	size_t total = 0;
	struct pf_jit_request request = { .monotonic = size % 4,
					  .live = size % 2,
					  .details = details[size % PF_ARRAY_SIZE(details)] };
	struct pf_code_namer namer = { pf_fuzz_take_frame, &total, .details = request.details };
	struct pf_side_file file = { &request, .path = strdup("input"),
				     .fd = pf_file_open(pf_fuzz_file(data, size), NULL),
				     .size = request.live ? size / 2 : size };
	PF_AUTO_FREE void *state = calloc(1, format->state_size);
	if (!state || !file.path)
		abort();
	struct pf_error *err = format->read(state, &file);
	if (!err && pf_side_file_grew(&file))
		err = format->read(state, &file);
	pf_error_destroy(err);
	for (uint64_t address = 0; address < 0x100; address += 8)
		for (uint64_t time = 0; time < 0x100; time += 0x7f)
			if (format->describe(state, &file, address, time, &namer).until <= time)
				abort();
	format->deinit(state);
	pf_code_namer_deinit(&namer);
	pf_side_file_deinit(&file);
}
