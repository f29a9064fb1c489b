/* The schema of docs/reports.md. Only the outermost braces are written by hand. */
#include "report/json.h"

#include "base/text.h"
#include "export/json_value.h"
#include "profile/filter.h"

static json_t *make_share(const struct pf_profile *profile, uint64_t weight)
{
	return pf_json_percent(true, pf_percent(weight, profile->now.total.weight));
}

static json_t *make_file(const struct pf_report_entry *entry, const char *suffix)
{
	return json_sprintf("%s%s", entry->stem, suffix);
}

static json_t *make_top(const struct pf_digest *digest)
{
	const struct pf_profile *profile = digest->profile;
	json_t *list = json_array();
	for (size_t i = 0; i < digest->top.len; i++) {
		const struct pf_group *function = pf_digest_function(digest, i);
		const struct pf_cell *cell = pf_digest_cell(digest, i);
		json_t *item = PF_JSON_OBJECT(
			{ "name", pf_json_bytes(function->name) },
			{ "module", pf_json_text(function->module) },
			{ "kind", json_string(pf_kind_word(function->category)) },
			{ "self", pf_json_weight(profile, cell->self.weight) },
			{ "self_percent", make_share(profile, cell->self.weight) },
			{ "total", pf_json_weight(profile, cell->total.weight) },
			{ "total_percent", make_share(profile, cell->total.weight) });
		list = pf_json_append(list, item);
	}
	return list;
}

static json_t *make_part(const struct pf_profile *profile, const char *key, const char *name,
			 uint64_t weight)
{
	return PF_JSON_OBJECT({ key, pf_json_text(name) },
			      { "weight", pf_json_weight(profile, weight) },
			      { "percent", make_share(profile, weight) });
}

static json_t *make_kinds(const struct pf_digest *digest)
{
	json_t *list = json_array();
	for (const struct pf_digest_part *part = digest->kinds;
	     part < digest->kinds + digest->kind_count; part++)
		list = pf_json_append(list, make_part(digest->profile, "kind",
						      pf_kind_word(part->category), part->weight));
	return list;
}

static json_t *make_modules(const struct pf_digest *digest)
{
	const struct pf_profile *profile = digest->profile;
	json_t *list = digest->module_count ? json_array() : json_null();
	for (const struct pf_digest_part *part = digest->modules;
	     part < digest->modules + digest->module_count; part++)
		list = pf_json_append(list,
				      make_part(profile, "module", part->module, part->weight));
	return list;
}

static json_t *make_activity(const struct pf_digest *digest)
{
	if (!digest->bin_count)
		return json_null();
	json_t *weights = json_array();
	for (size_t i = 0; i < digest->bin_count; i++)
		weights = pf_json_append(weights, pf_json_count(true, digest->activity.weight[i]));
	return PF_JSON_OBJECT({ "duration_ns", pf_json_count(true, digest->activity.duration) },
			      { "bin_ns", pf_json_count(true, digest->activity.bin_ns) },
			      { "weights", weights });
}

static json_t *make_cause(const struct pf_cause *cause)
{
	return PF_JSON_OBJECT({ "flaw", json_string(pf_flaw_name(cause->flaw)) },
			      { "samples", pf_json_count(true, cause->samples) },
			      { "module", pf_json_text(cause->module) },
			      { "reason", pf_json_text(cause->reason) },
			      { "remedy", pf_json_text(cause->remedy) });
}

static json_t *make_quality(const struct pf_digest *digest)
{
	const struct pf_profile *profile = digest->profile;
	const struct pf_quality *quality = &profile->quality;
	json_t *object = PF_JSON_OBJECT({ "read", pf_json_count(profile->unit, quality->read) });
	for (enum pf_flaw flaw = 0; flaw < PF_FLAW_COUNT; flaw++) {
		bool known = pf_profile_tells(profile, flaw);
		char key[32];
		stpcpy(stpcpy(key, pf_flaw_name(flaw)), "_percent");
		object = PF_JSON_EXTEND(
			object, { pf_flaw_name(flaw), pf_json_count(known, quality->flawed[flaw]) },
			{ key, pf_json_percent(known, pf_quality_share(quality, flaw)) });
	}
	json_t *causes = json_array();
	for (size_t i = 0; i < digest->cause_count; i++)
		causes = pf_json_append(causes, make_cause(digest->causes[i]));
	return PF_JSON_EXTEND(
		object, { "stitched", pf_json_count(profile->unit, quality->stitched) },
		{ "damaged", json_boolean(quality->damaged) }, { "causes", causes },
		{ "damage", pf_json_text(quality->damage) },
		{ "throttled", pf_json_flag(quality->tells_losses, quality->throttled) },
		{ "kept", pf_json_count(profile->unit, quality->counted) });
}

static json_t *make_shift(struct pf_shift shift)
{
	return PF_JSON_OBJECT(
		{ "before", pf_json_percent(true, shift.before) },
		{ "after", pf_json_percent(true, shift.after) },
		{ "change", pf_json_percent(true, shift.change) },
		{ "within_noise", pf_json_flag(shift.noise, shift.noise == PF_NOISE_WITHIN) });
}

static json_t *make_change(const struct pf_change *change)
{
	if (!change)
		return json_null();
	return PF_JSON_OBJECT({ "name", pf_json_bytes(pf_change_name(change)) },
			      { "self", make_shift(change->self) },
			      { "total", make_shift(change->total) });
}

static json_t *make_diff(const struct pf_report_entry *entry)
{
	if (entry->compare_error)
		return PF_JSON_OBJECT({ "error", pf_json_text(entry->compare_error) });
	if (!entry->is_compared)
		return json_null();
	json_t *changes = json_array();
	for (size_t i = 0; i < entry->changes.list.len; i++)
		changes = pf_json_append(changes, make_change(&entry->changes.list.items[i]));
	return PF_JSON_OBJECT({ "svg", make_file(entry, PF_DIFF_SUFFIX) }, { "changes", changes });
}

static json_t *make_rule(const struct pf_budget *budget)
{
	return PF_JSON_OBJECT({ "option", json_string(pf_budget_option(budget)) },
			      { "rule", pf_json_text(budget->rule) });
}

static json_t *make_checks(const struct pf_budgets *budgets, const struct pf_check *checks)
{
	json_t *list = json_array();
	for (size_t i = 0; i < budgets->len; i++) {
		struct pf_check check = checks[i];
		json_t *item = PF_JSON_EXTEND(
			make_rule(&budgets->items[i]),
			{ "percent", pf_json_percent(true, check.share) },
			{ "change", pf_json_percent(check.known && budgets->items[i].is_growth,
						    check.value) },
			{ "exceeded", pf_json_flag(check.known, check.exceeded) });
		list = pf_json_append(list, item);
	}
	return list;
}

static json_t *add_totals(json_t *object, const struct pf_report *report,
			  const struct pf_profile *profile)
{
	return PF_JSON_EXTEND(
		object, { "samples", pf_json_count(profile->unit, profile->now.total.count) },
		{ "weight", pf_json_weight(profile, profile->now.total.weight) },
		{ "unit", pf_json_text(pf_report_unit(report, profile)) },
		{ "event", pf_json_text(pf_profile_string(profile, profile->event)) });
}

static json_t *make_entry(const struct pf_report *report, const struct pf_report_entry *entry)
{
	const struct pf_digest *digest = &entry->digest;
	json_t *object =
		entry->summed ?
			PF_JSON_OBJECT({ "inputs", pf_json_count(true, entry->summed) }) :
			PF_JSON_OBJECT({ "input", pf_json_bytes(pf_span_of(entry->title)) });
	if (entry->error)
		return PF_JSON_EXTEND(object, { "error", pf_json_text(entry->error) });
	return PF_JSON_EXTEND(
		add_totals(object, report, entry->profile),
		{ "svg", make_file(entry, PF_SVG_SUFFIX) },
		{ "folded", make_file(entry, PF_FOLDED_SUFFIX) }, { "top", make_top(digest) },
		{ "quality", make_quality(digest) }, { "kinds", make_kinds(digest) },
		{ "modules", make_modules(digest) }, { "activity", make_activity(digest) },
		{ "diff", make_diff(entry) },
		{ "budgets", make_checks(&report->budgets, entry->checks) },
		{ "flame", entry->is_saved ? make_file(entry, PF_SAVED_SUFFIX) : json_null() },
		{ "growth_percent",
		  pf_json_percent(pf_entry_has_growth(entry, report), entry->growth) },
		{ "largest_rise", make_change(entry->changes.largest_rise) });
}

static json_t *make_baseline(const struct pf_report *report)
{
	const struct pf_baseline *baseline = &report->baseline;
	if (!baseline->input)
		return json_null();
	json_t *object = PF_JSON_OBJECT({ "input", pf_json_bytes(pf_span_of(baseline->input)) });
	if (baseline->error)
		return PF_JSON_EXTEND(object, { "error", pf_json_text(baseline->error) });
	return PF_JSON_EXTEND(add_totals(object, report, baseline->profile),
			      { "quality", make_quality(&baseline->digest) });
}

static json_t *make_budgets(const struct pf_budgets *budgets)
{
	json_t *list = json_array();
	for (size_t i = 0; i < budgets->len; i++) {
		const struct pf_budget *budget = &budgets->items[i];
		json_t *item = PF_JSON_EXTEND(
			make_rule(budget), { "limit", json_real(budget->limit) },
			{ "matched", json_boolean(budget->matched) },
			{ "exceeded_by", pf_json_count(true, budget->exceeded) },
			{ "worst", pf_json_percent(budget->worst_input, budget->worst) },
			{ "worst_input", pf_json_text(budget->worst_input) },
			{ "result", json_string(pf_budget_result(budget)) },
			{ "reason", pf_json_text(budget->obstacle) });
		list = pf_json_append(list, item);
	}
	return list;
}

static json_t *make_filters(const struct pf_filter *filter)
{
	json_t *list = json_array();
	struct pf_filter_use use;
	for (size_t i = 0; pf_filter_get_use(filter, i, &use); i++)
		list = pf_json_append(
			list, PF_JSON_OBJECT({ "option", json_string(use.option + strlen("--")) },
					     { "argument", pf_json_text(use.argument) }));
	return list;
}

static json_t *make_caveat(const struct pf_caveat *caveat)
{
	return PF_JSON_OBJECT({ "kind", json_string(pf_caveat_word(caveat->kind)) },
			      { "input", pf_json_bytes(pf_span_of(caveat->input)) },
			      { "baseline", json_boolean(caveat->is_baseline) },
			      { "message", pf_json_text(caveat->message) });
}

void pf_json_render(const struct pf_report *report, const struct pf_report_entry *entry,
		    struct pf_buf *text)
{
	pf_json_dump(make_entry(report, entry), text);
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
	pf_json_dump(make_baseline(report), &text);
	pf_buf_add_string(&text, ",\n  \"budgets\": ");
	pf_json_dump(make_budgets(&report->budgets), &text);
	pf_buf_add_string(&text, ",\n  \"filters\": ");
	pf_json_dump(make_filters(report->filter), &text);
	pf_buf_printf(&text, ",\n  \"absolute\": %s,\n  \"caveats\": [",
		      report->is_absolute ? "true" : "false");
	for (size_t i = 0; i < outcome->caveats.list.len; i++) {
		pf_buf_add_string(&text, i ? ",\n    " : "\n    ");
		pf_json_dump(make_caveat(&outcome->caveats.list.items[i]), &text);
	}
	pf_buf_printf(&text, "],\n  \"verdict\": \"%s\"\n}\n", pf_outcome_word(outcome));
	if (text.failed)
		return pf_error_nomem();
	pf_output_write(json->out, text.data, text.len);
	return pf_output_commit(json->out);
}
