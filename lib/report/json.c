/*
 * The schema of docs/reports.md. A value that could not be made is NULL, which fails whatever it is
 * put into, so one check at the end finds it. Only the outermost braces are written by hand.
 */
#include "report/json.h"

#include "base/text.h"
#include "export/json_list.h"
#include "export/markup.h"

#include <math.h>

/* As many digits as a double keeps of any decimal, so that 0.1 reads 0.1. */
#define DUMP_FLAGS (JSON_ENCODE_ANY | JSON_PRESERVE_ORDER | JSON_REAL_PRECISION(15))

static const char *const kind_keys[PF_CATEGORY_COUNT] = {
	[PF_CATEGORY_COMPILED] = "compiled",
	[PF_CATEGORY_INLINED] = "inlined",
	[PF_CATEGORY_C1] = "c1",
	[PF_CATEGORY_INTERPRETED] = "interpreted",
	[PF_CATEGORY_STUB] = "stub",
	[PF_CATEGORY_NATIVE] = "native",
	[PF_CATEGORY_NATIVE_INLINED] = "native-inlined",
	[PF_CATEGORY_KERNEL] = "kernel",
	[PF_CATEGORY_OFF_CPU] = "off-cpu",
	[PF_CATEGORY_WAKER] = "waker",
	[PF_CATEGORY_UNKNOWN] = "unknown",
	[PF_CATEGORY_TRUNCATED] = "truncated",
	[PF_CATEGORY_LABEL] = "label",
};

/* Text stays as it is if JSON can hold it, and any reader take it. */
static json_t *make_bytes(struct pf_span name)
{
	json_t *value = memchr(name.text, 0, name.len) ? NULL : json_stringn(name.text, name.len);
	if (value)
		return value;
	PF_AUTO_BUF struct pf_buf clean = { 0 };
	pf_markup_add_clean(&clean, name.text, name.len);
	return clean.failed ? NULL : json_string(pf_buf_text(&clean));
}

static json_t *make_text(const char *text)
{
	return text && *text ? make_bytes(pf_span_of(text)) : json_null();
}

static json_t *make_count(bool known, uint64_t count)
{
	if (!known)
		return json_null();
	return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

static json_t *make_weight(const struct pf_profile *profile, uint64_t weight)
{
	uint64_t scale = pf_power_of_ten(profile->decimals);
	return weight % scale ? json_real((double)weight / (double)scale) :
				make_count(true, weight / scale);
}

/* Adding zero turns -0 into 0. */
static json_t *make_percent(bool known, double percent)
{
	return known ? json_real(round(percent * 1e4) / 1e4 + 0.0) : json_null();
}

static json_t *make_share(const struct pf_profile *profile, uint64_t weight)
{
	return make_percent(true, pf_percent(weight, profile->now.total.weight));
}

static json_t *make_file(const struct pf_report_entry *entry, const char *suffix)
{
	return json_sprintf("%s%s", entry->stem, suffix);
}

static json_t *put(json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new_nocheck(object, key, value) == 0)
		return object;
	json_decref(object);
	return NULL;
}

struct member {
	const char *key;
	json_t *value;
};

static json_t *put_all(json_t *object, const struct member *members, size_t count)
{
	for (size_t i = 0; i < count; i++)
		object = put(object, members[i].key, members[i].value);
	return object;
}

#define EXTEND(object, ...)                                         \
	({                                                          \
		const struct member members_[] = { __VA_ARGS__ };   \
		put_all(object, members_, PF_ARRAY_SIZE(members_)); \
	})
#define OBJECT(...) EXTEND(json_object(), __VA_ARGS__)

static json_t *make_top(const struct pf_digest *digest)
{
	const struct pf_profile *profile = digest->functions.profile;
	json_t *list = json_array();
	for (size_t i = 0; i < digest->top.len; i++) {
		const struct pf_function *function =
			&digest->functions.by_name[digest->top.items[i].id];
		const struct pf_frame *frame = pf_profile_frame(profile, function->frame);
		json_t *item =
			OBJECT({ "name", make_bytes(digest->top.items[i].name) },
			       { "module", make_text(pf_profile_string(profile, frame->module)) },
			       { "kind", json_string(kind_keys[pf_category_of(frame)]) },
			       { "self", make_weight(profile, function->self) },
			       { "self_percent", make_share(profile, function->self) },
			       { "total", make_weight(profile, function->total) },
			       { "total_percent", make_share(profile, function->total) });
		list = pf_json_append(list, item);
	}
	return list;
}

static json_t *make_part(const struct pf_profile *profile, const char *key, const char *name,
			 uint64_t weight)
{
	return OBJECT({ key, make_text(name) }, { "weight", make_weight(profile, weight) },
		      { "percent", make_share(profile, weight) });
}

static json_t *make_kinds(const struct pf_digest *digest)
{
	json_t *list = json_array();
	for (const struct pf_part *part = digest->kinds; part < digest->kinds + digest->kind_count;
	     part++)
		list = pf_json_append(list, make_part(digest->functions.profile, "kind",
						      kind_keys[part->id], part->weight));
	return list;
}

static json_t *make_modules(const struct pf_digest *digest)
{
	const struct pf_profile *profile = digest->functions.profile;
	json_t *list = digest->module_count ? json_array() : json_null();
	for (const struct pf_part *part = digest->modules;
	     part < digest->modules + digest->module_count; part++)
		list = pf_json_append(list, make_part(profile, "module",
						      pf_profile_string(profile, part->id),
						      part->weight));
	return list;
}

static json_t *make_activity(const struct pf_digest *digest)
{
	if (!digest->bin_count)
		return json_null();
	json_t *weights = json_array();
	for (size_t i = 0; i < digest->bin_count; i++)
		weights = pf_json_append(weights, make_count(true, digest->activity.weight[i]));
	return OBJECT({ "duration_ns", make_count(true, digest->activity.duration) },
		      { "bin_ns", make_count(true, digest->activity.bin_ns) },
		      { "weights", weights });
}

static json_t *make_cause(const struct pf_cause *cause)
{
	return OBJECT({ "flaw", json_string(pf_flaw_name(cause->flaw)) },
		      { "samples", make_count(true, cause->samples) },
		      { "module", make_text(cause->module) },
		      { "reason", make_text(cause->reason) },
		      { "remedy", make_text(cause->remedy) });
}

static json_t *make_quality(const struct pf_digest *digest)
{
	const struct pf_profile *profile = digest->functions.profile;
	const struct pf_quality *quality = &profile->quality;
	json_t *object = OBJECT({ "read", make_count(profile->unit, quality->read) });
	for (enum pf_flaw flaw = 0; flaw < PF_FLAW_COUNT; flaw++) {
		bool known = pf_profile_tells(profile, flaw);
		char key[32];
		stpcpy(stpcpy(key, pf_flaw_name(flaw)), "_percent");
		object = EXTEND(object,
				{ pf_flaw_name(flaw), make_count(known, quality->flawed[flaw]) },
				{ key, make_percent(known, pf_quality_share(quality, flaw)) });
	}
	json_t *causes = json_array();
	for (size_t i = 0; i < digest->cause_count; i++)
		causes = pf_json_append(causes, make_cause(digest->causes[i]));
	return EXTEND(object, { "stitched", make_count(profile->unit, quality->stitched) },
		      { "damaged", json_boolean(quality->damaged) }, { "causes", causes });
}

static json_t *make_shift(struct pf_shift shift)
{
	return OBJECT({ "before", make_percent(true, shift.before) },
		      { "after", make_percent(true, shift.after) },
		      { "change", make_percent(true, shift.after - shift.before) },
		      { "within_noise", shift.noise == PF_NOISE_UNKNOWN ?
						json_null() :
						json_boolean(shift.noise == PF_NOISE_WITHIN) });
}

static json_t *make_diff(const struct pf_report_entry *entry)
{
	if (entry->compare_error)
		return OBJECT({ "error", make_text(entry->compare_error) });
	if (!entry->is_compared)
		return json_null();
	json_t *changes = json_array();
	for (size_t i = 0; i < entry->changes.len; i++) {
		const struct pf_change *change = &entry->changes.items[i];
		changes = pf_json_append(changes, OBJECT({ "name", make_bytes(change->name) },
							 { "self", make_shift(change->self) },
							 { "total", make_shift(change->total) }));
	}
	return OBJECT({ "svg", make_file(entry, PF_DIFF_SUFFIX) }, { "changes", changes });
}

static json_t *make_rule(const struct pf_budget *budget)
{
	return OBJECT({ "option", json_string(pf_budget_option(budget)) },
		      { "rule", make_text(budget->rule) });
}

static json_t *make_checks(const struct pf_budgets *budgets, const struct pf_check *checks)
{
	json_t *list = json_array();
	for (size_t i = 0; i < budgets->len; i++) {
		struct pf_check check = checks[i];
		json_t *item = EXTEND(
			make_rule(&budgets->items[i]),
			{ "percent", make_percent(true, check.share) },
			{ "change",
			  make_percent(check.known && budgets->items[i].is_growth, check.value) },
			{ "exceeded", check.known ? json_boolean(check.exceeded) : json_null() });
		list = pf_json_append(list, item);
	}
	return list;
}

static json_t *add_totals(json_t *object, const struct pf_report *report,
			  const struct pf_profile *profile)
{
	return EXTEND(object, { "samples", make_count(profile->unit, profile->now.total.count) },
		      { "weight", make_weight(profile, profile->now.total.weight) },
		      { "unit", make_text(pf_report_unit(report, profile)) },
		      { "event", make_text(pf_profile_string(profile, profile->event)) });
}

static json_t *make_entry(const struct pf_report *report, const struct pf_report_entry *entry)
{
	const struct pf_digest *digest = &entry->digest;
	json_t *object = entry->summed ? OBJECT({ "inputs", make_count(true, entry->summed) }) :
					 OBJECT({ "input", make_bytes(pf_span_of(entry->title)) });
	if (entry->error)
		return put(object, "error", make_text(entry->error));
	return EXTEND(add_totals(object, report, entry->profile),
		      { "svg", make_file(entry, PF_SVG_SUFFIX) },
		      { "folded", make_file(entry, PF_FOLDED_SUFFIX) }, { "top", make_top(digest) },
		      { "quality", make_quality(digest) }, { "kinds", make_kinds(digest) },
		      { "modules", make_modules(digest) }, { "activity", make_activity(digest) },
		      { "diff", make_diff(entry) },
		      { "budgets", make_checks(&report->budgets, entry->checks) });
}

static json_t *make_baseline(const struct pf_report *report)
{
	const struct pf_baseline *baseline = &report->baseline;
	if (!baseline->input)
		return json_null();
	json_t *object = OBJECT({ "input", make_bytes(pf_span_of(baseline->input)) });
	return baseline->error ? put(object, "error", make_text(baseline->error)) :
				 add_totals(object, report, baseline->profile);
}

static json_t *make_budgets(const struct pf_budgets *budgets)
{
	json_t *list = json_array();
	for (size_t i = 0; i < budgets->len; i++) {
		const struct pf_budget *budget = &budgets->items[i];
		json_t *item = EXTEND(make_rule(budget), { "limit", json_real(budget->limit) },
				      { "matched", json_boolean(budget->matched) },
				      { "exceeded_by", make_count(true, budget->exceeded) },
				      { "worst", make_percent(budget->worst_input, budget->worst) },
				      { "worst_input", make_text(budget->worst_input) });
		list = pf_json_append(list, item);
	}
	return list;
}

static int add_bytes(const char *bytes, size_t len, void *text)
{
	pf_buf_add(text, bytes, len);
	return 0;
}

/* Consumes @value. */
static void dump(json_t *value, struct pf_buf *text)
{
	if (!value || json_dump_callback(value, add_bytes, text, DUMP_FLAGS) != 0)
		text->failed = true;
	json_decref(value);
}

void pf_json_render(const struct pf_report *report, const struct pf_report_entry *entry,
		    struct pf_buf *text)
{
	dump(make_entry(report, entry), text);
}

struct pf_error *pf_json_init(struct pf_json *json, const struct pf_report *report)
{
	/* jansson seeds its hashes with the first object, which had better come before threads. */
	json_decref(json_object());
	PF_TRY(pf_outdir_open(&report->folder, PF_JSON_FILE, "", &json->out));
	pf_output_string(json->out, "{\n  \"version\": 1,\n  \"profiles\": [");
	return NULL;
}

void pf_json_deinit(struct pf_json *json)
{
	pf_output_destroy(json->out);
}

void pf_json_add(struct pf_json *json, const struct pf_buf *text)
{
	pf_output_string(json->out, json->listed++ ? ",\n    " : "\n    ");
	pf_output_write(json->out, text->data, text->len);
}

void pf_json_begin_sums(struct pf_json *json)
{
	pf_output_string(json->out, "\n  ],\n  \"sums\": [");
	json->listed = 0;
}

struct pf_error *pf_json_finish(struct pf_json *json, const struct pf_report *report,
				const struct pf_outcome *outcome)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	pf_buf_add_string(&text, "\n  ],\n  \"baseline\": ");
	dump(make_baseline(report), &text);
	pf_buf_add_string(&text, ",\n  \"budgets\": ");
	dump(make_budgets(&report->budgets), &text);
	pf_buf_printf(&text, ",\n  \"verdict\": \"%s\"\n}\n", pf_outcome_word(outcome));
	if (text.failed)
		return pf_error_nomem();
	pf_output_write(json->out, text.data, text.len);
	return pf_output_commit(json->out);
}
