/* Seeded pseudo-random numbers, the same on every machine, so that a failure can be replayed. */
#pragma once

#include <stdint.h>

/* A number below @bound, from the high bits of a linear congruential generator. */
static inline uint32_t pf_test_random(uint64_t *state, uint32_t bound)
{
	*state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return (uint32_t)((*state >> 32) * bound >> 32);
}
