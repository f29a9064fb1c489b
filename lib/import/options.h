/*
 * What to do about options that ask for more than an input holds. None is passed over in silence.
 */
#pragma once

#include "stages/sink.h"

/* In these, @input is what the input is called in a sentence, such as "folded text". */

/* Fails if --off-cpu or --wall is among @flags and was given. */
struct pf_error *pf_import_refuse_waits(const struct pf_sink *sink, uint32_t flags,
					const char *input);
/* Fails if --weight FIELD or --field-frame was given. */
struct pf_error *pf_import_refuse_fields(const struct pf_sink *sink, const char *input);
/* Notes each option among @flags that was given: they only add detail, which @input lacks. */
void pf_import_note_unused(const struct pf_sink *sink, uint32_t flags, const char *input);
/* Notes each option for finding symbols or unwinding that was given: @input is past both. */
void pf_import_note_unresolved(const struct pf_sink *sink, const char *input);
