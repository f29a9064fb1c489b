/*
 * Applies HotSpot's frame rules and checks what they give. A method returns only to a call site
 * that the log lists, to the interpreter, or to a stub that calls Java; an interpreted frame holds
 * a known method and a position within it. Where a rule has several exits, the first whose caller
 * passes, and can itself be left, is taken.
 */
#include "unwind/hotspot.h"

#include "unwind/hotspot_rule.h"

#define WORD sizeof(uint64_t)
/* Of the stack, wherever compiled code is called. */
#define CALL_ALIGNMENT 16
/* No frame is as large, so an address this far past the copy is no part of the stack. */
#define MAX_FRAME ((uint64_t)1 << 20)

/* What is known of one pc, for a time. */
struct site {
	uint64_t from, until;
	const struct pf_jvm_code *code;
	bool is_call;	 /* Java code may return here. */
	bool is_deopt;	 /* It stands in for the true return address. */
	bool is_barrier; /* It stands in for the frames of a virtual thread. */
	bool calls_java; /* It is in a stub by which native code does. */
	struct pf_hotspot_rule rule;
};

/* The registers that change from frame to frame. Trial steps copy it, so it is small. */
struct state {
	uint64_t pc, sp, fp;
	bool has_fp, is_return;
	bool has_others; /* The other registers are still those that the step began with. */
};

struct walk {
	struct pf_hotspot_walker *walker;
	const struct pf_jvm_log *log;
	const struct pf_hotspot_sample *sample;
	const struct pf_regs *regs;
};

void pf_hotspot_walker_deinit(struct pf_hotspot_walker *walker)
{
	pf_map_deinit(&walker->sites);
	pf_map_deinit(&walker->places);
	pf_arena_deinit(&walker->arena);
}

bool pf_hotspot_can_walk(const struct pf_jvm_log *log, enum pf_jvm_note *ret)
{
	bool has_rules = pf_hotspot_rules(&log->machine);
	*ret = has_rules ? PF_JVM_NOTE_NO_LAYOUT : PF_JVM_NOTE_NO_WALKER;
	return has_rules && log->machine.flags & PF_JVM_KNOWN;
}

/* These stubs copy a virtual thread's frames back from the heap. */
static bool is_thaw(const struct pf_jvm_code *code)
{
	return code && code->name &&
	       (pf_string_starts(code->name, "Cont thaw") || pf_string_starts(code->name, "cont_"));
}

size_t pf_hotspot_find_barriers(const struct pf_jvm_log *log, uint64_t *ret, size_t room)
{
	size_t count = 0;
	for (size_t i = 0; i < log->codes.codes.len && count < room; i++)
		if (is_thaw(pf_jvm_code_of(&log->codes.codes.items[i])))
			ret[count++] = log->codes.codes.items[i].start;
	return count;
}

static void study_site(const struct walk *walk, const struct state *state, struct site *site)
{
	const struct pf_jvm_log *log = walk->log;
	uint64_t time = walk->sample->time;
	struct pf_jvm_match match = pf_jvm_find_code(log, state->pc - state->is_return, time);
	struct pf_jvm_code *code = match.code;
	*site = (struct site){ time, match.until, code };
	if (state->is_return) {
		struct pf_jvm_match at = pf_jvm_find_code(log, state->pc, time);
		site->is_barrier = is_thaw(at.code) && at.code->start == state->pc;
		site->until = pf_min(site->until, at.until);
	}
	pf_hotspot_rule_fn *find_rule = pf_hotspot_rules(&log->machine);
	if (!code || !find_rule)
		return;
	uint64_t offset = state->pc - code->start;
	find_rule(&log->machine, code, offset, state->is_return, &site->rule);
	if (code->name) {
		bool is_upcall =
			site->rule.serves_native && pf_string_starts(code->name, "upcall_stub");
		site->calls_java = is_upcall || pf_string_starts(code->name, "call_stub");
		site->is_call = is_upcall || code->flags & PF_JVM_INTERPRETER ||
				state->pc == log->machine.call_return;
	} else if (state->is_return) {
		const struct pf_jvm_span *span = pf_jvm_find_span(log, code, offset - 1);
		bool is_listed = span && span->end == offset;
		site->is_call = is_listed || code->flags & PF_JVM_NATIVE;
		site->is_deopt = offset == code->deopt || offset == code->deopt_handle;
		/* At a call that the JVM lists, nothing has been pushed. */
		if (is_listed)
			site->rule.exit_count = pf_min(site->rule.exit_count, 1);
	}
}

/* Return addresses recur, so they are kept. Other pcs go into @scratch. */
static inline const struct site *find_site(const struct walk *walk, const struct state *state,
					   struct site *scratch)
{
	struct pf_hotspot_walker *walker = walk->walker;
	uint64_t time = walk->sample->time;
	struct site *site = state->is_return ? pf_map_get_pointer(&walker->sites, state->pc) : NULL;
	if (pf_likely(site && time >= site->from && time < site->until))
		return site;
	study_site(walk, state, site ? site : scratch);
	if (site)
		return site;
	if (state->is_return && scratch->code) {
		site = pf_arena_copy(&walker->arena, scratch, sizeof(*site));
		if (!site || !pf_map_set_pointer(&walker->sites, state->pc, site))
			pf_diag_nomem(walk->log->diag);
	}
	return scratch;
}

static inline enum pf_hotspot_step load(const struct walk *walk, uint64_t address, uint64_t *ret)
{
	const struct pf_stack_copy *stack = walk->sample->stack;
	if (pf_stack_copy_read(stack, address, WORD, ret))
		return PF_HOTSPOT_OK;
	return address - stack->start < stack->len + MAX_FRAME ? PF_HOTSPOT_PAST_COPY :
								 PF_HOTSPOT_UNVERIFIED;
}

static inline bool get_register(const struct walk *walk, const struct state *state,
				unsigned int number, uint64_t *ret)
{
	const struct pf_regs *regs = walk->regs;
	if (number == regs->machine.sp) {
		*ret = state->sp;
		return true;
	}
	if (number == regs->machine.fp) {
		*ret = state->fp;
		return state->has_fp;
	}
	bool is_known = state->has_others && pf_regs_has(regs, number);
	*ret = is_known ? regs->value[number] : 0;
	return is_known;
}

static inline enum pf_hotspot_step evaluate(const struct walk *walk, const struct state *state,
					    struct pf_hotspot_value value, uint64_t *ret)
{
	if (!get_register(walk, state, value.reg, ret))
		return PF_HOTSPOT_UNVERIFIED;
	*ret += (uint64_t)(int64_t)value.offset;
	return value.is_loaded ? load(walk, *ret, ret) : PF_HOTSPOT_OK;
}

/* Reads a slot of the frame at the frame pointer, unless that has not been pushed yet. */
static enum pf_hotspot_step load_slot(const struct walk *walk, const struct state *state,
				      uint64_t slot, uint64_t *ret)
{
	uint64_t address = state->fp - slot * WORD;
	if (!state->has_fp || address < state->sp)
		return PF_HOTSPOT_UNVERIFIED;
	return load(walk, address, ret);
}

static bool is_within(const struct pf_jvm_place *place, uint64_t bytecode)
{
	return bytecode - place->bytecodes <= place->size;
}

static inline struct pf_jvm_places find_places(const struct walk *walk, uint64_t address)
{
	struct pf_map *known = &walk->walker->places;
	uint64_t packed = pf_map_get(known, address);
	if (pf_likely(packed))
		return (struct pf_jvm_places){ packed >> 32, (uint32_t)packed };
	struct pf_jvm_places places = pf_jvm_find_places(walk->log, address);
	if (places.count &&
	    !pf_map_set(known, address, (uint64_t)places.first << 32 | places.count))
		pf_diag_nomem(walk->log->diag);
	return places;
}

/* Names an interpreted frame. One that is sound may still have to stay without a name. */
static enum pf_hotspot_step identify(const struct walk *walk, const struct pf_hotspot_rule *rule,
				     const struct state *state, struct pf_hotspot_frame *frame)
{
	const struct pf_jvm_machine *machine = &walk->log->machine;
	uint64_t method, position = 0, running;
	bool has_frame = rule->shape == PF_HOTSPOT_INTERPRETED, has_position = false;
	if (!(machine->flags & PF_JVM_ADDRESSES))
		return PF_HOTSPOT_OK;
	get_register(walk, state, rule->method_reg, &method);
	if (has_frame) {
		enum pf_hotspot_step step = load_slot(walk, state, machine->method_slot, &method);
		if (step && (state->is_return || step == PF_HOTSPOT_PAST_COPY))
			return step;
		has_position = !load_slot(walk, state, machine->bytecode_slot, &position);
	}
	struct pf_jvm_places places = find_places(walk, method);
	const struct pf_jvm_place *place =
		pf_jvm_choose_place(walk->log, places, walk->sample->time);
	/* A position in other bytecodes means that the address has gone to another method. */
	if (!place || (has_position && place->size && !is_within(place, position)))
		return places.count || !has_frame ? PF_HOTSPOT_OK : PF_HOTSPOT_UNVERIFIED;
	if (has_position && !state->is_return &&
	    get_register(walk, state, rule->bytecode_reg, &running) && is_within(place, running))
		position = running;
	frame->place = place;
	frame->bytecode = is_within(place, position) ? position - place->bytecodes : 0;
	return PF_HOTSPOT_OK;
}

/* Checks that @state can be a caller, and undoes deoptimization's change to its pc. */
static enum pf_hotspot_step land(const struct walk *walk, struct state *state, bool needs_call)
{
	struct site scratch;
	const struct site *site = find_site(walk, state, &scratch);
	const struct pf_jvm_code *code = site->code;
	if (site->is_barrier)
		return PF_HOTSPOT_VIRTUAL;
	if (!code)
		return PF_HOTSPOT_UNLOGGED;
	if (!site->is_deopt)
		return site->is_call || !needs_call ? PF_HOTSPOT_OK : PF_HOTSPOT_UNVERIFIED;
	enum pf_hotspot_step step = load(walk, state->sp + code->original_pc, &state->pc);
	state->pc &= walk->regs->code_mask;
	return step || state->pc - code->start - 1 < code->size ? step : PF_HOTSPOT_UNVERIFIED;
}

static enum pf_hotspot_step take_exit(const struct walk *walk, const struct site *site,
				      const struct pf_hotspot_exit *exit, const struct state *state,
				      struct state *ret)
{
	/* Java code saves no register for its caller but the frame pointer. Helpers do. */
	bool is_helper = site->rule.shape == PF_HOTSPOT_STUB && !site->calls_java;
	*ret = (struct state){ .is_return = true, .has_others = state->has_others && is_helper };
	enum pf_hotspot_step step = evaluate(walk, state, exit->pc, &ret->pc);
	if (!step)
		step = evaluate(walk, state, exit->sp, &ret->sp);
	if (step)
		return step;
	ret->pc &= walk->regs->code_mask;
	/*
	 * Only a register, which the step then forgets, can lead on from a caller without a frame.
	 */
	const struct pf_machine *machine = &walk->regs->machine;
	bool is_forgotten = !exit->pc.is_loaded && !is_helper && exit->pc.reg != machine->sp &&
			    exit->pc.reg != machine->fp;
	bool must_rise = state->is_return && !is_forgotten;
	ret->has_fp = !evaluate(walk, state, exit->fp, &ret->fp);
	if (ret->sp < state->sp + must_rise || ret->sp - state->sp > MAX_FRAME ||
	    ret->sp % (site->rule.shape == PF_HOTSPOT_COMPILED ? CALL_ALIGNMENT : WORD))
		return PF_HOTSPOT_UNVERIFIED;
	if (!pf_hotspot_owns(walk->log, ret->pc))
		return site->calls_java || site->rule.serves_native ? PF_HOTSPOT_OK :
								      PF_HOTSPOT_UNVERIFIED;
	/* Helpers are called from places that the JVM keeps no list of. */
	return site->calls_java ? PF_HOTSPOT_UNVERIFIED : land(walk, ret, !is_helper);
}

/* Leaves a frame by the first exit from *@index on that works, and sets *@index to that. */
static enum pf_hotspot_step leave(const struct walk *walk, const struct site *site,
				  const struct state *state, size_t *index, struct state *ret)
{
	enum pf_hotspot_step likeliest = PF_HOTSPOT_UNVERIFIED;
	for (; *index < site->rule.exit_count; ++*index) {
		enum pf_hotspot_step step =
			take_exit(walk, site, &site->rule.exits[*index], state, ret);
		if (!step || step == PF_HOTSPOT_VIRTUAL)
			return step;
		if (!*index)
			likeliest = step;
		/* If the likeliest caller is out of sight, another that passes is a stale one. */
		if (likeliest == PF_HOTSPOT_PAST_COPY)
			break;
	}
	return likeliest;
}

/* Whether the frame in @state gives no reason to doubt the step that led to it. */
static bool is_plausible(const struct walk *walk, const struct state *state, bool is_likeliest)
{
	struct site scratch;
	struct pf_hotspot_frame frame;
	struct state caller;
	size_t index = 0;
	if (!pf_hotspot_owns(walk->log, state->pc))
		return true;
	const struct site *site = find_site(walk, state, &scratch);
	enum pf_hotspot_step step = site->rule.shape == PF_HOTSPOT_INTERPRETED ?
					    identify(walk, &site->rule, state, &frame) :
					    PF_HOTSPOT_OK;
	if (!step)
		step = leave(walk, site, state, &index, &caller);
	return step != PF_HOTSPOT_UNVERIFIED && (step != PF_HOTSPOT_UNLOGGED || is_likeliest);
}

/* Only a method that has made a call is sure of its frame. Other steps need a second opinion. */
static enum pf_hotspot_step leave_checked(const struct walk *walk, const struct site *site,
					  struct state *state, struct pf_hotspot_frame *frame)
{
	bool is_sure = state->is_return && site->is_call;
	for (size_t index = 0;; index++) {
		struct state caller;
		enum pf_hotspot_step step = leave(walk, site, state, &index, &caller);
		if (step)
			return step;
		if ((is_sure && !index) || is_plausible(walk, &caller, !index)) {
			if (site->rule.exits[index].is_glue)
				frame->kind = PF_HOTSPOT_FRAME_NONE;
			*state = caller;
			return PF_HOTSPOT_OK;
		}
	}
}

/* The VM notes, in the frame that calls Java, where the thread last left Java. */
static enum pf_hotspot_step skip_native(const struct walk *walk, struct state *state)
{
	const struct pf_jvm_machine *machine = &walk->log->machine;
	struct state older = { .has_fp = true, .is_return = true };
	uint64_t wrapper;
	enum pf_hotspot_step step = load_slot(walk, state, machine->wrapper_slot, &wrapper);
	if (!step)
		step = wrapper > state->fp ? load(walk, wrapper + machine->anchor_sp, &older.sp) :
					     PF_HOTSPOT_UNVERIFIED;
	if (step || !older.sp)
		return step ? step : PF_HOTSPOT_ROOT;
	step = load(walk, wrapper + machine->anchor_fp, &older.fp);
	if (!step)
		step = load(walk, wrapper + machine->anchor_pc, &older.pc);
	/* The pc is filled in only when the VM needs it. Until then it is the return address. */
	if (!step && !older.pc)
		step = load(walk, older.sp - WORD, &older.pc);
	if (step)
		return step;
	older.pc &= walk->regs->code_mask;
	if (older.sp <= wrapper || !pf_hotspot_owns(walk->log, older.pc))
		return PF_HOTSPOT_UNVERIFIED;
	*state = older;
	return land(walk, state, false);
}

/*
 * Only an intrinsic such as Math.sin makes a call without a frame. Its helper may have overwritten
 * the method's register, and then stands right under the caller, as it does in compiled code.
 */
static bool is_nameless_intrinsic(const struct site *site, const struct state *state,
				  const struct pf_hotspot_frame *frame)
{
	return site->rule.shape == PF_HOTSPOT_ENTERING && state->is_return && !frame->place;
}

static enum pf_hotspot_step step_state(const struct walk *walk, struct state *state,
				       struct pf_hotspot_frame *frame)
{
	struct site scratch;
	const struct site *site = find_site(walk, state, &scratch);
	if (!site->code)
		return PF_HOTSPOT_UNLOGGED;
	if (site->rule.shape == PF_HOTSPOT_STUB) {
		if (is_thaw(site->code))
			return PF_HOTSPOT_VIRTUAL;
		if (walk->sample->skips_native && state->pc == walk->log->machine.call_return)
			return skip_native(walk, state);
	} else if (site->rule.shape == PF_HOTSPOT_LEFT) {
		frame->kind = PF_HOTSPOT_FRAME_NONE;
	} else {
		enum pf_hotspot_step step = site->rule.shape == PF_HOTSPOT_COMPILED ?
						    PF_HOTSPOT_OK :
						    identify(walk, &site->rule, state, frame);
		/* An interpreted frame that cannot be read is lost with the rest. */
		bool is_hidden = step || is_nameless_intrinsic(site, state, frame);
		frame->kind = is_hidden ? PF_HOTSPOT_FRAME_NONE : PF_HOTSPOT_FRAME_JAVA;
		if (step)
			return step;
	}
	return leave_checked(walk, site, state, frame);
}

enum pf_hotspot_step pf_hotspot_step(struct pf_hotspot_walker *walker,
				     const struct pf_hotspot_sample *sample, struct pf_regs *regs,
				     struct pf_hotspot_frame *ret)
{
	if (pf_unlikely(walker->log_size != walker->log->offset)) {
		pf_hotspot_walker_deinit(walker);
		*walker = (struct pf_hotspot_walker){ walker->log, walker->log->offset };
	}
	const struct walk walk = { walker, walker->log, sample, regs };
	const unsigned int fp = regs->machine.fp;
	struct state state = { regs->pc,	pf_regs_sp(regs),
			       regs->value[fp], pf_regs_has(regs, fp),
			       regs->is_return, .has_others = true };
	*ret = (struct pf_hotspot_frame){ PF_HOTSPOT_FRAME_STUB };
	enum pf_hotspot_step step = step_state(&walk, &state, ret);
	if (step)
		return step;
	if (!state.has_others)
		regs->valid = 0;
	pf_regs_set(regs, regs->machine.sp, state.sp);
	pf_regs_set(regs, fp, state.fp);
	if (!state.has_fp)
		pf_regs_forget(regs, fp);
	pf_regs_return(regs, state.pc, state.sp);
	return PF_HOTSPOT_OK;
}
