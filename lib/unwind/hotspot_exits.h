/* Short words with which the files for each architecture write their rules. */
#pragma once

#include "unwind/hotspot_rule.h"

static inline struct pf_hotspot_value in(uint8_t reg, int32_t offset)
{
	return (struct pf_hotspot_value){ offset, reg, false };
}

static inline struct pf_hotspot_value at(uint8_t reg, int32_t offset)
{
	return (struct pf_hotspot_value){ offset, reg, true };
}

static inline void add_exit(struct pf_hotspot_rule *rule, struct pf_hotspot_value pc,
			    struct pf_hotspot_value sp, struct pf_hotspot_value fp)
{
	if (rule->exit_count < PF_HOTSPOT_MAX_EXITS)
		rule->exits[rule->exit_count++] = (struct pf_hotspot_exit){ pc, sp, fp };
}

/* The caller's stack begins @size bytes above @base. Below are the return address and fp. */
static inline void add_frame(struct pf_hotspot_rule *rule, uint8_t base, uint32_t size)
{
	int32_t top = (int32_t)pf_min(size, INT32_MAX);
	add_exit(rule, at(base, top - 8), in(base, top), at(base, top - 16));
}

/* Adapters and locals may have moved sp, so an interpreted frame at @fp keeps the caller's. */
static inline void add_interpreted_frame(struct pf_hotspot_rule *rule,
					 const struct pf_jvm_machine *machine, uint8_t fp)
{
	int32_t sender = -8 * (int32_t)pf_min(machine->sender_sp_slot, INT16_MAX);
	add_exit(rule, at(fp, 8), at(fp, sender), at(fp, 0));
}
