/* Only a binary with the recorded build id may change a name. */
#include "saved/binaries.h"

#include "folder/folder.h"
#include "profile/view.h"

struct pf_part_module {
	struct pf_binary *binary;
	size_t deepest; /* Of its locations that have a line, the one with the most frames. */
};

/* The outermost frame of a location. */
struct place {
	size_t function, frames;
	const char *module, *build_id;
	uint64_t kind, flags;
	uint64_t offset;
	bool has_offset, has_line;
};

void pf_part_binaries_deinit(struct pf_part_binaries *binaries)
{
	pf_map_deinit(&binaries->indexes);
	free(binaries->modules.items);
}

static uint64_t function_cell(const struct pf_part *part, unsigned int column, size_t row)
{
	return pf_part_cell(part, PF_FLAME_FUNCTIONS, column, row);
}

static struct place place_of(const struct pf_part *part, size_t location)
{
	size_t line = part->line_ends.items[location - 1] + 1;
	size_t row = pf_part_cell(part, PF_FLAME_LINES, PF_COL_LINE_FUNCTION, line);
	uint64_t offset = pf_part_cell(part, PF_FLAME_LOCATIONS, PF_COL_LOCATION_OFFSET, location);
	return (struct place){
		.function = row,
		.frames = pf_part_cell(part, PF_FLAME_LOCATIONS, PF_COL_LOCATION_LINES, location),
		.module = pf_part_text(part, PF_FLAME_FUNCTIONS, PF_COL_FUNCTION_MODULE, row),
		.build_id = pf_part_text(part, PF_FLAME_FUNCTIONS, PF_COL_FUNCTION_BUILD_ID, row),
		.kind = function_cell(part, PF_COL_FUNCTION_KIND, row),
		.flags = function_cell(part, PF_COL_FUNCTION_FLAGS, row),
		.offset = offset - 1,
		.has_offset = offset,
		.has_line = function_cell(part, PF_COL_FUNCTION_FILE, row),
	};
}

static bool is_in_binary(const struct place *place)
{
	return place->has_offset &&
	       (place->kind == PF_KIND_NATIVE || place->kind == PF_KIND_UNKNOWN);
}

static struct pf_build_id parse_build_id(const char *text)
{
	struct pf_build_id id = { 0 };
	uint64_t byte;
	for (;
	     id.len < PF_BUILD_ID_MAX && text[0] && pf_span_hex((struct pf_span){ text, 2 }, &byte);
	     text += 2)
		id.bytes[id.len++] = byte;
	return id;
}

/* NULL without memory. */
static struct pf_part_module *find_module(struct pf_part_binaries *binaries,
					  const struct pf_part *part, const struct place *place)
{
	uint64_t key = function_cell(part, PF_COL_FUNCTION_MODULE, place->function) << 32 |
		       function_cell(part, PF_COL_FUNCTION_BUILD_ID, place->function);
	uint64_t index = pf_map_get(&binaries->indexes, key);
	if (index)
		return &binaries->modules.items[index - 1];
	struct pf_binary_request request = { place->module, parse_build_id(place->build_id),
					     .folder = binaries->folder };
	struct pf_part_module module = {
		pf_binary_find(binaries->cache, &binaries->search, &request, NULL).binary
	};
	binaries->failed |= !pf_array_push(&binaries->modules, module) ||
			    !pf_map_set(&binaries->indexes, key, binaries->modules.len);
	return binaries->failed ? NULL : &binaries->modules.items[binaries->modules.len - 1];
}

/* ---- Whether reading the recording again would lose something ---- */

struct finding {
	struct pf_span name; /* What the outermost frame should be called. */
	size_t frames;
	bool has_name, has_line;
};

static void note_frame(void *context, const struct pf_frame_info *frame)
{
	struct finding *finding = context;
	if (finding->frames++)
		return;
	finding->has_name =
		pf_span_equal(finding->name, (struct pf_span){ frame->name, frame->name_len });
	finding->has_line = frame->file;
}

static struct finding look_up(struct pf_binary *binary, const struct pf_part *part,
			      const struct place *place, uint32_t details)
{
	struct finding finding = { pf_part_string(
		part, function_cell(part, PF_COL_FUNCTION_NAME, place->function)) };
	pf_binary_describe(binary, place->offset, details, NULL, note_frame, &finding);
	return finding;
}

/* Side files name the kernel and generated code. The folder has them, unless they were removed. */
static bool loses_side_file(const struct pf_part_binaries *binaries, const struct place *place)
{
	const char *name =
		place->kind == PF_KIND_KERNEL ? PF_FOLDER_KALLSYMS : pf_path_base(place->module);
	if (place->flags & PF_FRAME_UNNAMED)
		return false;
	/* Only the kernel's debug file gives it lines, and no folder has that. */
	if (place->kind == PF_KIND_KERNEL && place->has_line)
		return true;
	return (pf_folder_roles(name) & PF_ROLE_SIDE) && !pf_folder_holds(binaries->folder, name);
}

static bool loses_name(const struct pf_part_module *module, const struct pf_part *part,
		       const struct place *place)
{
	/* The symbol table is asked, so it is held to the name that it gave then. */
	struct place named = *place;
	named.function =
		function_cell(part, PF_COL_FUNCTION_BY_SYMBOLS, place->function) ?: place->function;
	if (!module->binary ||
	    (function_cell(part, PF_COL_FUNCTION_FLAGS, named.function) & PF_FRAME_UNNAMED))
		return !module->binary;
	struct finding found = look_up(module->binary, part, &named, PF_DETAIL_NO_INLINE);
	/* With a debug file, a function may be known by a better alias. */
	return *place->build_id ? !found.frames : !found.has_name;
}

static const char *find_lost_dwarf(const struct pf_part_binaries *binaries,
				   const struct pf_part *part)
{
	uint32_t details = pf_details_shown(binaries->flags) & ~PF_DETAIL_FULL;
	for (size_t i = 0; i < binaries->modules.len; i++) {
		const struct pf_part_module *module = &binaries->modules.items[i];
		if (!module->deepest)
			continue;
		struct place place = place_of(part, module->deepest);
		struct finding found = look_up(module->binary, part, &place, details);
		if ((!(details & PF_DETAIL_NO_INLINE) && found.frames < place.frames) ||
		    ((details & PF_DETAIL_POSITIONS) && !found.has_line))
			return place.module;
	}
	return NULL;
}

/* One location stands for each function, and one for each binary's DWARF. */
const char *pf_part_binaries_find_loss(struct pf_part_binaries *binaries,
				       const struct pf_part *part)
{
	PF_AUTO_FREE bool *seen = calloc(pf_part_rows(part, PF_FLAME_FUNCTIONS) + 1, sizeof(*seen));
	const char *side_file = ""; /* The module that was checked last. */
	binaries->failed |= !seen;
	for (size_t row = 1; row <= pf_part_rows(part, PF_FLAME_LOCATIONS) && !binaries->failed;
	     row++) {
		struct place place = place_of(part, row);
		if (!is_in_binary(&place)) {
			if (place.module != side_file && !seen[place.function] &&
			    loses_side_file(binaries, &place))
				return place.module;
			side_file = place.flags & PF_FRAME_UNNAMED ? side_file : place.module;
			seen[place.function] = true;
			continue;
		}
		struct pf_part_module *module =
			place.flags & PF_FRAME_IN_FILE ? NULL : find_module(binaries, part, &place);
		if (module && !seen[place.function] && loses_name(module, part, &place))
			return place.module;
		seen[place.function] = true;
		if (module && module->binary && place.has_line &&
		    (!module->deepest || place.frames > place_of(part, module->deepest).frames))
			module->deepest = row;
	}
	return find_lost_dwarf(binaries, part);
}

/* ---- Naming a location again ---- */

struct naming {
	struct pf_profile *profile;
	const struct place *place;
	struct pf_ids frames;
	bool has_line, failed;
};

static void add_frame(void *context, const struct pf_frame_info *info)
{
	struct naming *naming = context;
	struct pf_frame_info frame = *info;
	frame.module = naming->place->module;
	naming->has_line |= frame.file != NULL;
	naming->failed |= !pf_array_push(&naming->frames, pf_frame_named(naming->profile, &frame));
}

void pf_part_binaries_improve(struct pf_part_binaries *binaries, const struct pf_part *part,
			      size_t location, struct pf_profile *profile, struct pf_ids *frames)
{
	struct place place = place_of(part, location);
	uint32_t details = pf_details_shown(binaries->flags);
	/* A location with a line has had its DWARF. */
	if (!is_in_binary(&place) || !*place.build_id || place.has_line)
		return;
	const struct pf_part_module *module = find_module(binaries, part, &place);
	if (!module || !module->binary ||
	    ((place.flags & PF_FRAME_IN_FILE) &&
	     !pf_binary_address(module->binary, place.offset, &place.offset)))
		return;
	struct naming naming = { profile, &place };
	bool is_named =
		pf_binary_describe(module->binary, place.offset, details, NULL, add_frame, &naming);
	binaries->failed |= naming.failed;
	if (is_named && ((place.flags & PF_FRAME_UNNAMED) || naming.frames.len > frames->len ||
			 naming.has_line)) {
		struct pf_ids worse = *frames;
		*frames = naming.frames;
		naming.frames = worse;
		for (size_t i = 0; (details & PF_DETAIL_FULL) && i < frames->len; i++)
			frames->items[i] = pf_frame_place(profile, frames->items[i], place.build_id,
							  place.offset, i ? 0 : PF_FRAME_OFFSET);
	}
	pf_ids_deinit(&naming.frames);
}
