/* Tracing data as perf writes it, with empty headers and a print format that nothing can parse. */
#include "support/tracing_data.h"

static void add_number(struct pf_buf *data, bool big_endian, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		pf_buf_add_char(data, (char)(value >> 8 * (big_endian ? size - 1 - i : i)));
}

static void add_name(struct pf_buf *data, const char *name)
{
	pf_buf_add(data, name, strlen(name) + 1);
}

void pf_test_tracing_data(struct pf_buf *data, bool big_endian, unsigned int id, const char *fields)
{
	PF_AUTO_BUF struct pf_buf format = { 0 };
	pf_buf_printf(&format,
		      "name: event\nID: %u\nformat:\n%s%s\n%s\nprint fmt: __new_helper(((\n", id,
		      PF_TEST_FIELD("unsigned short common_type", 0, 2, 0),
		      PF_TEST_FIELD("int common_pid", 4, 4, 1), fields);

	add_name(data, "\027\010Dtracing0.6");
	pf_buf_add_char(data, big_endian);
	pf_buf_add_char(data, sizeof(uint64_t));
	add_number(data, big_endian, 4096, sizeof(uint32_t));
	add_name(data, "header_page");
	add_number(data, big_endian, 0, sizeof(uint64_t));
	add_name(data, "header_event");
	add_number(data, big_endian, 0, sizeof(uint64_t));
	add_number(data, big_endian, 0, sizeof(uint32_t)); /* ftrace's formats */
	add_number(data, big_endian, 1, sizeof(uint32_t)); /* Systems. */
	add_name(data, "system");
	add_number(data, big_endian, 1, sizeof(uint32_t));
	add_number(data, big_endian, format.len, sizeof(uint64_t));
	pf_buf_add(data, format.data, format.len);
}
