/* The rules of a filter, and their application to one profile's samples and stacks. */
#pragma once

#include "profile/profile.h"

/* What a filter has worked out about one profile, so that it matches each frame only once. */
struct pf_sieve;

/* Stands for a stack that a filter dropped. */
#define PF_STACK_DROPPED UINT32_MAX

/* @filter may be NULL. */
bool pf_filter_has(const struct pf_filter *filter, enum pf_rule rule);
/* Whether --only-pid lets @pid through. */
bool pf_filter_takes_pid(const struct pf_filter *filter, int64_t pid);
/* Whether --time lets a sample through that came @elapsed nanoseconds after the first. */
bool pf_filter_takes_time(const struct pf_filter *filter, uint64_t elapsed);
/* The first moment after @elapsed at which that answer may change, or UINT64_MAX. */
uint64_t pf_filter_next_edge(const struct pf_filter *filter, uint64_t elapsed);

struct pf_error *pf_sieve_create(const struct pf_filter *filter, struct pf_profile *profile,
				 struct pf_sieve **ret);
void pf_sieve_destroy(struct pf_sieve *sieve);
/* Whether --comm lets the thread through whose name has the string id @comm. */
struct pf_error *pf_sieve_takes_comm(struct pf_sieve *sieve, uint32_t comm, bool *ret);
/* Chooses and reshapes: replaces *@stack by another id, or by PF_STACK_DROPPED. */
struct pf_error *pf_sieve_apply(struct pf_sieve *sieve, uint32_t *stack);
