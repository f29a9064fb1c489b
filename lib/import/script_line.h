/*
 * The grammar of perf script's lines. A sample is a header line and then, leaf first, a line for
 * each frame. Every field is optional, and a thread's name may look like any of them:
 *
 *	comm pid/tid [cpu] misc time: period event: arguments
 *		address symbol+0x1f (module)
 *	  file.c:12
 *
 * The tail is the fields that perf prints after the frames: registers, branches, instructions, the
 * physical address, page sizes. They end the line of a sample without a call chain. After a call
 * chain they are trailers, lines of their own, in place of the blank line.
 */
#pragma once

#include "base/span.h"

/* The columns of an address, with the blank before it. */
#define PF_SCRIPT_ADDRESS_WIDTH 17

struct pf_script_header {
	struct pf_span line;
	struct pf_span comm, event; /* Empty if absent. */
	struct pf_span rest; /* A tracepoint's arguments, or the frame of a chainless sample. */
	int64_t pid, tid, cpu, time; /* PF_ABSENT if absent. A lone id is the tid. */
	uint64_t period;
	bool has_period;
	bool is_sideband; /* It tells of a PERF_RECORD_ that is no sample; rest starts there. */
};

struct pf_script_frame {
	struct pf_span symbol; /* Without its offset. Empty if it is absent or unknown. */
	struct pf_span module; /* Empty if it is absent or unknown. */
	uint64_t address;
	uint8_t kind;	 /* An enum pf_kind, if the text tells more than its module does. */
	bool has_module; /* It is printed, if only as unknown. */
	bool inlined;
};

struct pf_script_position {
	struct pf_span file; /* Empty if perf did not know it. */
	uint32_t line;
	bool inlined; /* perf puts the frame's mark here when it prints positions. */
};

/*
 * Parses a header that is sure to be one, for it has a time, an event or a side-band record.
 * With @lacks_ids, a short number is the end of the thread's name, as in "Worker 1".
 */
bool pf_script_parse_header(struct pf_span line, bool lacks_ids, struct pf_script_header *ret);
/* Whether a line that starts with '#' is no comment but the header of a thread such as "#io". */
bool pf_script_is_hashed_header(struct pf_span line, bool lacks_ids);
/* Parses a header without those marks. Any line fits. */
void pf_script_parse_bare_header(struct pf_span line, bool lacks_ids, struct pf_script_header *ret);
/* The frame in the rest of a header, or an empty span. */
struct pf_span pf_script_header_frame(const struct pf_script_header *header);
/* The value of name=value among a tracepoint's arguments. Its text is NULL if there is none. */
struct pf_span pf_script_find_field(struct pf_span arguments, const char *name);

/* The first number that is padded as perf pads an address, or NULL. */
const char *pf_script_first_address(struct pf_span text);
/* The last before the tail, which is the code's address. */
const char *pf_script_find_address(struct pf_span text);
/* @text, which starts with a frame or a position, less the tail. */
struct pf_span pf_script_cut_tail(struct pf_span text);
/* The same for a whole header line. */
struct pf_span pf_script_drop_tail(struct pf_span line);
/* Whether @line starts a trailer. With @padded, the text's frames are padded ones. */
bool pf_script_is_trailer(struct pf_span line, bool padded);
/* Whether @line goes on with the trailer on the line before. */
bool pf_script_continues_trailer(struct pf_span line);

/* Whether @line starts as perf starts a frame: a tab, and an address in 16 columns. */
bool pf_script_is_padded_frame(struct pf_span line);
/* Fails unless the line starts with an address. */
bool pf_script_parse_frame(struct pf_span line, struct pf_script_frame *ret);
/* Fails unless the line reads like "file.c:12" or "libc.so.6[27b25]". */
bool pf_script_parse_position(struct pf_span line, struct pf_script_position *ret);
/* The part of a tracepoint's arguments that may hold fields, for the next call to take apart. */
struct pf_span pf_script_fields(struct pf_span arguments);
bool pf_script_take_field(struct pf_span *fields, struct pf_span *name, struct pf_span *value);
