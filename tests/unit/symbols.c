/* Range tables, demangling, and the cache of binaries as its readers share it. */
#include "support/random.h"
#include "support/support.h"
#include "symbols/demangle.h"
#include "symbols/image.h"

#include <stdio.h>
#include <sys/resource.h>

#define READERS 4

/* No range may begin or end within the extent, and one must at each of its ends. */
static bool is_extent_exact(const struct pf_ranges *table, uint64_t address)
{
	struct pf_extent got = { UINT32_MAX, UINT32_MAX }, want = got;
	pf_ranges_narrow(table, address, &got);
	for (size_t i = 0; i < 2 * table->len; i++) {
		const struct pf_range *range = &table->items[i / 2];
		uint64_t edge = i % 2 ? pf_range_end(range) : range->start;
		if (edge > address)
			want.above = pf_min(want.above, edge - address - 1);
		else
			want.below = pf_min(want.below, address - edge);
	}
	return got.above == want.above && got.below == want.below;
}

static void check_ranges(uint64_t seed, size_t count, uint64_t base, uint32_t spread)
{
	struct pf_ranges table = { 0 };
	for (size_t i = 0; i < count; i++)
		ck_assert(pf_ranges_add(&table, base + pf_test_random(&seed, spread),
					pf_test_random(&seed, i % 16 ? 20 : spread), (void *)i, 0));
	ck_assert(pf_ranges_finish(&table));
	bool right = table.len == count;
	for (const struct pf_range *at = table.items; at + 1 < table.items + count; at++)
		right &= at->start < at[1].start ||
			 (at->start == at[1].start && at->item < at[1].item);
	for (int round = 0; round < 200; round++) {
		uint64_t address = base + pf_test_random(&seed, spread);
		const struct pf_range *found = pf_ranges_find(&table, address);
		for (size_t i = count; right && i-- > 0;) {
			if (address < table.items[i].start ||
			    address - table.items[i].start >= table.items[i].size)
				continue;
			right = found == &table.items[i];
			found = right ? pf_ranges_next(&table, found, address) : NULL;
		}
		right &= !found && is_extent_exact(&table, address);
	}
	ck_assert_msg(right, "%zu ranges within %u bytes", count, spread);
	pf_ranges_deinit(&table);
}

START_TEST(ranges_agree_with_a_linear_search)
{
	for (size_t count = 1; count < 5000; count = count * 3 + 1) {
		check_ranges(count, count, 0, 100);
		check_ranges(count, count, UINT32_MAX - 5000, 10000);
		check_ranges(count, count, UINT64_MAX - (1 << 28), 1 << 28);
	}
}

static void assert_name(const char *symbol, enum pf_spelling spelling, const char *expected)
{
	PF_AUTO_BUF struct pf_buf name = { 0 };
	pf_demangle(symbol, spelling, &name);
	ck_assert_str_eq(pf_buf_text(&name), expected);
}

START_TEST(names_stay_whole)
{
	static const char *const cases[][2] = {
		{ "_ZN12_GLOBAL__N_13hotEv", "(anonymous namespace)::hot" },
		{ "_ZN3fooIL5color0EE3barEi", "foo<(color)0>::bar" },
		{ "_ZN1FclEi", "F::operator()" },
		{ "_ZNK3PtrI1TEptEv", "Ptr<T>::operator->" },
		{ "_Z3maxIiET_S0_S0_", "max<int>" },
		{ "_Z4worki.isra.0.cold", "work" },
		{ "_ZdlPv@@GLIBCXX_3.4", "operator delete" },
		{ "_ZThn16_N1A3runEi", "non-virtual thunk to A::run" },
		{ "_ZTv0_n24_N1AD1Ev", "virtual thunk to A::~A" },
		{ "_ZTch0_v0_n32_N1A4copyEv", "covariant return thunk to A::copy" },
		{ "_ZTcv0_n24_h8_N1A4copyEv", "covariant return thunk to A::copy" },
		{ "_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE.llvm.42",
		  "core::ptr::drop_in_place<u8>" },
		{ "_RINvCs1234_3app4callFhEhEB2_", "app::call::<fn(u8) -> u8>" },
		{ "memcpy@GLIBC_2.2.5", "memcpy" },
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(cases); i++)
		assert_name(cases[i][0], PF_SPELL_NAME, cases[i][1]);
	assert_name("_Z3maxIiET_S0_S0_", PF_SPELL_SIGNATURE, "int max<int>(int, int)");
	assert_name("_Z3maxIiET_S0_S0_", PF_SPELL_SCOPE, "max<int>(int, int)");
}

/* The symbols are from gdc, ocamlopt, rustc and gcj, and the names from the sources. */
START_TEST(every_scheme_is_demangled)
{
	static const char *const cases[][2] = {
		{ "_Dmain", "D main" },
		{ "_D4shop4Cart5totalMxFiZl", "shop.Cart.total" },
		{ "_D4shop__T3sumTiZQhFNaNbNiNfAiZi.part.0", "shop.sum!(int).sum" },
		{ "camlShop__total_87", "Shop.total_87" },
		{ "camlStdlib__List.map_321", "Stdlib.List.map_321" },
		{ "camlShop__$3e$3e$3d_12", "Shop.>>=_12" },
		{ "_ZN1r13gr$uf6$$udf$e17h0123456789abcdefE", "r::größe" },
		{ "_ZN38_$LT$r..$u4e2d$$u20$as$u20$r..Mass$GT$9$u1d6d1$x17h0123456789abcdefE",
		  "<r::中 as r::Mass>::𝛑x" },
		{ "_ZN1r10a$u1b$b$c$17h0123456789abcdefE", "r::a$u1b$b$c$" },
		{ "_ZN4java4lang6String6lengthEJiv", "java.lang.String.length" },
		{ "_GLOBAL__I_main", "global constructors keyed to main" },
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(cases); i++)
		assert_name(cases[i][0], PF_SPELL_NAME, cases[i][1]);
	assert_name("_D4shop4Cart5totalMxFiZl", PF_SPELL_SIGNATURE, "shop.Cart.total(int) const");
}

START_TEST(other_names_are_untouched)
{
	static const char *const cases[] = { "net/http.(*Client).Do",
					     "example.org/pkg@v1.Run",
					     "work.constprop.0",
					     "_Z",
					     "_ZTh",
					     "_ZThn8_?",
					     "_Reset",
					     "_DYNAMIC",
					     "_D3",
					     "caml_alloc",
					     "bpf_object__open",
					     "_GLOBAL__sub_I_a.cc",
					     "i" };
	for (size_t i = 0; i < PF_ARRAY_SIZE(cases); i++)
		assert_name(cases[i], PF_SPELL_NAME, cases[i]);
}

START_TEST(long_names_are_demangled)
{
	PF_AUTO_BUF struct pf_buf symbol = { 0 }, name = { 0 };
	pf_buf_add_string(&symbol, "_ZN");
	for (int i = 0; i < 500; i++) {
		pf_buf_add_string(&symbol, "5scope");
		pf_buf_add_string(&name, "scope::");
	}
	pf_buf_add_string(&symbol, "1fEv");
	pf_buf_add_string(&name, "f");
	PF_AUTO_BUF struct pf_buf got = { 0 };
	pf_demangle(symbol.data, PF_SPELL_NAME, &got);
	ck_assert(strcmp(got.data, name.data) == 0);
}

/* Each argument is a pair of the one before, so the last has 2^34 leaves. */
START_TEST(exponential_names_stay_mangled)
{
	static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
	PF_AUTO_BUF struct pf_buf symbol = { 0 };
	pf_buf_add_string(&symbol, "_Z1fI1pIiiE");
	for (const char *digit = digits + 1; digit[1]; digit++)
		pf_buf_printf(&symbol, "S0_IS%c_S%c_E", *digit, *digit);
	pf_buf_add_string(&symbol, "Evv");
	assert_name(symbol.data, PF_SPELL_NAME, symbol.data);

	/* In D, each parameter is a map from the one before to the one before. */
	pf_buf_truncate(&symbol, 0);
	pf_buf_add_string(&symbol, "_D1fFHAiAi");
	for (int i = 0; i < 40; i++)
		pf_buf_add_string(&symbol, "HQgQi");
	pf_buf_add_string(&symbol, "Zv");
	assert_name(symbol.data, PF_SPELL_NAME, symbol.data);
	assert_name("_D1fFHAiAiHQgQiZv", PF_SPELL_SIGNATURE,
		    "f(int[][int[]], int[][int[]][int[][int[]]])");
}

struct reader {
	struct pf_binary_cache *cache;
	const char *path;
	struct pf_binary *binary;
	struct pf_buf names, warnings;
};

static void add_name(void *context, const struct pf_frame_info *frame)
{
	pf_buf_printf(context, "%.*s;", (int)frame->name_len, frame->name);
}

/* Names the entry point twice. */
static void *run_reader(void *context)
{
	struct reader *reader = context;
	struct pf_diag diag;
	pf_diag_init(&diag, NULL, pf_test_log, &reader->warnings);
	reader->binary = pf_binary_find(reader->cache, &(struct pf_search){ 0 },
					&(struct pf_binary_request){ reader->path }, &diag)
				 .binary;
	for (int i = 0; reader->binary && i < 2; i++)
		pf_binary_describe(reader->binary, pf_binary_entry(reader->binary), 0, &diag,
				   add_name, &reader->names);
	pf_diag_deinit(&diag);
	return NULL;
}

/* A copy of this program whose DWARF is damaged, or NULL if it has none. */
static const char *copy_with_bad_dwarf(void)
{
	PF_CLEANUP(pf_elf_cleanup) struct pf_elf *elf = NULL;
	PF_AUTO_BUF struct pf_buf bytes = { 0 };
	struct pf_section info;
	ck_assert_int_eq(pf_elf_open("/proc/self/exe", NULL, &elf), PF_ELF_OPEN);
	if (!pf_elf_section_named(elf, ".debug_info", &info))
		return NULL;
	pf_buf_add(&bytes, elf->bytes, elf->size);
	memset(bytes.data + info.header.sh_offset, 'x', info.header.sh_size);
	return pf_test_file("program", bytes.data, bytes.len);
}

START_TEST(readers_share_an_image_and_each_hears_its_warnings)
{
	const char *damaged = copy_with_bad_dwarf();
	struct pf_binary_cache *cache;
	struct reader readers[READERS];
	pthread_t threads[READERS];
	assert_ok(pf_binary_cache_create(&cache));
	for (size_t i = 0; i < READERS; i++) {
		readers[i] = (struct reader){ cache, damaged ?: "/proc/self/exe" };
		ck_assert_int_eq(pthread_create(&threads[i], NULL, run_reader, &readers[i]), 0);
	}
	for (size_t i = 0; i < READERS; i++) {
		pthread_join(threads[i], NULL);
		const char *warnings = pf_buf_text(&readers[i].warnings);
		ck_assert_str_eq(pf_buf_text(&readers[i].names), "_start;_start;");
		ck_assert_ptr_eq(readers[i].binary->image, readers[0].binary->image);
		ck_assert(!damaged || strstr(warnings, "is damaged"));
		ck_assert_ptr_eq(strchr(warnings, '\n'), strrchr(warnings, '\n'));
		pf_buf_deinit(&readers[i].names);
		pf_buf_deinit(&readers[i].warnings);
	}
	pf_binary_cache_destroy(cache);
}

START_TEST(binaries_hold_no_descriptors)
{
	struct pf_binary_cache *cache;
	struct rlimit before;
	assert_ok(pf_binary_cache_create(&cache));
	getrlimit(RLIMIT_NOFILE, &before);
	ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 32, before.rlim_max }), 0);
	for (int i = 0; i < 64; i++) {
		char name[16];
		snprintf(name, sizeof(name), "link%d", i);
		struct reader reader = { cache, pf_test_path(name) };
		ck_assert_int_eq(symlink("/proc/self/exe", reader.path), 0);
		run_reader(&reader);
		ck_assert_str_eq(pf_buf_text(&reader.names), "_start;_start;");
		ck_assert_str_eq(pf_buf_text(&reader.warnings), "");
		pf_buf_deinit(&reader.names);
	}
	setrlimit(RLIMIT_NOFILE, &before);
	pf_binary_cache_destroy(cache);
}

struct naming {
	struct pf_buf text;
	struct pf_extent extent;
};

static void spell_frame(void *context, const struct pf_frame_info *frame)
{
	struct naming *naming = context;
	if (!naming->text.len)
		naming->extent = frame->extent;
	pf_buf_printf(&naming->text, "%.*s;", (int)frame->name_len, frame->name);
}

/* Names each address around this program's entry, where its stubs and unnamed bytes are too. */
static void check_extents(uint32_t details)
{
	enum { COUNT = 1 << 15 };
	static struct pf_extent extents[COUNT];
	static uint32_t ids[COUNT];
	PF_CLEANUP(pf_intern_deinit) struct pf_intern texts = { 0 };
	PF_AUTO_FREE char *path = realpath("/proc/self/exe", NULL);
	struct pf_binary_cache *cache;
	assert_ok(pf_binary_cache_create(&cache));
	struct pf_binary *binary = pf_binary_find(cache, &(struct pf_search){ 0 },
						  &(struct pf_binary_request){ path }, NULL)
					   .binary;
	struct pf_section plt = { 0 };
	ck_assert(binary && pf_elf_section_named(binary->image->elf, ".plt", &plt));
	for (size_t i = 0; i < COUNT; i++) {
		struct naming naming = { 0 };
		uint64_t address = plt.header.sh_addr + i;
		if (!pf_binary_describe(binary, address, details, NULL, spell_frame, &naming))
			naming.extent = pf_binary_unnamed_extent(binary, address, details, NULL);
		ids[i] = pf_intern_add_string(&texts, naming.text.data);
		extents[i] = naming.extent;
		pf_buf_deinit(&naming.text);
	}
	size_t wrong = 0, reaching = 0;
	for (size_t i = 1; i < COUNT; i++) {
		reaching += extents[i].below != 0;
		for (size_t at = i; ids[i] != ids[i - 1] && at < COUNT && ids[at] == ids[i]; at++)
			wrong += extents[at].below > at - i;
		for (size_t at = i; ids[i] != ids[i - 1] && at-- && ids[at] == ids[i - 1];)
			wrong += extents[at].above >= i - at;
	}
	ck_assert_uint_eq(wrong, 0);
	ck_assert_uint_gt(reaching, COUNT / 4);
	pf_binary_cache_destroy(cache);
}

START_TEST(an_extent_never_reaches_another_name)
{
	check_extents(0);
	check_extents(PF_DETAIL_NO_INLINE);
}

PF_TEST_SUITE("symbols", an_extent_never_reaches_another_name, ranges_agree_with_a_linear_search,
	      names_stay_whole, every_scheme_is_demangled, other_names_are_untouched,
	      long_names_are_demangled, exponential_names_stay_mangled,
	      readers_share_an_image_and_each_hears_its_warnings, binaries_hold_no_descriptors)
