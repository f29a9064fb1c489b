/* Making a profile and adding to it. Weights are fixed-point, so sums are exact in any order. */
#include "profile/profile.h"

#include "base/limits.h"
#include "base/text.h"

#include <inttypes.h>

struct pf_error *pf_profile_create(struct pf_profile **ret)
{
	struct pf_profile *profile = calloc(1, sizeof(*profile));
	if (!profile)
		return pf_error_nomem();
	profile->start = PF_ABSENT;
	*ret = profile;
	return NULL;
}

void pf_profile_destroy(struct pf_profile *profile)
{
	if (!profile)
		return;
	pf_intern_deinit(&profile->strings);
	pf_intern_deinit(&profile->frames);
	pf_intern_deinit(&profile->stacks);
	pf_intern_deinit(&profile->values);
	pf_map_deinit(&profile->containers);
	free(profile->now.items);
	free(profile->before.items);
	free(profile->runs.items);
	pf_samples_deinit(&profile->samples);
	free(profile->events.items);
	pf_quality_deinit(&profile->quality);
	free(profile);
}

struct pf_error *pf_profile_check(const struct pf_profile *profile)
{
	bool failed = profile->strings.failed || profile->frames.failed || profile->stacks.failed ||
		      profile->values.failed || profile->quality.keys.failed;
	return failed ? pf_error_nomem() : NULL;
}

uint32_t pf_profile_intern_frame(struct pf_profile *profile, const struct pf_frame_info *info)
{
	struct pf_frame frame = { .line = info->line, .kind = info->kind, .flags = info->flags };
	frame.name = pf_intern_add(&profile->strings, info->name, info->name_len);
	frame.module = pf_intern_add_string(&profile->strings, info->module);
	frame.file = pf_intern_add_string(&profile->strings, info->file);
	uint32_t signature = pf_intern_add(&profile->strings, info->signature, info->signature_len);
	frame.signature = signature == frame.name ? 0 : signature;
	return pf_intern_add(&profile->frames, &frame, sizeof(frame));
}

uint32_t pf_profile_intern_label(struct pf_profile *profile, const char *name, enum pf_kind kind)
{
	struct pf_frame_info info = { .name = name, .name_len = strlen(name), .kind = kind };
	return pf_profile_intern_frame(profile, &info);
}

uint32_t pf_profile_intern_unnamed(struct pf_profile *profile, const char *module,
				   enum pf_kind kind, const uint64_t *address)
{
	const char *base = module ? pf_path_base(module) : "unknown";
	size_t len = strlen(base);
	if (len > 2 && base[0] == '[' && base[len - 1] == ']') {
		base++;
		len -= 2;
	}
	PF_AUTO_BUF struct pf_buf name = { 0 };
	pf_buf_add_char(&name, '[');
	pf_buf_add(&name, base, len);
	if (address)
		pf_buf_printf(&name, " <%" PRIx64 ">", *address);
	pf_buf_add_char(&name, ']');
	profile->strings.failed |= name.failed;
	struct pf_frame_info info = { name.data, name.len, module, .kind = kind,
				      .flags = PF_FRAME_UNNAMED };
	return pf_profile_intern_frame(profile, &info);
}

uint32_t pf_profile_copy_string(struct pf_profile *profile, const struct pf_profile *other,
				uint32_t id)
{
	return pf_intern_add(&profile->strings, pf_intern_bytes(&other->strings, id),
			     pf_intern_len(&other->strings, id));
}

uint32_t pf_profile_copy_frame(struct pf_profile *profile, const struct pf_profile *other,
			       uint32_t id)
{
	struct pf_frame frame = *pf_profile_frame(other, id);
	frame.name = pf_profile_copy_string(profile, other, frame.name);
	frame.module = pf_profile_copy_string(profile, other, frame.module);
	frame.file = pf_profile_copy_string(profile, other, frame.file);
	frame.signature = pf_profile_copy_string(profile, other, frame.signature);
	frame.build_id = pf_profile_copy_string(profile, other, frame.build_id);
	if (frame.by_symbols)
		frame.by_symbols = pf_profile_copy_frame(profile, other, frame.by_symbols);
	return pf_intern_add(&profile->frames, &frame, sizeof(frame));
}

struct pf_error *pf_error_too_deep(void)
{
	return pf_error_create("a stack is deeper than the limit of %zu frames", PF_MAX_DEPTH);
}

static struct pf_error *check_limits(const struct pf_profile *profile, size_t depth)
{
	if (depth > PF_MAX_DEPTH)
		return pf_error_too_deep();
	if (pf_intern_count(&profile->frames) > PF_MAX_FRAMES)
		return pf_error_create("more than the limit of %zu distinct frames", PF_MAX_FRAMES);
	return NULL;
}

struct pf_error *pf_profile_add_stack(struct pf_profile *profile, const uint32_t *frames,
				      size_t depth, uint32_t *ret)
{
	PF_TRY(check_limits(profile, depth));
	*ret = pf_stack_intern(&profile->stacks, frames, depth);
	return pf_profile_check(profile);
}

struct pf_error *pf_profile_add_hashed_stack(struct pf_profile *profile, const uint32_t *frames,
					     size_t depth, uint64_t hash, uint32_t *ret)
{
	if (depth > PF_STACK_PAGE)
		return pf_profile_add_stack(profile, frames, depth, ret);
	PF_TRY(check_limits(profile, depth));
	*ret = pf_intern_add_hashed(&profile->stacks, frames, depth * sizeof(*frames), hash);
	return pf_profile_check(profile);
}

static struct pf_error *overflow(unsigned int decimals)
{
	if (decimals)
		return pf_error_create(
			"the weights add up to more than 64 bits hold with %u decimals; "
			"round them",
			decimals);
	return pf_error_create("the weights add up to more than 64 bits hold");
}

static void scale_column(struct pf_column *column, uint64_t factor)
{
	for (size_t i = 0; i < column->len; i++)
		column->items[i].weight *= factor;
	column->total.weight *= factor;
}

/* Brings the profile and *@weight, which has @decimals decimals, to the finer of their scales. */
static struct pf_error *align_scales(struct pf_profile *profile, uint64_t *weight,
				     unsigned int decimals)
{
	if (decimals < profile->decimals) {
		uint64_t factor = pf_power_of_ten(profile->decimals - decimals);
		return __builtin_mul_overflow(*weight, factor, weight) ?
			       overflow(profile->decimals) :
			       NULL;
	}
	uint64_t factor = pf_power_of_ten(decimals - profile->decimals);
	if (pf_max(profile->now.total.weight, profile->before.total.weight) > UINT64_MAX / factor)
		return overflow(decimals);
	scale_column(&profile->now, factor);
	scale_column(&profile->before, factor);
	for (size_t i = 0; i < profile->runs.len; i++)
		profile->runs.items[i].tally.weight *= factor;
	profile->decimals = decimals;
	return NULL;
}

struct pf_error *pf_profile_add_leaf(struct pf_profile *profile, uint32_t leaf,
				     struct pf_ids *scratch, uint32_t *stack)
{
	scratch->len = 0;
	if (!pf_stack_append(pf_profile_stack(profile, *stack), scratch) ||
	    !pf_array_push(scratch, leaf))
		return pf_error_nomem();
	return pf_profile_add_stack(profile, scratch->items, scratch->len, stack);
}

struct pf_error *pf_profile_add(struct pf_profile *profile, struct pf_column *column,
				uint32_t stack, struct pf_tally tally, unsigned int decimals)
{
	if (pf_unlikely(decimals != profile->decimals))
		PF_TRY(align_scales(profile, &tally.weight, decimals));
	if (pf_unlikely(tally.weight > UINT64_MAX - column->total.weight ||
			tally.count > INT64_MAX - column->total.count))
		return overflow(profile->decimals);
	if (!pf_array_extend(column, (size_t)stack + 1))
		return pf_error_nomem();
	pf_tally_add(&column->items[stack], tally);
	pf_tally_add(&column->total, tally);
	return NULL;
}

struct pf_error *pf_profile_add_run(struct pf_profile *profile, uint32_t stack,
				    struct pf_tally tally, unsigned int decimals)
{
	if (decimals != profile->decimals)
		PF_TRY(align_scales(profile, &tally.weight, decimals));
	if (profile->runs.len && profile->runs.items[profile->runs.len - 1].stack == stack)
		pf_tally_add(&profile->runs.items[profile->runs.len - 1].tally, tally);
	else if (!pf_array_push(&profile->runs, (struct pf_run){ tally, stack }))
		return pf_error_nomem();
	return NULL;
}

void pf_profile_reset(struct pf_profile *profile)
{
	profile->now.len = profile->runs.len = 0;
	profile->now.total = (struct pf_tally){ 0 };
	pf_samples_deinit(&profile->samples);
	profile->activity = (struct pf_activity){ 0 };
	pf_quality_reset(&profile->quality);
}

int64_t pf_profile_samples(const struct pf_profile *profile)
{
	return profile->unit ? (int64_t)profile->now.total.count : -1;
}

uint64_t pf_profile_weight(const struct pf_profile *profile)
{
	return profile->now.total.weight / pf_power_of_ten(profile->decimals);
}

const char *pf_profile_unit(const struct pf_profile *profile)
{
	return profile->unit ? pf_profile_string(profile, profile->unit) : NULL;
}

const char *pf_profile_event(const struct pf_profile *profile)
{
	return profile->event ? pf_profile_string(profile, profile->event) : NULL;
}

struct pf_error *pf_profile_stats(const struct pf_profile *profile, char **ret)
{
	struct pf_buf text = { 0 };
	if (!profile->unit)
		pf_buf_add_string(&text, "folded text has no sample counts: these are its lines\n");
	pf_quality_describe(&profile->quality, &text);
	char *result = pf_buf_take(&text);
	if (!result)
		return pf_error_nomem();
	*ret = result;
	return NULL;
}
