/* Parsing ranges of time, and finding the day that a time of day means. */
#include "profile/time_range.h"

#include "base/span.h"

#define SECOND ((int64_t)PF_NS_PER_S)
#define HALF_DAY (INT64_C(12) * 3600 * SECOND)
/* Nanoseconds since the epoch fit in 63 bits until 2262. */
#define LAST_YEAR 2250
#define LAST_START (INT64_MAX - 8 * HALF_DAY)

/* Reads seconds such as "1.5", exactly and whatever the locale. */
static bool parse_seconds(struct pf_span text, uint64_t *ret)
{
	uint64_t whole = 0, fraction = 0, place = PF_NS_PER_S;
	bool point = false, digits = false;
	for (const char *at = text.text; at < pf_span_end(text); at++) {
		if (*at == '.' && !point) {
			point = true;
			continue;
		}
		if (!pf_char_is_digit(*at) || whole > UINT32_MAX / 10)
			return false;
		digits = true;
		if (point) {
			place /= 10;
			fraction += place * (*at - '0');
		} else {
			whole = whole * 10 + (*at - '0');
		}
	}
	*ret = whole * PF_NS_PER_S + fraction;
	return digits;
}

/* Takes a number up to @max off @text, with one of @separators after it unless the text ends. */
static bool take_number(struct pf_span *text, int max, const char *separators, int *ret)
{
	struct pf_span digits = { text->text, pf_span_lead(*text, pf_char_is_digit) };
	uint64_t value;
	if (!pf_span_decimal(digits, &value) || value > (uint64_t)max)
		return false;
	*ret = (int)value;
	*text = pf_span_skip(*text, digits.len);
	if (!text->len)
		return true;
	bool separated = text->len > 1 && strchr(separators, text->text[0]);
	*text = pf_span_skip(*text, separated);
	return separated;
}

/* "15:14" or "15:14:02.5". */
static bool parse_time_of_day(struct pf_span text, uint64_t *ret)
{
	int hour, minute;
	uint64_t seconds = 0;
	if (!take_number(&text, 23, ":", &hour) || !take_number(&text, 59, ":", &minute) ||
	    (text.len && !parse_seconds(text, &seconds)) || seconds >= 60 * PF_NS_PER_S)
		return false;
	*ret = (hour * 60 + minute) * UINT64_C(60) * PF_NS_PER_S + seconds;
	return true;
}

/*
 * The moment, since the epoch, at which the clocks show @time_of_day on @day: with @is_dst, in
 * summer time. Negative if they never do. @day is normalized, as by mktime().
 */
static int64_t moment_on(struct tm *day, uint64_t time_of_day, bool is_dst)
{
	int seconds = (int)(time_of_day / PF_NS_PER_S);
	day->tm_hour = seconds / 3600;
	day->tm_min = seconds / 60 % 60;
	day->tm_sec = seconds % 60;
	day->tm_isdst = is_dst;
	time_t moment = mktime(day);
	if (moment < 0 || day->tm_hour != seconds / 3600 || day->tm_min != seconds / 60 % 60)
		return -1;
	return moment * SECOND + (int64_t)(time_of_day % PF_NS_PER_S);
}

/* "2026-03-01 15:14:02.5", or with a T for the blank. A time that comes twice is the first. */
static bool parse_dated(struct pf_span text, uint64_t *ret)
{
	int year, month, day;
	uint64_t time_of_day;
	if (!take_number(&text, LAST_YEAR, "-", &year) || !take_number(&text, 12, "-", &month) ||
	    !take_number(&text, 31, "T ", &day) || !parse_time_of_day(text, &time_of_day))
		return false;
	for (int is_dst = 1; is_dst >= 0; is_dst--) {
		struct tm date = { .tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day };
		int64_t moment = moment_on(&date, time_of_day, is_dst);
		*ret = moment;
		if (moment >= 0 && date.tm_mday == day && date.tm_mon == month - 1)
			return true;
	}
	return false;
}

static bool parse_bound(struct pf_span text, struct pf_time_bound *ret)
{
	text = pf_span_trim(text);
	*ret = (struct pf_time_bound){ PF_TIME_OPEN };
	if (!text.len)
		return true;
	if (pf_span_find(text, "-")) {
		ret->kind = PF_TIME_DATED;
		return parse_dated(text, &ret->nanoseconds);
	}
	ret->kind = pf_span_find(text, ":") ? PF_TIME_OF_DAY : PF_TIME_ELAPSED;
	return ret->kind == PF_TIME_OF_DAY ? parse_time_of_day(text, &ret->nanoseconds) :
					     parse_seconds(text, &ret->nanoseconds);
}

static bool is_in_order(struct pf_time_bound from, struct pf_time_bound to)
{
	if (to.kind == PF_TIME_ELAPSED || (from.kind == to.kind && to.kind == PF_TIME_DATED))
		return from.nanoseconds < to.nanoseconds;
	/* 23:59,00:01 passes midnight, but 15:14,15:13 is a slip. */
	return from.kind != PF_TIME_OF_DAY || to.kind != PF_TIME_OF_DAY ||
	       from.nanoseconds < to.nanoseconds || from.nanoseconds - to.nanoseconds > HALF_DAY;
}

struct pf_error *pf_time_range_parse(const char *text, struct pf_time_range *ret)
{
	const char *comma = strchr(text, ',');
	if (!comma || !parse_bound(pf_span_between(text, comma), &ret->from) ||
	    !parse_bound(pf_span_of(comma + 1), &ret->to))
		return pf_error_usage("'%s' is not FROM,TO in seconds, such as 1.5,3 or 10, nor in "
				      "local times, such as 15:14,15:14:02.5 or 2026-03-01T15:14,",
				      text);
	if (ret->from.kind && ret->to.kind &&
	    (ret->from.kind == PF_TIME_ELAPSED) != (ret->to.kind == PF_TIME_ELAPSED))
		return pf_error_usage("'%s' mixes seconds and a time of day", text);
	return is_in_order(ret->from, ret->to) ? NULL :
						 pf_error_usage("'%s' ends before it begins", text);
}

/* The first moment after @limit, or with @back the last one before it, at @time_of_day. */
static int64_t find_moment(uint64_t time_of_day, int64_t limit, bool back)
{
	time_t seconds = limit / SECOND;
	struct tm today = { 0 };
	int64_t best = back ? 0 : INT64_MAX;
	localtime_r(&seconds, &today);
	/* When the clocks go forward, a time of day is missing for one day. */
	for (int days = 0; days <= 2; days++) {
		for (int is_dst = 0; is_dst <= 1; is_dst++) {
			struct tm day = today;
			day.tm_mday += back ? -days : days;
			int64_t moment = moment_on(&day, time_of_day, is_dst);
			if (back ? moment < limit && moment > best :
				   moment > limit && moment < best)
				best = moment;
		}
	}
	return best;
}

/* A time that stands alone is on the day of @start, or the next if that is much nearer. */
static int64_t find_lone_moment(uint64_t time_of_day, int64_t start)
{
	int64_t midnight = find_moment(0, start + 1, true);
	return find_moment(time_of_day, pf_max(midnight - 1, start - HALF_DAY), false);
}

struct pf_error *pf_time_range_place(const struct pf_time_range *range, int64_t start,
				     struct pf_time_span *ret)
{
	struct pf_time_bound first = range->from, last = range->to;
	*ret = (struct pf_time_span){ first.nanoseconds,
				      last.kind ? last.nanoseconds : UINT64_MAX };
	if (first.kind <= PF_TIME_ELAPSED && last.kind <= PF_TIME_ELAPSED)
		return NULL;
	if (start < 0 || start > LAST_START)
		return pf_error_create(
			"this input does not tell the time of day: give seconds from "
			"its first sample, or record with perf record -k mono");
	int64_t from = (int64_t)first.nanoseconds,
		to = last.kind ? (int64_t)last.nanoseconds : INT64_MAX;
	/* Of all the days, the first on which the range ends after the input begins. */
	if (last.kind == PF_TIME_OF_DAY && first.kind)
		to = find_moment(last.nanoseconds, first.kind == PF_TIME_DATED ? from : start,
				 false);
	else if (last.kind == PF_TIME_OF_DAY)
		to = find_lone_moment(last.nanoseconds, start);
	if (first.kind == PF_TIME_OF_DAY)
		from = last.kind ? find_moment(first.nanoseconds, to, true) :
				   find_lone_moment(first.nanoseconds, start);
	*ret = (struct pf_time_span){ pf_max(from, start) - start, pf_max(to, start) - start };
	return NULL;
}

bool pf_time_spans_hold(const struct pf_time_spans *spans, uint64_t elapsed)
{
	for (size_t i = 0; i < spans->len; i++)
		if (elapsed >= spans->items[i].from && elapsed < spans->items[i].to)
			return true;
	return false;
}

uint64_t pf_time_spans_next_edge(const struct pf_time_spans *spans, uint64_t elapsed)
{
	uint64_t next = UINT64_MAX;
	for (size_t i = 0; i < spans->len; i++) {
		const struct pf_time_span *span = &spans->items[i];
		if (span->to > elapsed)
			next = pf_min(next, span->from > elapsed ? span->from : span->to);
	}
	return next;
}

void pf_time_add_period(struct pf_buf *text, int64_t first, int64_t last)
{
	time_t seconds[] = { first / SECOND, last / SECOND };
	struct tm local[2] = { 0 };
	char from[64], to[64], zone[64];
	tzset();
	localtime_r(&seconds[0], &local[0]);
	localtime_r(&seconds[1], &local[1]);
	bool same_day =
		local[0].tm_year == local[1].tm_year && local[0].tm_yday == local[1].tm_yday;
	if (strftime(from, sizeof(from), "%F %T", &local[0]) &&
	    strftime(to, sizeof(to), same_day ? "%T" : "%F %T", &local[1]) &&
	    strftime(zone, sizeof(zone), " %Z", &local[1]))
		pf_buf_printf(text, "%s.%03d to %s.%03d%s", from, (int)(first % SECOND / 1000000),
			      to, (int)(last % SECOND / 1000000), zone);
}
