/* The names of one map or jitdump: each is kept once, and together they tell who wrote the file. */
#pragma once

#include "base/intern.h"
#include "jit/code_table.h"
#include "jit/source.h"

/* A zeroed one is empty. Running out of memory sets names.failed. */
struct pf_name_pool {
	struct pf_intern names;
	bool from_jvm;
};

static inline uint32_t pf_name_pool_add(struct pf_name_pool *pool, const char *name, size_t len)
{
	pool->from_jvm = pool->from_jvm || pf_code_name_is_jvm(name, len);
	return pf_intern_add(&pool->names, name, len);
}

/* What is known of @address in @code, whose name is @id. */
static inline struct pf_jit_code pf_name_pool_code(const struct pf_name_pool *pool, uint32_t id,
						   const struct pf_code *code, uint64_t address)
{
	return (struct pf_jit_code){ address - code->start, code->end - code->start,
				     pf_code_name_role(pf_intern_bytes(&pool->names, id)) };
}

static inline void pf_name_pool_emit(const struct pf_name_pool *pool, uint32_t id,
				     struct pf_code_namer *namer, struct pf_diag *diag)
{
	namer->origin = pool->from_jvm && !namer->is_no_jvm ? PF_ORIGIN_JVM : PF_ORIGIN_OTHER;
	if (!pf_code_namer_emit(namer, pf_intern_bytes(&pool->names, id),
				pf_intern_len(&pool->names, id)))
		pf_diag_nomem(diag);
}
