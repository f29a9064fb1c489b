/*
 * HotSpot's frames on x86-64. A caller's frame is complete, so its size or rbp leads on. An
 * interrupted one may be half built or half removed, which the instructions around the pc tell.
 */
#include "unwind/hotspot_exits.h"

#define RAX PF_X86_64_RAX
#define RBX PF_X86_64_RBX
#define RBP PF_X86_64_RBP
#define RSP PF_X86_64_RSP
#define R13 PF_X86_64_R13

#define PUSH 0x50 /* Plus the register's number. */
#define POP 0x58
#define POP_RBP 0x5d
#define RET 0xc3
#define LEAVE 0xc9
#define ENTER "\x55\x48\x8b\xec" /* push rbp; mov rbp, rsp */

/* How far from their start the sequences below are sought, in bytes. */
#define MAX_PROLOGUE 160
#define MAX_EPILOGUE 24
#define MAX_PREAMBLE 16
#define MAX_TAIL 128

#define NOWHERE SIZE_MAX
#define FIND(bytes, limit, pattern) find(bytes, limit, pattern, sizeof(pattern) - 1)
#define TAKE(bytes, pattern, len) take(bytes, pattern, sizeof(pattern) - 1, len)

/* Where @pattern first is, if it starts within @limit bytes. */
static size_t find(struct pf_jvm_bytes bytes, size_t limit, const char *pattern, size_t len)
{
	size_t span = limit < bytes.len ? pf_min(bytes.len, limit + len) : bytes.len;
	const uint8_t *at = span ? memmem(bytes.data, span, pattern, len) : NULL;
	return at ? (size_t)(at - bytes.data) : NOWHERE;
}

/* Moves past an instruction of @len bytes, if it starts with @pattern. */
static bool take(struct pf_jvm_bytes *bytes, const char *pattern, size_t pattern_len, size_t len)
{
	if (bytes->len < len || memcmp(bytes->data, pattern, pattern_len) != 0)
		return false;
	bytes->data += len;
	bytes->len -= len;
	return true;
}

/* Moves past an add or a sub, as @modrm says, of exactly @amount to rsp. */
static bool take_adjustment(struct pf_jvm_bytes *bytes, char modrm, uint32_t amount)
{
	const char narrow[] = { 0x48, (char)0x83, modrm, (char)amount };
	const char wide[] = { 0x48,
			      (char)0x81,
			      modrm,
			      (char)amount,
			      (char)(amount >> 8),
			      (char)(amount >> 16),
			      (char)(amount >> 24) };
	return (amount <= INT8_MAX && take(bytes, narrow, sizeof(narrow), sizeof(narrow))) ||
	       take(bytes, wide, sizeof(wide), sizeof(wide));
}

/* The return address is @depth bytes up the stack, and rbp is still the caller's. */
static void add_frameless(struct pf_hotspot_rule *rule, int32_t depth)
{
	add_exit(rule, at(RSP, depth), in(RSP, depth + 8), in(RBP, 0));
}

/* add rsp, N; pop rbp; perhaps the return poll; and then a ret, or a jump to throw. */
static bool match_epilogue(const struct pf_jvm_code *code, uint64_t offset,
			   struct pf_hotspot_rule *rule)
{
	for (size_t back = 1; back <= pf_min(offset, MAX_EPILOGUE); back++) {
		struct pf_jvm_bytes bytes = pf_jvm_find_bytes(code, offset - back);
		const uint8_t *start = bytes.data;
		if (!take_adjustment(&bytes, (char)0xc4, code->frame_size - 16))
			continue;
		size_t pop = bytes.data - start;
		if (!TAKE(&bytes, "\x5d", 1))
			continue;
		/* Before JDK 16: perhaps mov r10, ...; and then test [r10] or [rip + N], eax. */
		if (TAKE(&bytes, "\x4d\x8b\x97", 7) || TAKE(&bytes, "\x4d\x8b\x57", 4) ||
		    TAKE(&bytes, "\x49\xba", 10))
			TAKE(&bytes, "\x41\x85\x02", 3);
		TAKE(&bytes, "\x85\x05", 6);
		/* cmp rsp, [r15 + N]; ja */
		if (TAKE(&bytes, "\x49\x3b\x67", 4) || TAKE(&bytes, "\x49\x3b\xa7", 7))
			(void)(TAKE(&bytes, "\x0f\x87", 6) || TAKE(&bytes, "\x77", 2));
		if (back < pop || back > (size_t)(bytes.data - start))
			continue;
		if (back == pop)
			add_frame(rule, RSP, 16);
		else
			add_frameless(rule, 0);
		return true;
	}
	return false;
}

/* Either push rbp; sub rsp, N, or sub rsp, N + 8; mov [rsp + N], rbp. */
static bool match_prologue(const struct pf_jvm_code *code, uint64_t offset,
			   struct pf_hotspot_rule *rule)
{
	struct pf_jvm_bytes head = pf_jvm_find_bytes(code, code->entry);
	/* The check of the receiver comes before the entry. Any code may, before a loop's entry. */
	if (offset == code->entry || (offset < code->entry && !(code->flags & PF_JVM_OSR))) {
		add_frameless(rule, 0);
		return true;
	}
	uint64_t done = offset - code->entry;
	for (size_t i = 0; done < MAX_PROLOGUE && i < pf_min(head.len, MAX_PROLOGUE); i++) {
		struct pf_jvm_bytes rest = { head.data + i, head.len - i };
		bool pushes = TAKE(&rest, ENTER, 4) || TAKE(&rest, "\x55", 1);
		size_t sub = rest.data - head.data;
		if (!take_adjustment(&rest, (char)0xec, code->frame_size - (pushes ? 16 : 8)))
			continue;
		if (done <= i)
			add_frameless(rule, 0);
		else if (pushes && done <= sub)
			add_frame(rule, RSP, 16);
		else if (!pushes && done == (size_t)(rest.data - head.data))
			add_frameless(rule, (int32_t)code->frame_size - 8);
		return rule->exit_count;
	}
	return false;
}

/* Moves past a one-byte push or pop, as @opcode says, and any prefix for a high register. */
static bool take_stack_op(struct pf_jvm_bytes *bytes, uint8_t opcode)
{
	TAKE(bytes, "\x41", 1);
	return bytes->len && (bytes->data[0] & ~7) == opcode && TAKE(bytes, "", 1);
}

/* C1 checks a subtype by push; push; call; pop; pop. This gives the bytes pushed at @offset. */
static uint32_t count_arguments(const struct pf_jvm_code *code, uint64_t offset)
{
	/* The second push starts 1 or 2 bytes before the call, and the last pop 6 or 7 after. */
	for (size_t back = 0; back <= pf_min(offset, 9); back++) {
		struct pf_jvm_bytes bytes = pf_jvm_find_bytes(code, offset - back);
		const uint8_t *start = bytes.data;
		if (!take_stack_op(&bytes, PUSH) || !TAKE(&bytes, "\xe8", 5))
			continue;
		size_t first_pop = bytes.data - start;
		if (!take_stack_op(&bytes, POP))
			continue;
		size_t last_pop = bytes.data - start;
		if (take_stack_op(&bytes, POP) && back <= last_pop)
			return back && back <= first_pop ? 16 : 8;
	}
	return 0;
}

static void add_compiled(const struct pf_jvm_code *code, uint64_t offset, bool is_return,
			 struct pf_hotspot_rule *rule)
{
	if (!is_return &&
	    (match_prologue(code, offset, rule) || match_epilogue(code, offset, rule)))
		return;
	/* Calls to interpreted methods go through jumps that lie at the end of the caller. */
	if (!is_return && code->stubs && offset >= code->stubs) {
		add_frameless(rule, 0);
		rule->exits[0].is_glue = true;
	}
	add_frame(rule, RSP, code->frame_size + count_arguments(code, offset));
	/* Slow paths of the return poll come after the frame is gone. */
	if (!is_return)
		add_frameless(rule, 0);
	if (code->flags & PF_JVM_NATIVE) {
		add_frame(rule, RBP, 16);
		return;
	}
	/* Some instructions and calls of helpers save a few registers on the stack. */
	for (uint32_t pushed = 8; pushed <= 32; pushed += 8)
		add_frame(rule, RSP, code->frame_size + pushed);
}

/* The end of an adapter moves the return address through rax, and the caller's rsp to r13. */
static void add_adapter_end(struct pf_jvm_bytes end, size_t done, struct pf_hotspot_rule *rule)
{
	/* Either lea r13, [rsp + 8]; pop rax, or pop rax; mov r13, rsp. Then a sub and a store. */
	size_t pop = TAKE(&end, "\x4c\x8d\x6c\x24\x08", 5) ? 5 : 0;
	if (done == 1) {
		add_exit(rule, in(RAX, 0), in(RSP, 0), in(RBP, 0));
		return;
	}
	if (TAKE(&end, "\x58", 1) && done > pop && done <= pop + 11)
		add_exit(rule, in(RAX, 0), in(R13, 0), in(RBP, 0));
	add_exit(rule, at(RSP, 0), in(R13, 0), in(RBP, 0));
}

/* One piece of code holds the way from the interpreter to compiled code, and then the way back. */
static void add_adapter(struct pf_jvm_bytes all, uint64_t offset, struct pf_hotspot_rule *rule)
{
	size_t push = FIND(all, NOWHERE, "\x50\x49\x8b\xc3"); /* push rax; mov rax, r11 */
	size_t save = FIND(all, NOWHERE, "\x4c\x8b\xec\x48\x8b\x04\x24"); /* mov r13, rsp; ... */
	size_t restore = FIND(all, NOWHERE, "\x9d\x49\x8b\xe5");	  /* popf; mov rsp, r13 */
	if (push == NOWHERE || restore == NOWHERE)
		return;
	size_t end = restore + 4;
	if (offset >= 4 && offset <= push)
		add_exit(rule, in(RAX, 0), in(RSP, 0), in(RBP, 0));
	else if (offset > save && offset < end)
		add_exit(rule, at(R13, 0), in(R13, 8), in(RBP, 0));
	else if (offset > end)
		add_adapter_end((struct pf_jvm_bytes){ all.data + end, all.len - end },
				offset - end, rule);
	else
		add_frameless(rule, 0);
}

/* How many bytes the pops from here to a ret take off the stack, or NOWHERE. */
static size_t count_pops(struct pf_jvm_bytes bytes)
{
	size_t i = 0;
	while (i < bytes.len && i < MAX_EPILOGUE && (bytes.data[i] & ~7) == POP &&
	       bytes.data[i] != POP_RBP)
		i++;
	return i < bytes.len && bytes.data[i] == RET ? 8 * i : NOWHERE;
}

/* How many bytes the start of a stub has put on the stack, by pushes and a sub, up to @offset. */
static int32_t count_pushes(struct pf_jvm_bytes head, uint64_t offset)
{
	size_t i = 0;
	head.len = pf_min(head.len, offset);
	while (i < head.len && i < MAX_EPILOGUE && (head.data[i] & ~7) == PUSH)
		i++;
	size_t sub = i ? FIND(head, MAX_PREAMBLE, "\x48\x83\xec") : NOWHERE;
	return 8 * (int32_t)i + (sub != NOWHERE && sub + 4 <= head.len ? head.data[sub + 3] : 0);
}

/* The stubs without a frame that C code calls. */
static bool is_native_helper(const char *name)
{
	static const char *const prefixes[] = { "flush_icache", "jni_fast_",   "get_cpu_info",
						"getCPUID",	"detect_virt", "SafeFetch" };
	for (size_t i = 0; i < PF_ARRAY_SIZE(prefixes); i++)
		if (pf_string_starts(name, prefixes[i]))
			return true;
	return false;
}

static void add_stub(const struct pf_jvm_code *code, uint64_t offset, bool is_return,
		     struct pf_hotspot_rule *rule)
{
	struct pf_jvm_bytes head = pf_jvm_find_bytes(code, 0);
	size_t pops = is_return ? NOWHERE : count_pops(pf_jvm_find_bytes(code, offset));
	size_t enter = FIND(head, MAX_PREAMBLE, ENTER);
	/* The barrier at a method's entry pushes a word before it builds its frame. */
	int32_t extra = enter == 5 && head.data[0] == 0x68 && offset ? 8 : 0;
	rule->serves_native = enter != NOWHERE ? !code->frame_size : is_native_helper(code->name);
	if (pops != NOWHERE) {
		add_frameless(rule, (int32_t)pops);
	} else if (pf_string_starts(code->name, "I2C/C2I adapters")) {
		add_adapter(head, offset, rule);
	} else if (enter != NOWHERE && offset <= enter + 1) {
		add_frameless(rule, extra + (offset > enter ? 8 : 0));
	} else if (enter != NOWHERE) {
		if (is_return && code->frame_size)
			add_frame(rule, RSP, code->frame_size);
		add_exit(rule, at(RBP, 8 + extra), in(RBP, 16 + extra), at(RBP, 0));
	} else if (code->frame_size) {
		add_compiled(code, offset, is_return, rule);
	} else {
		int32_t depth = count_pushes(head, offset);
		add_frameless(rule, depth);
		/* It may have aligned the stack for a call. */
		add_frameless(rule, depth + 8);
		/* The glue of method handles holds the return address in rax for a moment. */
		if (!is_return)
			add_exit(rule, in(RAX, 0), in(R13, 0), in(RBP, 0));
	}
}

/* From the number of a register within an instruction to DWARF's. */
static uint8_t dwarf_number(bool is_high, uint8_t low)
{
	static const uint8_t numbers[] = { RAX, 2, 1, RBX, RSP, RBP, 4, 5 };
	return is_high ? 8 + (low & 7) : numbers[low & 7];
}

/* jmp REGISTER, or jmp [REGISTER + N] into a compiled loop. JDK 8 has r13 there, not rbx. */
static bool is_indirect_jump(const uint8_t code[2])
{
	return code[0] == 0xff && (code[1] & 0x38) == 0x20 && code[1] >> 6;
}

/*
 * The interpreter ends a frame with leave; pop RETURN; mov rsp, SENDER; and at last an indirect
 * jump. @tail starts at a leave, and the pc is @done bytes after that.
 */
static bool match_tail(struct pf_jvm_bytes tail, size_t done, struct pf_hotspot_rule *rule)
{
	const uint8_t *start = tail.data;
	if (!TAKE(&tail, "\xc9", 1))
		return false;
	TAKE(&tail, "\x41\xc6\x87", 8); /* mov byte [r15 + N], 0 */
	size_t pop = tail.data - start;
	bool is_high = TAKE(&tail, "\x41", 1);
	const uint8_t *code = tail.data;
	if (tail.len < 4 || (code[0] & ~7) != POP || (code[1] & ~1) != 0x48 || code[2] != 0x8b ||
	    (code[3] & ~7) != 0xe0)
		return false;
	size_t jump = 4;
	while (jump + 1 < pf_min(tail.len, MAX_TAIL) && !is_indirect_jump(code + jump))
		jump++;
	if (done > (size_t)(code + jump - start))
		return false;
	uint8_t sender = dwarf_number(code[1] & 1, code[3]);
	rule->shape = PF_HOTSPOT_LEFT;
	add_exit(rule, done <= pop ? at(RSP, 0) : in(dwarf_number(is_high, code[0]), 0),
		 in(sender, 0), in(RBP, 0));
	/* While it asks the VM who handles an exception, the address lies under that exception. */
	add_exit(rule, at(sender, -16), in(sender, 0), in(RBP, 0));
	return true;
}

/* A method's entry has its Method* in rbx and the caller's rsp in r13. */
static bool match_entry(struct pf_jvm_bytes all, uint64_t offset, struct pf_hotspot_rule *rule)
{
	/* pop rax; lea r14, ...; room for locals; push rax; enter; push r13 */
	size_t pop = FIND(all, NOWHERE, "\x58\x4c\x8d\x74");
	size_t push = FIND(all, NOWHERE, "\x50" ENTER "\x41\x55");
	if (push != NOWHERE && offset > push + 5)
		return false;
	if (push != NOWHERE && offset == push + 5) {
		add_exit(rule, at(RBP, 8), in(R13, 0), at(RBP, 0));
		return true;
	}
	rule->shape = PF_HOTSPOT_ENTERING;
	if (push == NOWHERE) {
		/* Intrinsics such as Math.sin never build a frame. */
		add_exit(rule, at(RSP, 0), in(R13, 0), in(RBP, 0));
		add_exit(rule, at(RSP, 8), in(R13, 0), in(RBP, 0));
		add_exit(rule, in(RAX, 0), in(R13, 0), in(RBP, 0));
	} else if (offset > pop && offset <= push) {
		add_exit(rule, in(RAX, 0), in(R13, 0), in(RBP, 0));
	} else {
		add_exit(rule, at(RSP, offset == push + 2 ? 8 : 0), in(R13, 0), in(RBP, 0));
	}
	return true;
}

static void add_interpreted(const struct pf_jvm_machine *machine, const struct pf_jvm_code *code,
			    uint64_t offset, struct pf_hotspot_rule *rule)
{
	struct pf_jvm_bytes all = pf_jvm_find_bytes(code, 0);
	if (strstr(code->name, "method entry point") && match_entry(all, offset, rule))
		return;
	for (size_t done = 1; offset < all.len && done <= pf_min(offset, MAX_TAIL); done++) {
		size_t from = offset - done;
		if (all.data[from] == LEAVE &&
		    match_tail((struct pf_jvm_bytes){ all.data + from, all.len - from }, done,
			       rule))
			return;
	}
	add_interpreted_frame(rule, machine, RBP);
}

void pf_hotspot_x86_64_rule(const struct pf_jvm_machine *machine, const struct pf_jvm_code *code,
			    uint64_t offset, bool is_return, struct pf_hotspot_rule *ret)
{
	*ret = (struct pf_hotspot_rule){ .method_reg = RBX, .bytecode_reg = R13 };
	if (code->flags & PF_JVM_INTERPRETER) {
		ret->shape = PF_HOTSPOT_INTERPRETED;
		add_interpreted(machine, code, offset, ret);
	} else if (code->name) {
		ret->shape = PF_HOTSPOT_STUB;
		add_stub(code, offset, is_return, ret);
	} else if (code->frame_size) {
		ret->shape = PF_HOTSPOT_COMPILED;
		add_compiled(code, offset, is_return, ret);
	}
}
