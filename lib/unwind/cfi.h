/*
 * Unwinding native code. libdw works out a binary's call-frame information for an address once;
 * the answer is kept as a small rule, which then takes a frame to its caller without libdw or a
 * lock.
 */
#pragma once

#include "base/intern.h"
#include "base/map.h"
#include "symbols/binary.h"
#include "unwind/machine.h"

/* How to leave the frame at one address. Addresses that unwind alike share one. */
struct pf_cfi_rule;

/* Holds the rules. A zeroed one is empty. One thread at a time may use it. */
struct pf_cfi_cache {
	struct pf_intern rules;
	/* The keys are the addresses of libdw's tables that proved damaged. */
	struct pf_map shunned;
};

void pf_cfi_cache_deinit(struct pf_cfi_cache *cache);

/*
 * The rule for @address, which is pf_regs_site() as pf_binary_address() converts it. @binary is
 * NULL for code without a file. This is slow: keep the result, which lives as long as @cache. It is
 * never NULL: code without call-frame information gets a rule that follows the frame pointer.
 */
const struct pf_cfi_rule *pf_cfi_find(struct pf_cfi_cache *cache, struct pf_binary *binary,
				      uint64_t address, struct pf_diag *diag);

/* For other sources of rules. A wild entry names a register that no machine has. */
enum pf_cfi_finding { PF_CFI_FOUND, PF_CFI_ABSENT, PF_CFI_WILD };
/* Fills @rule, of which only the arch is set, from @cfi, which may be NULL. */
enum pf_cfi_finding pf_cfi_read(struct pf_cfi_rule *rule, struct Dwarf_CFI_s *cfi, uint64_t address,
				struct pf_diag *diag);
/* The copy of @rule that lives as long as @cache. */
const struct pf_cfi_rule *pf_cfi_keep(struct pf_cfi_cache *cache, const struct pf_cfi_rule *rule,
				      struct pf_diag *diag);

/* Whether @rule stands in for missing information, so that the caller it gives may be false. */
bool pf_cfi_is_guess(const struct pf_cfi_rule *rule);
/* Whether the code is returned to without having made a call, so that its own pc names it. */
bool pf_cfi_is_trampoline(const struct pf_cfi_rule *rule);
/* Whether aarch64 code that is interrupted here has its return address in the link register. */
bool pf_cfi_returns_by_link(const struct pf_cfi_rule *rule);
/* Whether the address is the last byte of a call by which i386 code enters the vdso. */
bool pf_cfi_calls_vdso(const struct pf_cfi_rule *rule);

/*
 * Moves @regs from a frame to its caller. After any result but PF_STEP_OK the pc and the stack
 * pointer are as they were. A register that no rule mentions keeps its value.
 */
enum pf_step pf_cfi_step(const struct pf_cfi_rule *rule, struct pf_regs *regs,
			 const struct pf_stack_copy *stack);

/* The same by the frame pointer alone. A frame pointer of 0 gives PF_STEP_NO_RULE, not a root. */
enum pf_step pf_frame_pointer_step(struct pf_regs *regs, const struct pf_stack_copy *stack);
