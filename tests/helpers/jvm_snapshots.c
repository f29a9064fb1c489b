/*
 * Usage: jvm_snapshots SNAPSHOTS LOG >FIXTURE
 *
 * Makes a fixture of what jvm_steps took of Ladder.java: the snapshots that are in generated code,
 * and as much of the log as those need. tests/data/jvm/README tells the rest.
 */
#include "base/limits.h"
#include "support/jvm_builder.h"
#include "support/jvm_log.h"

#include <stdio.h>

struct maker {
	struct pf_test_jvm jvm;
	struct pf_buf snapshots, out;
	struct pf_map used_code;
	struct pf_map numbers; /* Of the methods that are kept: from the old to the new. */
	uint64_t methods;
};

/* The choice of snapshots must not depend on the walker, which the fixture is there to test. */
static void add_snapshot(struct maker *maker, struct pf_cursor record)
{
	const struct pf_test_snapshot whole = pf_test_jvm_snapshot(&maker->jvm, record),
				      *snapshot = &whole;
	struct pf_buf fields = { 0 };
	if (!pf_hotspot_owns(&maker->jvm.log, snapshot->regs.pc))
		return;
	pf_buf_add(&fields, record.data, record.len);
	pf_test_jvm_record(&maker->snapshots, PF_TEST_JVM_SNAPSHOT, &fields);
	/* Any word may be a return address. */
	for (uint64_t at = snapshot->stack.start, word = snapshot->regs.pc + 1;; at += 8) {
		const struct pf_jvm_code *code =
			pf_jvm_find_code(&maker->jvm.log, word - 1, snapshot->time).code;
		if (code)
			pf_map_set(&maker->used_code, code->start, 1);
		if (!pf_stack_copy_read(&snapshot->stack, at, 8, &word))
			break;
	}
}

static void copy_numbers(struct pf_cursor *from, struct pf_buf *to, int count)
{
	while (count--)
		pf_buf_add_varint(to, pf_cursor_varint(from));
}

static bool keeps_class(struct maker *maker, struct pf_cursor fields)
{
	pf_cursor_varint(&fields);
	const char *holder = pf_cursor_string(&fields);
	bool keeps = pf_string_starts(holder, "LLadder") || !strcmp(holder, "Ljava/lang/System;");
	pf_cursor_string(&fields);
	for (uint64_t left = pf_cursor_varint(&fields); left; left--) {
		maker->methods++;
		if (keeps)
			pf_map_set(&maker->numbers, maker->methods, maker->numbers.len + 1);
	}
	return keeps;
}

/* False if it names a method that is not kept. */
static bool renumber(const struct maker *maker, struct pf_cursor *from, struct pf_buf *to)
{
	uint64_t old = pf_cursor_varint(from), number = pf_map_get(&maker->numbers, old);
	pf_buf_add_varint(to, number);
	return number || !old;
}

static bool copy_compiled(const struct maker *maker, struct pf_cursor from, struct pf_buf *to)
{
	struct pf_buf scopes = { 0 };
	pf_buf_truncate(to, 0);
	copy_numbers(&from, to, 6);
	struct pf_cursor part = pf_cursor_split(&from, pf_cursor_varint(&from));
	pf_buf_add_varint(to, part.len);
	pf_buf_add(to, part.data, part.len);
	bool keeps = renumber(maker, &from, to);
	copy_numbers(&from, to, 6);
	for (part = pf_cursor_split(&from, pf_cursor_varint(&from)); pf_cursor_left(&part);) {
		copy_numbers(&part, &scopes, 2);
		uint64_t added = pf_cursor_varint(&part);
		for (pf_buf_add_varint(&scopes, added); added; added--) {
			keeps &= renumber(maker, &part, &scopes);
			copy_numbers(&part, &scopes, 1);
		}
	}
	pf_test_jvm_part(to, &scopes);
	return keeps;
}

static bool is_used(const struct maker *maker, struct pf_cursor fields)
{
	pf_cursor_varint(&fields);
	return pf_map_get(&maker->used_code, pf_cursor_varint(&fields));
}

static void trim_log(struct maker *maker, struct pf_cursor records)
{
	pf_buf_add_string(&maker->out, PF_TEST_JVM_HEADER);
	while (pf_cursor_left(&records)) {
		uint64_t type = pf_cursor_varint(&records);
		struct pf_cursor fields = pf_cursor_split(&records, pf_cursor_varint(&records));
		PF_AUTO_BUF struct pf_buf copy = { 0 };
		pf_buf_add(&copy, fields.data, fields.len);
		if (type == PF_JVM_CLASS    ? keeps_class(maker, fields) :
		    type == PF_JVM_COMPILED ? copy_compiled(maker, fields, &copy) :
					      type != PF_JVM_STUB || is_used(maker, fields))
			pf_test_jvm_record(&maker->out, type, &copy);
	}
}

static struct pf_error *make(struct maker *maker, const char *steps_path, const char *log_path)
{
	PF_AUTO_BUF struct pf_buf log = { 0 };
	PF_AUTO_BUF struct pf_buf steps = { 0 };
	PF_TRY(pf_file_read(steps_path, PF_MAX_SIDE_FILE, &steps));
	PF_TRY(pf_file_read(log_path, PF_MAX_SIDE_FILE, &log));
	PF_TRY(pf_test_jvm_feed(&maker->jvm, log.data, log.len));
	struct pf_cursor records = { (const uint8_t *)steps.data, steps.len }, fields;
	while (pf_test_jvm_next(&records, PF_TEST_JVM_SNAPSHOT, &fields))
		add_snapshot(maker, fields);
	trim_log(maker, pf_test_jvm_records(log.data, log.len));
	pf_buf_add(&maker->out, maker->snapshots.data, maker->snapshots.len);
	return maker->out.failed || maker->snapshots.failed ? pf_error_nomem() : NULL;
}

int main(int argc, char **argv)
{
	static struct maker maker = { .jvm.request.monotonic = true };
	if (argc != 3)
		return 2;
	struct pf_error *err = make(&maker, argv[1], argv[2]);
	if (err)
		fprintf(stderr, "%s\n", pf_error_message(err));
	return err || !pf_file_write(STDOUT_FILENO, maker.out.data, maker.out.len);
}
