/* A snapshot holds no reference: what changes or ends after a sample is retired, and not freed. */
#include "tasks/batch.h"

#define AHEAD 16
#define FEW_SAMPLES 512
#define USUAL_SAMPLES 2048

void pf_batch_close(struct pf_batch *batch, struct pf_tasks *tasks)
{
	struct pf_retired empty = batch->retired;
	batch->retired = tasks->retired;
	tasks->retired = empty;
	tasks->batches++;
	batch->kernel = tasks->kernel.space;
	batch->kernel_version = tasks->kernel.version;
}

void pf_batch_clear(struct pf_batch *batch, struct pf_tasks *tasks)
{
	pf_tasks_free_retired(tasks, &batch->retired);
	batch->samples.len = batch->raw.len = batch->newcomers.len = batch->stacks =
		batch->record_bytes = 0;
	pf_arena_deinit(&batch->copies);
}

void pf_batch_deinit(struct pf_batch *batch, struct pf_tasks *tasks)
{
	pf_batch_clear(batch, tasks);
	free(batch->samples.items);
	free(batch->raw.items);
	free(batch->newcomers.items);
	free(batch->retired.spaces.items);
}

size_t pf_batch_size(const struct pf_batch *batch)
{
	return batch->samples.len * (sizeof(struct pf_sample) + sizeof(struct pf_raw_sample));
}

struct pf_raw_sample *pf_batch_add(struct pf_batch *batch, const struct pf_sample *sample)
{
	/* Growing step by step would copy them many times over. */
	size_t room = batch->raw.len == FEW_SAMPLES ? USUAL_SAMPLES : batch->raw.len + 1;
	if (!pf_array_reserve(&batch->raw, room) || !pf_array_reserve(&batch->samples, room) ||
	    !pf_array_push(&batch->samples, *sample))
		return NULL;
	struct pf_raw_sample *raw = &batch->raw.items[batch->raw.len++];
	pf_prefetch_to_write(raw, AHEAD * sizeof(*raw), sizeof(*raw));
	pf_prefetch_to_write(batch->samples.items + batch->samples.len, AHEAD * sizeof(*sample),
			     sizeof(*sample));
	*raw = (struct pf_raw_sample){ 0 };
	return raw;
}

bool pf_batch_attach(struct pf_batch *batch, struct pf_raw_sample *raw, struct pf_tasks *tasks,
		     const struct pf_thread *thread, const struct pf_record *record)
{
	const struct pf_perf_sample *sample = &record->sample;
	struct pf_process *process = thread->process;
	if (pf_unlikely(!process->is_space_sampled)) {
		if (!process->is_sampled && !pf_array_push(&batch->newcomers, process))
			return false;
		if (!process->is_sampled)
			process->first_batch = tasks->batches;
		process->is_sampled = process->is_space_sampled = true;
	}
	batch->first_time =
		batch->stacks++ ? pf_min(batch->first_time, record->time) : record->time;
	tasks->last_sampled = pf_max(tasks->last_sampled, record->time);
	raw->snapshot =
		(struct pf_snapshot){ process, process->space, process->version, process->epoch };
	raw->time = record->time;
	/* Serials are never used twice, and an exec gives the thread a process with a newer one. */
	raw->thread = pf_max(thread->serial, process->serial);
	if (!record->bytes)
		return (raw->record = pf_record_copy(record, &batch->copies));
	raw->record = record->bytes;
	raw->attr = record->attr;
	raw->size = pf_record_size(record->bytes, record->swap);
	batch->record_bytes += raw->size;
	if (sample->chain.count >= 2 && !sample->regs.count && !sample->branches.count &&
	    record->time == tasks->last_sampled) {
		raw->may_repeat = process->first_batch != tasks->batches;
		raw->chain_at = sample->chain.bytes - record->bytes;
		raw->chain_size = sample->chain.count * sizeof(uint64_t);
	}
	return true;
}

const struct pf_record *pf_raw_sample_record(const struct pf_raw_sample *raw, bool swap,
					     struct pf_record *room)
{
	if (!raw->attr)
		return raw->record;
	pf_record_parse(raw->record, raw->attr, swap, room);
	room->time = raw->time;
	return room;
}
