#include "tasks/depth_limit.h"

#include "base/file.h"
#include "perfdata/perfdata.h"
#include "symbols/host.h"

#define DEFAULT_LIMIT 127
/* A chain has a marker in front of the kernel's part, and one in front of the user's. */
#define MARKERS 2
/* To read a file of this size twice costs next to nothing. */
#define SMALL_FILE ((uint64_t)16 << 20)

struct longest_chain {
	uint32_t addresses;
	/* Its last address is also a caller further in, as no thread's root is. */
	bool ends_inside;
};

void pf_depth_limit_init(struct pf_depth_limit *depth, const char *path,
			 const struct pf_header *header, uint32_t noted)
{
	struct stat st = { 0 };
	if (path && stat(path, &st) != 0)
		path = NULL;
	*depth = (struct pf_depth_limit){ path, st.st_size, noted ?: DEFAULT_LIMIT };
	if (!noted && header->hostname && pf_host_is(header->os_release, header->hostname) &&
	    pf_file_time(&st) > pf_clock_boot_time())
		depth->setting = pf_host_setting("perf_event_max_stack");
	depth->watch = noted ? UINT32_MAX : pf_min(depth->setting ?: DEFAULT_LIMIT, DEFAULT_LIMIT);
}

static struct pf_error *measure(void *context, const struct pf_record *record)
{
	struct longest_chain *longest = context;
	if (record->type != PF_RECORD_SAMPLE || record->attr->max_stack ||
	    record->sample.chain.count < pf_max(longest->addresses, 1))
		return NULL;
	struct pf_words chain = record->sample.chain;
	uint64_t last = pf_record_word(record, chain, chain.count - 1);
	uint32_t addresses = 0, repeats = 0;
	for (size_t i = 0; i < chain.count; i++) {
		uint64_t word = pf_record_word(record, chain, i);
		addresses += word < PF_CONTEXT_FIRST;
		repeats += word == last;
	}
	if (addresses > longest->addresses)
		*longest = (struct longest_chain){ addresses };
	longest->ends_inside |= addresses == longest->addresses && repeats > 1;
	return NULL;
}

/* Whoever reads the recording proper will tell of any damage. */
static void measure_file(const char *path, struct longest_chain *longest)
{
	const bool never = false;
	struct pf_diag quiet;
	struct pf_stream *stream = NULL;
	struct pf_perfdata *data = NULL;
	pf_diag_init(&quiet, NULL, NULL, NULL);
	pf_error_destroy(pf_stream_create(path, &quiet, &stream)		       ?:
				 pf_perfdata_create(stream, path, NULL, &quiet, &data) ?:
				 pf_perfdata_run(data, measure, longest, &never));
	pf_perfdata_destroy(data);
	pf_stream_destroy(stream);
	pf_diag_deinit(&quiet);
}

/* Whether one would set a limit to it: 256, 255 or 1000. */
static bool is_round(uint32_t number)
{
	return !(number & (number - 1)) || !(number & (number + 1)) || number % 500 == 0;
}

/* The setting may have been changed since, so it counts only where the chains bear it out. */
static uint32_t judge(const struct pf_depth_limit *depth, struct longest_chain longest,
		      bool is_final)
{
	uint32_t length = longest.addresses;
	if (length == depth->setting)
		return length;
	if (length <= DEFAULT_LIMIT)
		return DEFAULT_LIMIT;
	if (!is_final)
		return is_round(length) && longest.ends_inside ? length : 0;
	return longest.ends_inside || (is_round(length) && depth->setting < length) ? length : 0;
}

uint32_t pf_depth_limit_review(struct pf_depth_limit *depth, const struct pf_record *record)
{
	struct longest_chain longest = { 0 };
	pf_error_destroy(measure(&longest, record));
	bool is_usual = longest.addresses <= DEFAULT_LIMIT &&
			(!depth->setting || depth->setting == DEFAULT_LIMIT);
	if (depth->path && (!is_usual || depth->file_size <= SMALL_FILE)) {
		measure_file(depth->path, &longest);
		depth->watch = UINT32_MAX;
		return judge(depth, longest, true);
	}
	depth->watch = pf_max(longest.addresses, DEFAULT_LIMIT + MARKERS) + 1;
	if (longest.addresses <= depth->longest)
		return depth->limit;
	depth->longest = longest.addresses;
	return longest.addresses > DEFAULT_LIMIT ? judge(depth, longest, false) : depth->limit;
}
