/* A snapshot is a reference to each space, which makes later mappings copy what they change. */
#include "tasks/batch.h"

void pf_batch_clear(struct pf_batch *batch, struct pf_tasks *tasks)
{
	for (size_t i = 0; i < batch->snapshots.len; i++) {
		const struct pf_snapshot *snapshot = &batch->snapshots.items[i];
		pf_space_release(&tasks->spaces, snapshot->user);
		pf_space_release(&tasks->spaces, snapshot->kernel);
		pf_tasks_release(tasks, snapshot->process);
	}
	batch->samples.len = batch->raw.len = batch->snapshots.len = 0;
	pf_arena_deinit(&batch->copies);
}

void pf_batch_deinit(struct pf_batch *batch, struct pf_tasks *tasks)
{
	pf_batch_clear(batch, tasks);
	free(batch->samples.items);
	free(batch->raw.items);
	free(batch->snapshots.items);
}

size_t pf_batch_size(const struct pf_batch *batch)
{
	return batch->samples.len * (sizeof(struct pf_sample) + sizeof(struct pf_raw_sample)) +
	       batch->snapshots.len * sizeof(struct pf_snapshot);
}

struct pf_raw_sample *pf_batch_add(struct pf_batch *batch, const struct pf_sample *sample)
{
	if (!pf_array_reserve(&batch->raw, batch->raw.len + 1) ||
	    !pf_array_push(&batch->samples, *sample))
		return NULL;
	struct pf_raw_sample *raw = &batch->raw.items[batch->raw.len++];
	*raw = (struct pf_raw_sample){ 0 };
	return raw;
}

/* Makes process->snapshot the index of one that is current. */
static bool take_snapshot(struct pf_batch *batch, struct pf_tasks *tasks,
			  struct pf_process *process)
{
	struct pf_snapshot now = { process, process->space, tasks->kernel.space };
	/* A space that is held cannot change without getting another address. */
	if (process->snapshot < batch->snapshots.len &&
	    memcmp(&batch->snapshots.items[process->snapshot], &now, sizeof(now)) == 0)
		return true;
	if (!pf_array_push(&batch->snapshots, now))
		return false;
	process->snapshot = batch->snapshots.len - 1;
	process->users++;
	pf_space_share(now.user);
	pf_space_share(now.kernel);
	return true;
}

bool pf_batch_attach(struct pf_batch *batch, struct pf_raw_sample *raw, struct pf_tasks *tasks,
		     const struct pf_thread *thread, const struct pf_record *record)
{
	struct pf_process *process = thread->process;
	batch->first_time =
		batch->snapshots.len ? pf_min(batch->first_time, record->time) : record->time;
	batch->last_time =
		batch->snapshots.len ? pf_max(batch->last_time, record->time) : record->time;
	if (!take_snapshot(batch, tasks, process))
		return false;
	raw->snapshot = process->snapshot;
	raw->time = record->time;
	/* Serials are never used twice, and an exec gives the thread a process with a newer one. */
	raw->thread = pf_max(thread->serial, process->serial);
	raw->attr = record->bytes ? record->attr : NULL;
	raw->record = record->bytes ?: (const void *)pf_record_copy(record, &batch->copies);
	return raw->record;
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
