/*
 * Follows a perf.data while perf writes it. Records come in the order of the file, which is not
 * that of time, and as soon as they are there: the processes that they tell of may be about to end.
 */
#pragma once

#include "perfdata/record.h"

struct pf_tail;

/* @offset is where the record lies in the file, or 0 if it is compressed. */
typedef struct pf_error *pf_tail_fn(void *context, const struct pf_record *record, uint64_t offset);

/* perf must have written the header of the file at @path by now. */
struct pf_error *pf_tail_create(const char *path, struct pf_tail **ret);
void pf_tail_destroy(struct pf_tail *tail);
PF_DEFINE_CLEANUP(pf_tail)
/* Calls @emit for each of the kernel's records that the file has gained. */
struct pf_error *pf_tail_read(struct pf_tail *tail, pf_tail_fn *emit, void *context);
/* The same once perf has ended. It is an error if perf did not finish the file. */
struct pf_error *pf_tail_finish(struct pf_tail *tail, pf_tail_fn *emit, void *context);
/* How many bytes of the file have been read. */
uint64_t pf_tail_size(const struct pf_tail *tail);
/*
 * Makes the record at @offset, if it is an MMAP2, name the build id of @mapping, or else its inode.
 * False with errno if the file cannot be written.
 */
bool pf_tail_correct(struct pf_tail *tail, uint64_t offset, const struct pf_perf_mapping *mapping);
