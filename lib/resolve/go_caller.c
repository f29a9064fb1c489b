/* A worker keeps each answer as its distance from the leaf, by a hash of the module and offsets. */
#include "resolve/go_caller.h"

#define NOBODY UINT64_C(0x8000000000000000)

static uint64_t find_distance(const struct pf_worker *worker, const struct pf_space_view *view,
			      uint64_t leaf, uint64_t next)
{
	struct pf_binary *binary = view->names->match.binary;
	uint64_t address;
	if (!pf_binary_address(binary, leaf + view->bias, &address))
		return NOBODY;
	uint64_t caller = pf_binary_go_skipped_caller(binary, address, address + (next - leaf),
						      worker->context->diag);
	return caller && caller != address ? caller - address : NOBODY;
}

uint64_t pf_go_caller_between(struct pf_worker *worker, const struct pf_space_view *view,
			      uint64_t leaf, uint64_t next)
{
	if (next - view->start >= view->len)
		return 0;
	const uint64_t pair[] = { view->tag, leaf + view->bias, next + view->bias };
	uint64_t key = pf_intern_hash(pair, sizeof(pair));
	uint64_t distance = pf_map_get(&worker->go_callers, key);
	if (!distance) {
		distance = find_distance(worker, view, leaf, next);
		if (!pf_map_set(&worker->go_callers, key, distance))
			pf_diag_nomem(worker->context->diag);
	}
	return distance == NOBODY ? 0 : leaf + distance;
}
