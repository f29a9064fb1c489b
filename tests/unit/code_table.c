/* The code table against a plain search of every entry. */
#include "jit/code_table.h"

#include "support/support.h"

#define SPACE 64
#define TIMES 24

static const struct pf_code *search(const struct pf_code_table *table, uint64_t address,
				    uint64_t time)
{
	const struct pf_code *last = NULL;
	for (size_t i = 0; i < table->codes.len; i++) {
		const struct pf_code *code = &table->codes.items[i];
		if (code->start <= address && address < code->end && code->load <= time &&
		    (!last || code->load >= last->load))
			last = code;
	}
	return last && time < last->unload ? last : NULL;
}

static bool agrees(const struct pf_code_table *table, uint64_t address, uint64_t time)
{
	struct pf_code_match match = pf_code_table_find(table, address, time);
	for (uint64_t later = time; later < pf_min(match.until, 2 * TIMES); later++)
		if (search(table, address, later) != match.code)
			return false;
	return match.until > time;
}

START_TEST(agrees_with_a_plain_search)
{
	unsigned int seed = 1;
	for (int round = 0; round < 20; round++) {
		PF_CLEANUP(pf_code_table_deinit) struct pf_code_table table = { 0 };
		for (int added = 0; added < 30; added++) {
			bool right = pf_code_table_index(&table);
			for (uint64_t i = 0; i < SPACE * TIMES; i++)
				right &= agrees(&table, i % SPACE, i / SPACE);
			ck_assert_msg(right, "round %d with %d entries", round, added);
			struct pf_code code = { .start = rand_r(&seed) % SPACE,
						.load = rand_r(&seed) % TIMES };
			code.end = code.start + rand_r(&seed) % (added % 4 ? 6 : SPACE);
			code.unload = added % 3 ? PF_CODE_FOREVER : code.load + rand_r(&seed) % 8;
			ck_assert(pf_code_table_add(&table, code));
		}
	}
}
END_TEST

START_TEST(tells_the_neighbours_in_time)
{
	PF_CLEANUP(pf_code_table_deinit) struct pf_code_table table = { 0 };
	ck_assert(pf_code_table_add(&table, (struct pf_code){ 8, 24, 50, PF_CODE_FOREVER, 2 }));
	ck_assert(pf_code_table_add(&table, (struct pf_code){ 0, 16, 10, 20, 1 }));
	ck_assert(pf_code_table_index(&table));
	struct pf_code_match match = pf_code_table_find(&table, 8, 30);
	ck_assert(!match.code && match.previous->value == 1 && match.next->value == 2);
	ck_assert_uint_eq(match.until, 50);
	match = pf_code_table_find(&table, 8, 50);
	ck_assert(match.code->value == 2 && match.previous->value == 1 && !match.next);
}
END_TEST

/* A search that went through an address's occupants one by one would never finish. */
START_TEST(one_address_may_have_very_many_occupants)
{
	enum { COUNT = 300000 };
	PF_CLEANUP(pf_code_table_deinit) struct pf_code_table table = { 0 };
	bool right = true;
	for (uint64_t i = 0; i < COUNT; i++)
		right &= pf_code_table_add(
			&table, (struct pf_code){ 0, 1 + i % 100, i, PF_CODE_FOREVER, i });
	ck_assert(pf_code_table_index(&table));
	for (uint64_t i = 0; i < COUNT; i++)
		right &= pf_code_table_find(&table, 0, i).code->value == i;
	ck_assert(right);
}
END_TEST

PF_TEST_SUITE("code_table", agrees_with_a_plain_search, tells_the_neighbours_in_time,
	      one_address_may_have_very_many_occupants)
