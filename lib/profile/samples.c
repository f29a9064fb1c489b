/* Packing the sample table's blocks, and reading them by row. */
#include "profile/samples.h"

#include <endian.h>

/* A value that starts within a byte must end within the same word. Wider ones take a whole word. */
#define WIDEST_PACKED 56

struct packed_column {
	uint64_t least;
	uint32_t start; /* In bytes. */
	uint32_t width; /* In bits. */
};

/* Its values are little-endian, and a word of slack follows them, so each is one load. */
struct pf_sample_block {
	struct packed_column columns[PF_SAMPLE_COLUMNS];
	uint8_t bytes[];
};

void pf_samples_deinit(struct pf_samples *samples)
{
	pf_intern_deinit(&samples->threads);
	free(samples->blocks.items);
	free(samples->open);
	pf_arena_deinit(&samples->arena);
	*samples = (struct pf_samples){ 0 };
}

/* Values are compared as signed, so that PF_ABSENT lies next to 0. */
static struct packed_column measure(const uint64_t *values, uint32_t start)
{
	int64_t least = (int64_t)values[0], most = least;
	for (size_t i = 1; i < PF_SAMPLES_BLOCK; i++) {
		least = pf_min(least, (int64_t)values[i]);
		most = pf_max(most, (int64_t)values[i]);
	}
	struct packed_column column = { least, start };
	for (uint64_t range = (uint64_t)most - least; range; range >>= 1)
		column.width++;
	if (column.width > WIDEST_PACKED)
		column.width = 64;
	return column;
}

static void pack(const struct packed_column *column, const uint64_t *values, uint8_t *bytes)
{
	uint64_t bits = 0;
	for (size_t row = 0, filled = 0; column->width && row < PF_SAMPLES_BLOCK; row++) {
		bits |= (values[row] - column->least) << filled;
		uint64_t word = htole64(bits);
		memcpy(bytes, &word, sizeof(word));
		filled += column->width;
		bytes += filled / 8;
		bits = filled < 64 ? bits >> (filled - filled % 8) : 0;
		filled %= 8;
	}
}

static bool close_block(struct pf_samples *samples)
{
	struct pf_sample_block head;
	uint32_t size = 0;
	for (size_t i = 0; i < PF_SAMPLE_COLUMNS; i++) {
		head.columns[i] = measure(samples->open[i], size);
		size += head.columns[i].width * (PF_SAMPLES_BLOCK / 8);
	}
	struct pf_sample_block *block =
		pf_arena_zalloc(&samples->arena, sizeof(head) + size + sizeof(uint64_t));
	if (!block || !pf_array_push(&samples->blocks, block))
		return false;
	*block = head;
	for (size_t i = 0; i < PF_SAMPLE_COLUMNS; i++)
		pack(&head.columns[i], samples->open[i], block->bytes + head.columns[i].start);
	return true;
}

bool pf_samples_add(struct pf_samples *samples, const struct pf_sample *sample)
{
	size_t row = samples->len % PF_SAMPLES_BLOCK;
	if (!samples->open && !(samples->open = calloc(PF_SAMPLE_COLUMNS, sizeof(*samples->open))))
		return false;
	struct pf_sample_thread thread = { sample->pid, sample->tid, sample->comm };
	const uint64_t values[PF_SAMPLE_COLUMNS] = {
		[PF_COLUMN_TIME] = sample->time,
		[PF_COLUMN_THREAD] = pf_intern_add(&samples->threads, &thread, sizeof(thread)),
		[PF_COLUMN_CPU] = sample->cpu,
		[PF_COLUMN_EVENT] = sample->event,
		[PF_COLUMN_STACK] = sample->stack,
		[PF_COLUMN_WEIGHT] = sample->tally.weight,
		[PF_COLUMN_COUNT] = sample->tally.count,
		[PF_COLUMN_TRUNCATED] = sample->truncated,
		[PF_COLUMN_UNNAMED] = sample->unnamed,
		[PF_COLUMN_STITCHED] = sample->stitched,
		[PF_COLUMN_TYPE] = sample->type,
		[PF_COLUMN_TASK] = sample->task,
		[PF_COLUMN_DECIMALS] = sample->decimals,
		[PF_COLUMN_VALUES] = sample->values,
	};
	for (size_t i = 0; i < PF_SAMPLE_COLUMNS; i++)
		samples->open[i][row] = values[i];
	if (samples->threads.failed || (row + 1 == PF_SAMPLES_BLOCK && !close_block(samples)))
		return false;
	samples->len++;
	return true;
}

uint64_t pf_samples_value(const struct pf_samples *samples, enum pf_sample_column column,
			  size_t index)
{
	size_t row = index % PF_SAMPLES_BLOCK;
	if (index / PF_SAMPLES_BLOCK == samples->blocks.len)
		return samples->open[column][row];
	const struct pf_sample_block *block = samples->blocks.items[index / PF_SAMPLES_BLOCK];
	const struct packed_column *packed = &block->columns[column];
	if (!packed->width)
		return packed->least;
	uint64_t word;
	size_t bit = row * packed->width;
	memcpy(&word, block->bytes + packed->start + bit / 8, sizeof(word));
	return packed->least + (le64toh(word) >> bit % 8 & UINT64_MAX >> (64 - packed->width));
}

struct pf_sample pf_samples_get(const struct pf_samples *samples, size_t index)
{
	uint64_t values[PF_SAMPLE_COLUMNS];
	for (size_t i = 0; i < PF_SAMPLE_COLUMNS; i++)
		values[i] = pf_samples_value(samples, i, index);
	const struct pf_sample_thread *thread =
		pf_samples_thread(samples, values[PF_COLUMN_THREAD]);
	return (struct pf_sample){
		.time = (int64_t)values[PF_COLUMN_TIME],
		.pid = thread->pid,
		.tid = thread->tid,
		.cpu = (int64_t)values[PF_COLUMN_CPU],
		.tally = { values[PF_COLUMN_COUNT], values[PF_COLUMN_WEIGHT] },
		.event = values[PF_COLUMN_EVENT],
		.comm = thread->comm,
		.stack = values[PF_COLUMN_STACK],
		.truncated = values[PF_COLUMN_TRUNCATED],
		.unnamed = values[PF_COLUMN_UNNAMED],
		.task = values[PF_COLUMN_TASK],
		.values = values[PF_COLUMN_VALUES],
		.type = values[PF_COLUMN_TYPE],
		.decimals = values[PF_COLUMN_DECIMALS],
		.stitched = values[PF_COLUMN_STITCHED],
	};
}
