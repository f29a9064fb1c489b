/* Asking our own symbol reader, so that no process is started for each address. */
#include "import/source_lookup.h"

#include "symbols/binary.h"

#include <inttypes.h>

struct answer {
	struct pf_buf *text;
	bool positions;
};

void pf_source_lookup_deinit(struct pf_source_lookup *lookup)
{
	pf_binary_cache_destroy(lookup->binaries);
	pf_map_deinit(&lookup->by_path);
}

static struct pf_binary *find_binary(struct pf_source_lookup *lookup, struct pf_span path)
{
	struct pf_sink *sink = lookup->sink;
	uint32_t id = pf_intern_add(&sink->profile->strings, path.text, path.len);
	struct pf_binary *binary = pf_map_get_pointer(&lookup->by_path, id);
	if (binary || !id)
		return binary;
	PF_CLEANUP(pf_error_cleanup)
	struct pf_error *err = lookup->binaries ? NULL : pf_binary_cache_create(&lookup->binaries);
	struct pf_binary_request request = { .path = pf_profile_string(sink->profile, id) };
	struct pf_search search = { sink->opts->symfs, sink->opts->debug_dirs,
				    pf_sink_flag(sink, PF_READ_DEBUGINFOD) };
	if (!err)
		binary = pf_binary_find(lookup->binaries, &search, &request, sink->diag).binary;
	if (err || (binary && !pf_map_set_pointer(&lookup->by_path, id, binary)))
		pf_diag_nomem(sink->diag);
	return binary;
}

static void add_function(void *context, const struct pf_frame_info *frame)
{
	const struct answer *answer = context;
	pf_buf_add(answer->text, frame->name, frame->name_len);
	if (answer->positions && frame->file)
		pf_buf_printf(answer->text, ":%s:%" PRIu32, pf_path_base(frame->file), frame->line);
	else if (answer->positions)
		pf_buf_add_string(answer->text, ":??:?");
	pf_buf_add_char(answer->text, ';');
}

bool pf_source_lookup_spell(struct pf_source_lookup *lookup, struct pf_span path, uint64_t address,
			    struct pf_buf *text)
{
	struct pf_binary *binary = find_binary(lookup, path);
	struct pf_diag *diag = lookup->sink->diag;
	struct answer answer = { text, pf_sink_flag(lookup->sink, PF_READ_CONTEXT) };
	uint32_t details = PF_DETAIL_SIGNATURES | (answer.positions ? PF_DETAIL_POSITIONS : 0);
	if (!binary)
		return false;
	/* perf may print file offsets, which are not addresses in every binary. */
	return pf_binary_describe(binary, address, details, diag, add_function, &answer) ||
	       (pf_binary_address(binary, address, &address) &&
		pf_binary_describe(binary, address, details, diag, add_function, &answer));
}
