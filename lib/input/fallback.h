/*
 * Which of a recording folder's files to read: the recording, or the profile that was saved of it.
 */
#pragma once

#include "input/reader.h"
#include "saved/binaries.h"

/* Where the reader, whose input is a folder, looks for a saved profile's binaries. */
struct pf_part_binaries pf_fallback_binaries(const struct pf_reader *reader);
/*
 * For a folder that has a saved profile: points the reader at that if the recording cannot be
 * opened, or would lose names on this machine. Call it before any file is opened.
 */
struct pf_error *pf_fallback_choose(struct pf_reader *reader);
