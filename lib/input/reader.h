/* Readers that share their binaries, for work over many inputs. */
#pragma once

#include "base/error.h"

struct pf_binary_cache;

/* Like pf_reader_create(). @cache, which may be NULL, must outlive the reader. */
struct pf_error *pf_reader_create_shared(const char *path, const struct pf_reader_opts *opts,
					 struct pf_binary_cache *cache, struct pf_reader **ret);

PF_DEFINE_CLEANUP(pf_reader)
