/*
 * Fuzz targets. tests/fuzz/NAME.c defines the function below; tests/fuzz/run links it with
 * libFuzzer, and "make check" replays tests/fuzz/corpus/NAME through it.
 */
#pragma once

#include "perfflame.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file in memory that holds @data until the next call. */
const char *pf_fuzz_file(const uint8_t *data, size_t size);
/* Reads @data as an input and, if that works, writes it as folded text to nowhere. */
void pf_fuzz_read(const uint8_t *data, size_t size, const struct pf_reader_opts *opts);
/* The same for a file or a folder. @cache may be NULL. */
struct pf_binary_cache;
void pf_fuzz_read_path(const char *path, const struct pf_reader_opts *opts,
		       struct pf_binary_cache *cache);
