/* Writes JVM logs field by field, as docs/java-internals.md describes them. */
#pragma once

#include "base/buf.h"

#define PF_TEST_JVM_HEADER "PFJVMLOG\1"

static inline void pf_test_varints(struct pf_buf *buf, const uint64_t *numbers, size_t count)
{
	while (count--)
		pf_buf_add_varint(buf, *numbers++);
}

#define PF_TEST_VARINTS(buf, ...)                               \
	pf_test_varints(buf, (const uint64_t[]){ __VA_ARGS__ }, \
			sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))

static inline void pf_test_jvm_string(struct pf_buf *buf, const char *text)
{
	pf_buf_add(buf, text, strlen(text) + 1);
}

/* Appends @part after its length, and frees it. */
static inline void pf_test_jvm_part(struct pf_buf *buf, struct pf_buf *part)
{
	pf_buf_add_varint(buf, part->len);
	pf_buf_add(buf, pf_buf_text(part), part->len);
	pf_buf_deinit(part);
}

/* Appends a record, and frees its @fields. */
static inline void pf_test_jvm_record(struct pf_buf *log, uint64_t type, struct pf_buf *fields)
{
	pf_buf_add_varint(log, type);
	pf_test_jvm_part(log, fields);
}

/* Appends a record that has only numbers. */
#define PF_TEST_JVM_RECORD(log, type, ...)               \
	do {                                             \
		struct pf_buf fields_ = { 0 };           \
		PF_TEST_VARINTS(&fields_, __VA_ARGS__);  \
		pf_test_jvm_record(log, type, &fields_); \
	} while (0)
