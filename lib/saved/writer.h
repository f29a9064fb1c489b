/* Writing one part of a saved profile, sample by sample. It takes memory by distinct stacks. */
#pragma once

#include "profile/profile.h"

/* Fewer than the format allows, so that a chunk's columns fit in the processor's cache. */
#define PF_ROWS_IN_CHUNK ((size_t)1 << 14)

struct pf_part_writer;

struct pf_part_opts {
	uint64_t input_size; /* Of the file that is being saved; 0 if there is none. */
	bool addresses;	     /* Keep absolute addresses. */
};

/* The part is appended to @file. The samples' ids are those of @profile, which may grow. */
struct pf_error *pf_part_writer_create(const struct pf_profile *profile, struct pf_part_opts opts,
				       struct pf_buf *file, struct pf_part_writer **ret);
void pf_part_writer_destroy(struct pf_part_writer *writer);
PF_DEFINE_CLEANUP(pf_part_writer)

/* @sample has no labels. */
struct pf_error *pf_part_writer_add(struct pf_part_writer *writer, const struct pf_sample *sample);
/* Keeps something that the read had to say. @level is an enum pf_message_level. */
void pf_part_writer_say(struct pf_part_writer *writer, unsigned int level, const char *text);
/* Writes what is known only at the end of an input, such as its losses, and ends the part. */
struct pf_error *pf_part_writer_finish(struct pf_part_writer *writer);
/* Takes the end off again, for more samples. The finished part must still be the file's last. */
void pf_part_writer_resume(struct pf_part_writer *writer);
