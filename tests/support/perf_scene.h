/*
 * The opening that most tests of built recordings share: process 10, "app", with /absent/a.so
 * mapped at 0x1000. No file has that name, so with --addrs a frame shows its offset in it.
 */
#pragma once

#include "support/perf_reading.h"

#define AT(time_, ...) ((struct pf_test_origin){ .time = (time_), .pid = 10, __VA_ARGS__ })
#define WITH_ADDRS(...) ((struct pf_reader_opts){ .flags = PF_READ_ADDRS, __VA_ARGS__ })
#define CYCLES(...) ((struct pf_test_event){ .name = "cycles", __VA_ARGS__ })

static inline void pf_test_scene(struct pf_test_perf *perf)
{
	if (!perf->event_count)
		pf_test_perf_event(perf, CYCLES());
	pf_test_perf_comm(perf, AT(1), "app", true);
	pf_test_perf_mmap(perf, AT(2), 0x1000, 0x1000, 0, "/absent/a.so");
}

/* A sample of one frame. */
static inline void pf_test_hit(struct pf_test_perf *perf, struct pf_test_origin at, uint64_t ip,
			       uint64_t period)
{
	pf_test_perf_sample(perf, &(struct pf_test_sample){ at, ip, period });
}
