/* Answering questions about the addresses of a binary. */
#include "symbols/demangle.h"
#include "symbols/dwarf.h"
#include "symbols/image.h"
#include "symbols/inlines.h"
#include "symbols/plt.h"
#include "symbols/twins.h"

unsigned int pf_binary_machine(const struct pf_binary *binary)
{
	return binary->image->elf->header.e_machine;
}

struct pf_build_id pf_binary_build_id(const struct pf_binary *binary)
{
	return binary->image->elf->build_id;
}

uint64_t pf_binary_entry(const struct pf_binary *binary)
{
	return binary->image->elf->header.e_entry;
}

const char *pf_binary_source(struct pf_binary *binary, struct pf_diag *diag)
{
	if (binary->image->source.failed)
		pf_diag_nomem(diag);
	return pf_buf_text(&binary->image->source);
}

bool pf_binary_address(const struct pf_binary *binary, uint64_t offset, uint64_t *address)
{
	const struct pf_elf *elf = binary->image->elf;
	const struct pf_elf_segment *found = NULL;
	for (size_t i = 0; i < elf->segments.len; i++) {
		const struct pf_elf_segment *segment = &elf->segments.items[i];
		if (offset - segment->offset < segment->size && (!found || !found->executable))
			found = segment;
	}
	if (found)
		*address = offset - found->offset + found->address;
	return found;
}

bool pf_binary_read(struct pf_binary *binary, uint64_t address, void *bytes, size_t len)
{
	pf_binary_lock(binary);
	struct pf_cursor cur = pf_elf_loaded(binary->image->elf, address);
	const uint8_t *at = pf_cursor_take(&cur, len, 1);
	if (at)
		memcpy(bytes, at, len);
	pf_binary_unlock(binary);
	return at;
}

static const struct pf_range *find_symbol(struct pf_binary *binary, uint64_t address,
					  struct pf_diag *diag)
{
	struct pf_image *image = binary->image;
	pf_binary_need(binary, PF_PART_SYMBOLS, diag);
	const struct pf_range *symbol = pf_symbol_find(&image->symbols, address);
	if (symbol || !pf_plt_holds(image->elf, address))
		return symbol;
	pf_binary_need(binary, PF_PART_STUBS, diag);
	return pf_symbol_find(&image->stubs, address);
}

bool pf_binary_function(struct pf_binary *binary, uint64_t address, struct pf_diag *diag,
			uint64_t *start, uint64_t *end)
{
	pf_binary_lock(binary);
	const struct pf_range *symbol = find_symbol(binary, address, diag);
	if (symbol) {
		*start = symbol->start;
		*end = pf_range_end(symbol);
	}
	pf_binary_unlock(binary);
	return symbol;
}

uint64_t pf_binary_unnamed_start(struct pf_binary *binary, uint64_t address, struct pf_diag *diag)
{
	pf_binary_lock(binary);
	pf_binary_need(binary, PF_PART_FUNCTIONS, diag);
	const struct pf_range *function = pf_ranges_find(&binary->image->functions, address);
	uint64_t start = function ? function->start : address;
	pf_binary_unlock(binary);
	return start;
}

bool pf_binary_is_go(const struct pf_binary *binary)
{
	return binary->image->go.count;
}

int64_t pf_binary_go_frame_size(const struct pf_binary *binary, uint64_t address)
{
	struct pf_go_function function;
	if (!pf_go_function_find(&binary->image->go, address, &function))
		return -1;
	return pf_go_frame_size(&binary->image->go, &function, address);
}

uint64_t pf_binary_go_skipped_caller(struct pf_binary *binary, uint64_t leaf, uint64_t next,
				     struct pf_diag *diag)
{
	struct pf_image *image = binary->image;
	pf_binary_lock(binary);
	uint64_t caller = pf_go_skipped_caller(&image->go, &image->go_calls, leaf, next);
	if (image->go_calls.failed)
		pf_diag_nomem(diag);
	pf_binary_unlock(binary);
	return caller;
}

struct Dwarf_CFI_s *pf_binary_cfi(struct pf_binary *binary, enum pf_cfi_source source,
				  struct pf_diag *diag)
{
	struct pf_image *image = binary->image;
	if (source == PF_CFI_EH_FRAME) {
		pf_binary_need(binary, PF_PART_EH_FRAME, diag);
		return image->eh_frame;
	}
	pf_binary_need(binary, PF_PART_DEBUG_FRAME, diag);
	return image->debug_frame ? dwarf_getcfi(image->debug_frame->handle) : NULL;
}

/* NULL if it has no DWARF. The symbols must be loaded. */
static struct pf_inlines *need_inlines(struct pf_binary *binary, uint32_t details,
				       struct pf_diag *diag)
{
	struct pf_image *image = binary->image;
	bool positions = details & PF_DETAIL_POSITIONS;
	pthread_mutex_lock(&image->dwarf_lock);
	pf_binary_need(binary, positions ? PF_PART_POSITIONS : PF_PART_INLINES, diag);
	pthread_mutex_unlock(&image->dwarf_lock);
	return positions ? image->positions : image->inlines;
}

void pf_binary_preload(struct pf_binary *binary, uint32_t details, struct pf_diag *diag)
{
	if (binary->image->is_small)
		return;
	pf_binary_lock(binary);
	pf_binary_need(binary, PF_PART_SYMBOLS, diag);
	pf_binary_unlock(binary);
	if (pf_details_need_dwarf(details))
		need_inlines(binary, details, diag);
}

struct pf_extent pf_binary_unnamed_extent(struct pf_binary *binary, uint64_t address,
					  uint32_t details, struct pf_diag *diag)
{
	struct pf_image *image = binary->image;
	struct pf_extent extent = { 0 };
	pf_binary_lock(binary);
	if (!image->go.count &&
	    !(pf_details_need_dwarf(details) && need_inlines(binary, details, diag))) {
		extent = (struct pf_extent){ UINT32_MAX, UINT32_MAX };
		pf_ranges_narrow(&image->symbols, address, &extent);
		pf_plt_avoid(image->elf, address, &extent);
	}
	pf_binary_unlock(binary);
	return extent;
}

/* Leaves @chain empty if neither DWARF nor Go's table has anything to say. */
static void find_chain(struct pf_binary *binary, uint64_t address, uint32_t details,
		       struct pf_diag *diag, struct pf_chain *chain)
{
	bool positions = details & PF_DETAIL_POSITIONS;
	struct pf_inlines *inlines = need_inlines(binary, details, diag);
	if (inlines && !pf_inlines_find(inlines, address, details, chain))
		pf_diag_nomem(diag);
	if (!chain->len && !pf_go_table_chain(&binary->image->go, address, positions, chain))
		pf_diag_nomem(diag);
	if (chain->trouble && diag && !binary->told_of_unit) {
		binary->told_of_unit = true;
		pf_diag_warn(diag, "%s: %s; using the symbol table", binary->image->path,
			     chain->trouble);
	}
	if (details & PF_DETAIL_NO_INLINE)
		chain->len = pf_min(chain->len, 1);
}

/* NULL when memory runs out. */
static const char *name_symbol(struct pf_image *image, const struct pf_range *symbol,
			       enum pf_spelling spelling)
{
	uint64_t key = (uintptr_t)symbol + spelling;
	const char *name = pf_map_get_pointer(&image->names, key);
	if (name)
		return name;
	PF_AUTO_BUF struct pf_buf text = { 0 };
	if (pf_symbol_may_be_ada(symbol->item) && pf_image_has_ada(image))
		pf_demangle_ada(symbol->item, &text);
	else
		pf_demangle(symbol->item, spelling, &text);
	if (symbol->tag & PF_SYMBOL_PLT)
		pf_buf_add_string(&text, "@plt");
	name = text.failed ? NULL : pf_arena_copy(&image->arena, pf_buf_text(&text), text.len);
	return name && pf_map_set_pointer(&image->names, key, name) ? name : NULL;
}

/* Gives @frame the name of @symbol, and at full detail its signature. False without memory. */
static bool name_by_symbol(struct pf_image *image, const struct pf_range *symbol, uint32_t details,
			   struct pf_frame_info *frame)
{
	frame->name = name_symbol(image, symbol, pf_spelling_of(details));
	if (!(details & PF_DETAIL_FULL))
		return frame->name;
	frame->signature = name_symbol(image, symbol, PF_SPELL_SIGNATURE);
	frame->signature_len = frame->signature ? strlen(frame->signature) : 0;
	return frame->name && frame->signature;
}

/* What a read that opens no DWARF makes of @address, whose best @symbol may be NULL. */
static struct pf_symbol_name name_without_dwarf(struct pf_binary *binary, uint64_t address,
						const struct pf_range *symbol, struct pf_diag *diag)
{
	struct pf_frame_info frame = { 0 };
	if (!symbol)
		return (struct pf_symbol_name){ .start = pf_binary_unnamed_start(binary, address,
										 diag) };
	if (name_by_symbol(binary->image, symbol, PF_DETAIL_FULL, &frame))
		return (struct pf_symbol_name){ frame.name, frame.signature };
	pf_diag_nomem(diag);
	return (struct pf_symbol_name){ 0 };
}

/*
 * Gives the frames at @address, outermost first; none if it has no name. The first may point to
 * @by_symbols. Hold the lock.
 */
static struct pf_chain name_address(struct pf_binary *binary, uint64_t address, uint32_t details,
				    struct pf_diag *diag, struct pf_symbol_name *by_symbols)
{
	struct pf_chain chain = { 0 };
	const struct pf_range *symbol = find_symbol(binary, address, diag);
	/* Lines change from one instruction to the next, and Go's table tells of no extents. */
	if (symbol && !(symbol->tag & PF_SYMBOL_PLT) && !(details & PF_DETAIL_POSITIONS) &&
	    !binary->image->go.count) {
		chain.extent = (struct pf_extent){ UINT32_MAX, UINT32_MAX };
		pf_ranges_narrow(&binary->image->symbols, address, &chain.extent);
	}
	if (pf_details_need_dwarf(details) && !(symbol && (symbol->tag & PF_SYMBOL_PLT)))
		find_chain(binary, address, details, diag, &chain);
	if (!pf_array_extend(&chain, 1)) {
		pf_diag_nomem(diag);
		return chain;
	}
	/* The symbol table names the real function, so that inlining changes nothing about it. */
	struct pf_frame_info *outermost = chain.items;
	const struct pf_range *own = symbol ? pf_twins_choose(&binary->image->symbols, symbol,
							      &chain, binary->image->can_fold) :
					      NULL;
	if (own && !name_by_symbol(binary->image, own, details, outermost))
		pf_diag_nomem(diag);
	outermost->name_len = outermost->name ? strlen(outermost->name) : 0;
	outermost->kind = PF_KIND_NATIVE;
	outermost->extent = chain.extent;
	if (!outermost->name_len) {
		chain.len = 0;
	} else if ((details & PF_DETAIL_FULL) && (!symbol || own != symbol)) {
		*by_symbols = name_without_dwarf(binary, address, symbol, diag);
		outermost->by_symbols = by_symbols;
	}
	return chain;
}

bool pf_binary_describe(struct pf_binary *binary, uint64_t address, uint32_t details,
			struct pf_diag *diag, pf_frame_fn *emit, void *context)
{
	struct pf_symbol_name by_symbols;
	pf_binary_lock(binary);
	struct pf_chain chain = name_address(binary, address, details, diag, &by_symbols);
	for (size_t i = 0; i < chain.len; i++)
		emit(context, &chain.items[i]);
	pf_binary_unlock(binary);
	free(chain.items);
	return chain.len;
}
