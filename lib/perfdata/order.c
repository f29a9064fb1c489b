/*
 * Deciding when records may leave the queue. perf marks the end of each round over the CPUs'
 * buffers, and a record can be a round late, so a marker releases only what is no later than the
 * newest time seen at the marker before. Without markers the queue is bounded by size.
 */
#include "perfdata/order.h"

#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <sys/mman.h>

#define MAX_QUEUE ((size_t)768 << 20)
/* The files of a folder have no rounds, but each is almost in order and we read them in step. */
#define FOLDER_QUEUE ((size_t)32 << 20)
#define FOLDER_QUEUE_PER_FILE ((size_t)4 << 20)
#define MAX_FOLDER_FILES 16384
#define PART_PREFIX "data."
/* Rounds can be tiny, and sorting pays only after this many bytes. */
#define MIN_SORT ((size_t)1 << 18)
/* A smaller file is not worth a thread. */
#define MIN_THREADED ((size_t)1 << 20)
/* Of a mapped file, this part may stay in memory after its use. */
#define SLACK_SHARE 64
#define MAX_SLACK ((uint64_t)8 << 20)
/* One is in use, and the others are read ahead. */
#define CHUNKS 4

/* A chunk is read by a job of its own, which waits for the job before it and for room. */
struct turn {
	struct pf_job job;
	struct pf_order *order;
	atomic_uint awaited;
	struct pf_chunk chunk;
	struct pf_block *recycling; /* For the job to take back. */
	struct pf_error *failure;
	PF_GAP(gap);
};

struct pf_order {
	struct pf_header *header;
	struct pf_diag *diag;
	struct pf_queue queue;
	PF_ARRAY(struct pf_segment) segments;
	uint64_t total_size;
	size_t queue_limit;
	size_t level; /* How full the queue last had to get before it released anything. */
	uint64_t round_newest, round_end, next_sort; /* The last two are offsets. */
	bool forced; /* Some records left before it was certain that they could. */
	bool warned, drained;

	uint64_t last_time; /* Of the last record that was handed out. */
	uint64_t busy_ns;
	struct pf_order_opts opts;
	struct turn turns[CHUNKS];

	/* The rest is the caller's thread's. */
	size_t taken; /* Chunks. */
	struct pf_block *released;
	bool reads_ahead;
};

PF_DEFINE_CLEANUP(pf_order)

/* The segment that is furthest behind, or NULL when all have ended. */
static struct pf_segment *next_segment(const struct pf_order *order)
{
	struct pf_segment *best = NULL;
	for (size_t i = 0; i < order->segments.len; i++) {
		struct pf_segment *segment = &order->segments.items[i];
		if (!segment->ended && (!best || segment->time < best->time))
			best = segment;
	}
	return best;
}

static void report_progress(const struct pf_order *order)
{
	uint64_t done = 0;
	for (size_t i = 0; i < order->segments.len; i++)
		done += order->segments.items[i].offset;
	if (!order->header->is_pipe)
		pf_diag_progress(order->diag, done, order->total_size);
}

/* Reads a little further, and releases what that allows. */
static struct pf_error *advance(struct pf_order *order)
{
	struct pf_queue *queue = &order->queue;
	struct pf_segment *segment = next_segment(order);
	bool round = false, ok = true;
	if (segment)
		PF_TRY(pf_segment_advance(segment, &round));
	if (!segment) {
		/* "perf inject" leaves the mark of a folder on a file that has all the samples. */
		if (order->header->is_directory && order->segments.len == 1 &&
		    !order->segments.items[0].has_samples)
			return pf_error_create(
				"it was recorded with --threads, and its samples are in files "
				"named data.N that are not beside it; name the whole folder");
		order->drained = true;
		ok = pf_queue_release(queue, UINT64_MAX);
	} else if (pf_queue_size(queue) > order->queue_limit && !pf_queue_has_released(queue)) {
		order->forced = true;
		ok = pf_queue_release_half(queue);
	} else if (round && order->segments.len == 1) {
		if (order->round_end >= order->next_sort && pf_queue_is_worth_sorting(queue)) {
			ok = pf_queue_release(queue, order->round_newest);
			order->next_sort = order->round_end + (segment->decoder ? 0 : MIN_SORT);
		}
		order->round_newest = queue->newest;
		order->round_end = segment->plain.block->origin + segment->plain.start;
	}
	return ok ? NULL : pf_error_nomem();
}

static void check_order(struct pf_order *order, const struct pf_entries *next)
{
	if (!next->len)
		return;
	uint64_t first = next->items[0].time;
	if (order->forced && !order->warned && first && first < order->last_time) {
		order->warned = true;
		pf_diag_warn(order->diag,
			     "the records are further out of time order than %zu MiB can mend, so "
			     "frames near a fork, exec or dlopen may be misnamed",
			     order->queue_limit >> 20);
	}
	order->last_time = next->items[next->len - 1].time;
}

/* Reads as much as the last chunk took away, so that reading keeps pace with the use of records. */
static struct pf_error *fill_chunk(struct pf_order *order, struct pf_chunk *chunk)
{
	struct pf_queue *queue = &order->queue;
	chunk->entries.len = 0;
	while (!order->drained && !pf_queue_has_released(queue)) {
		PF_TRY(advance(order));
		order->level = pf_queue_size(queue);
	}
	while (!order->drained && pf_queue_size(queue) < order->level)
		PF_TRY(advance(order));
	report_progress(order);
	if (!pf_queue_hand_out(queue, chunk))
		return pf_error_nomem();
	check_order(order, &chunk->entries);
	return NULL;
}

/* One of the two things that @turn waits for has happened. */
static void allow(struct turn *turn)
{
	if (--turn->awaited)
		return;
	turn->awaited = 2;
	pf_pool_submit(turn->order->opts.pool, &turn->job);
}

static void take_turn(void *context, unsigned int thread)
{
	struct turn *turn = context;
	struct pf_order *order = turn->order;
	uint64_t start = pf_clock_now();
	(void)thread;
	pf_queue_recycle(&order->queue, PF_TAKE(turn->recycling));
	turn->failure = fill_chunk(order, &turn->chunk);
	order->busy_ns += pf_clock_now() - start;
	if (order->reads_ahead && !turn->failure && turn->chunk.entries.len)
		allow(&order->turns[(turn - order->turns + 1) % CHUNKS]);
}

struct pf_error *pf_order_next(struct pf_order *order, const struct pf_chunk **ret)
{
	struct turn *turn = &order->turns[order->reads_ahead ? order->taken % CHUNKS : 0];
	if (order->reads_ahead) {
		struct turn *freed =
			order->taken ? &order->turns[(order->taken - 1) % CHUNKS] : turn;
		freed->recycling = PF_TAKE(order->released);
		allow(freed);
		pf_pool_wait(order->opts.pool, &turn->job);
	} else {
		turn->recycling = PF_TAKE(order->released);
		take_turn(turn, 0);
	}
	order->taken++;
	*ret = turn->chunk.entries.len ? &turn->chunk : NULL;
	return PF_TAKE(turn->failure);
}

void pf_order_release(struct pf_order *order, struct pf_block *spent)
{
	while (spent) {
		struct pf_block *block = spent;
		spent = block->next;
		block->next = order->released;
		order->released = block;
	}
}

uint64_t pf_order_time(const struct pf_order *order)
{
	return order->busy_ns;
}

static struct pf_segment *add_segment(struct pf_order *order)
{
	struct pf_segment segment = { order->header,
				      &order->queue,
				      order->diag,
				      .fd = -1,
				      .hook = &order->opts.before_change,
				      .end = UINT64_MAX,
				      .packed_size = UINT64_MAX };
	return pf_array_push(&order->segments, segment) ?
		       &order->segments.items[order->segments.len - 1] :
		       NULL;
}

static int is_part(const struct dirent *entry)
{
	const char *number = entry->d_name + strlen(PART_PREFIX);
	return pf_string_starts(entry->d_name, PART_PREFIX) && *number &&
	       !number[strspn(number, "0123456789")];
}

/* Adds the file data.@index of @dir. One that is not there is damage. */
static struct pf_error *add_part(struct pf_order *order, const char *dir, int index)
{
	PF_AUTO_FREE char *name = pf_string_format("%s/" PART_PREFIX "%d", dir, index);
	struct pf_segment *segment = add_segment(order);
	if (!name || !segment || !(segment->name = strdup(pf_path_base(name))))
		return pf_error_nomem();
	struct stat st;
	segment->fd = pf_file_open(name, &st);
	segment->ended = segment->fd < 0;
	if (segment->fd >= 0)
		order->total_size += st.st_size;
	else if (errno == ENOENT)
		pf_diag_damage(
			order->diag,
			pf_error_create("%s is missing, and its samples with it", segment->name));
	else
		return pf_error_system(errno, "cannot open %s", segment->name);
	return NULL;
}

/* Adds data.0 to the highest data.N beside @path. Nothing records how many there should be. */
static struct pf_error *add_parts(struct pf_order *order, const char *path)
{
	PF_AUTO_FREE char *dir = pf_path_dir(path);
	PF_AUTO_FREE struct dirent **entries = NULL;
	if (!dir)
		return pf_error_nomem();
	int count = scandir(dir, &entries, is_part, NULL);
	if (count < 0)
		return pf_error_system(errno, "cannot list the folder");
	long last = -1;
	for (int i = 0; i < count; i++) {
		long number = strtol(entries[i]->d_name + strlen(PART_PREFIX), NULL, 10);
		if (number < MAX_FOLDER_FILES)
			last = pf_max(last, number);
		free(entries[i]);
	}
	for (int i = 0; i <= last; i++)
		PF_TRY(add_part(order, dir, i));
	return NULL;
}

static struct pf_error *open_file(struct pf_order *order, struct pf_stream *stream,
				  const char *path)
{
	struct pf_header *header = order->header;
	struct pf_segment *segment = order->segments.items;
	PF_TRY(pf_stream_as_file(stream, &segment->fd, &order->total_size));
	PF_TRY(pf_header_read_file(header, segment->fd, order->total_size, order->diag));
	segment->offset = header->data_start;
	segment->end = header->data_end;
	segment->packed_size = pf_stream_packed_size(stream);
	/* A recorder that is still at work may change the file, and reading survives that. */
	if (!header->unfinished && segment->offset < order->total_size &&
	    order->total_size == (size_t)order->total_size) {
		void *map = mmap(NULL, order->total_size, PROT_READ, MAP_PRIVATE, segment->fd, 0);
		segment->map = map == MAP_FAILED ? NULL : map;
		segment->map_size = order->total_size;
		order->queue.slack = pf_min(order->total_size / SLACK_SHARE, MAX_SLACK);
	}
	if (header->is_directory && path && strcmp(pf_path_base(path), "data") == 0)
		PF_TRY(add_parts(order, path));
	if (order->segments.len == 1)
		return NULL;
	order->queue_limit =
		pf_min(FOLDER_QUEUE + order->segments.len * FOLDER_QUEUE_PER_FILE, MAX_QUEUE);
	return NULL;
}

struct pf_error *pf_order_create(struct pf_stream *stream, const char *path,
				 struct pf_header *header, const struct pf_order_opts *opts,
				 struct pf_diag *diag, struct pf_order **ret)
{
	PF_CLEANUP(pf_order_cleanup) struct pf_order *order = malloc(sizeof(*order));
	if (!order)
		return pf_error_nomem();
	*order = (struct pf_order){ header, diag, .queue_limit = MAX_QUEUE };
	for (struct turn *turn = order->turns; turn < order->turns + CHUNKS; turn++)
		*turn = (struct turn){ { take_turn, turn, PF_RANK_FEED }, order, 1 };
	if (opts)
		order->opts = *opts;
	const uint8_t *start;
	size_t len;
	PF_TRY(pf_stream_peek(stream, PF_PIPE_HEADER_SIZE, &start, &len));
	if (len < PF_PIPE_HEADER_SIZE)
		return pf_error_at(len, "the file ends before the end of its header");
	header->swap = pf_load_u64(start, false) != PF_PERF_MAGIC;
	if (pf_load_u64(start, header->swap) != PF_PERF_MAGIC)
		return pf_error_at(0, "this is not perf.data, which starts with PERFILE2");
	header->is_pipe =
		pf_load_u64(start + sizeof(uint64_t), header->swap) == PF_PIPE_HEADER_SIZE;
	struct pf_segment *segment = add_segment(order);
	if (!segment)
		return pf_error_nomem();
	if (header->is_pipe) {
		/* A pipe changes the header as it is read, so it gets no thread. */
		uint8_t skipped[PF_PIPE_HEADER_SIZE];
		PF_TRY(pf_stream_read(stream, skipped, sizeof(skipped), &len));
		segment->stream = stream;
		segment->offset = len;
	} else {
		PF_TRY(open_file(order, stream, path));
		order->reads_ahead = order->opts.pool && order->total_size > MIN_THREADED;
	}
	*ret = PF_TAKE(order);
	return NULL;
}

void pf_order_destroy(struct pf_order *order)
{
	if (!order)
		return;
	for (size_t i = 0; i < CHUNKS; i++) {
		pf_error_destroy(order->turns[i].failure);
		free(order->turns[i].chunk.entries.items);
	}
	for (size_t i = 0; i < order->segments.len; i++)
		pf_segment_deinit(&order->segments.items[i]);
	free(order->segments.items);
	pf_queue_deinit(&order->queue);
	free(order);
}
