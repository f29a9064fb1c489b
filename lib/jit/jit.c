/*
 * Asks a process's side files about an address, best first. Each is sought and read only when the
 * ones before it have no answer, as a process may need several: node writes a jitdump and a map.
 */
#include "jit/source.h"

#include <inttypes.h>
#include <stdio.h>

/* In a live recording, side files are looked at again after this much of the samples' time. */
#define POLL_NS (PF_NS_PER_S / 20)

static const struct pf_jit_format *const formats[] = {
	&pf_jvm_log_format,
	&pf_jitdump_format,
	&pf_perf_map_format,
};

#define FORMAT_COUNT PF_ARRAY_SIZE(formats)

struct source {
	struct pf_side_file file;
	void *state; /* NULL until the file is found. */
	char *announced;
	bool sought;
};

struct pf_jit {
	struct pf_jit_request request;
	struct pf_diag *diag;
	char *folder;
	uint32_t inner_pid; /* From an announcement, else 0. */
	uint64_t next_poll;
	struct source sources[FORMAT_COUNT];
	struct pf_code_namer namer;
	struct pf_buf summary;
	/* The remedies for code without any side file, and for code that they lack. */
	char how_to_name[320], how_to_complete[256];
};

void pf_jit_set_runtime(struct pf_jit *jit, const struct pf_runtime *runtime)
{
	const char *advice = runtime ? runtime->naming_advice : NULL;
	jit->namer.is_no_jvm = advice && !runtime->is_jvm;
	snprintf(jit->how_to_name, sizeof(jit->how_to_name),
		 "put its perf-%" PRIu32
		 ".map beside the recording or in --map-dir, or record %s%s",
		 jit->request.pid,
		 advice ? "it with " : "again with its runtime set to write such a map",
		 advice ?: "");
	snprintf(jit->how_to_complete, sizeof(jit->how_to_complete), "record it with %s",
		 advice && !runtime->is_jvm ? advice :
					      "flamegraph-record, which logs code as it is made");
}

struct pf_error *pf_jit_create(const struct pf_jit_request *request, struct pf_diag *diag,
			       struct pf_jit **ret)
{
	PF_AUTO_FREE struct pf_jit *jit = calloc(1, sizeof(*jit));
	if (!jit || (request->folder && !(jit->folder = strdup(request->folder))))
		return pf_error_nomem();
	jit->request = *request;
	jit->request.folder = jit->folder;
	jit->diag = diag;
	jit->namer.details = request->details;
	pf_jit_set_runtime(jit, NULL);
	for (size_t i = 0; i < FORMAT_COUNT; i++)
		jit->sources[i].file =
			(struct pf_side_file){ .request = &jit->request, .diag = diag, .fd = -1 };
	*ret = PF_TAKE(jit);
	return NULL;
}

void pf_jit_destroy(struct pf_jit *jit)
{
	if (!jit)
		return;
	for (size_t i = 0; i < FORMAT_COUNT; i++) {
		struct source *source = &jit->sources[i];
		if (source->state)
			formats[i]->deinit(source->state);
		free(source->state);
		free(source->announced);
		pf_side_file_deinit(&source->file);
	}
	pf_code_namer_deinit(&jit->namer);
	pf_buf_deinit(&jit->summary);
	free(jit->folder);
	free(jit);
}

bool pf_jit_is_announcement(const char *path)
{
	for (size_t i = 0; i < FORMAT_COUNT; i++)
		if (formats[i] != &pf_perf_map_format && pf_side_name_pid(&formats[i]->name, path))
			return true;
	return false;
}

static void seek_again(struct pf_jit *jit)
{
	for (size_t i = 0; i < FORMAT_COUNT; i++)
		jit->sources[i].sought = false;
}

void pf_jit_announce(struct pf_jit *jit, const char *path, uint64_t time)
{
	for (size_t i = 0; i < FORMAT_COUNT; i++) {
		struct source *source = &jit->sources[i];
		uint32_t pid = pf_side_name_pid(&formats[i]->name, path);
		if (!pid)
			continue;
		jit->inner_pid = pid;
		source->file.announced_at = time;
		if (source->state && formats[i]->announce)
			formats[i]->announce(source->state, time);
		free(source->announced);
		source->announced = strdup(path);
		if (!source->announced)
			pf_diag_nomem(jit->diag);
		seek_again(jit);
	}
}

static void read_source(struct source *source, const struct pf_jit_format *format)
{
	struct pf_error *err = format->read(source->state, &source->file);
	if (err || !source->file.request->live)
		pf_side_file_close(&source->file);
	if (err)
		pf_side_file_damage(&source->file, err);
}

/* Finds and reads the file of formats[@index], unless that was tried. NULL if there is none. */
static struct source *open_source(struct pf_jit *jit, size_t index)
{
	struct source *source = &jit->sources[index];
	struct pf_side_file *file = &source->file;
	if (!file->path && !source->sought) {
		bool refused = file->refusal;
		source->sought = true;
		if (pf_side_file_find(file, &formats[index]->name, source->announced,
				      jit->inner_pid)) {
			source->state = calloc(1, formats[index]->state_size);
			if (source->state)
				read_source(source, formats[index]);
			else
				pf_diag_nomem(jit->diag);
		} else if (file->refusal && !refused) {
			pf_diag_warn(jit->diag, "%s; not using it", file->refusal);
		}
	}
	return source->state ? source : NULL;
}

void *pf_jit_state(struct pf_jit *jit, const struct pf_jit_format *format)
{
	for (size_t i = 0; i < FORMAT_COUNT; i++)
		if (formats[i] == format && open_source(jit, i))
			return jit->sources[i].state;
	return NULL;
}

/* Reads what the open files of a live recording have gained, and tells whether there was any. */
static bool catch_up(struct pf_jit *jit)
{
	bool grew = false;
	for (size_t i = 0; i < FORMAT_COUNT; i++) {
		struct source *source = &jit->sources[i];
		if (source->state && pf_side_file_grew(&source->file)) {
			read_source(source, formats[i]);
			grew = true;
		}
	}
	return grew;
}

static void explain_absence(const struct pf_jit *jit, struct pf_jit_answer *answer)
{
	answer->reason = "generated code without a perf map, jitdump or JVM log";
	answer->remedy = jit->how_to_name;
	for (size_t i = 0; i < FORMAT_COUNT; i++) {
		const struct source *source = &jit->sources[i];
		if (source->state) {
			answer->reason = "the runtime's list of generated code lacks the address";
			answer->remedy = jit->how_to_complete;
			return;
		}
		if (source->file.refusal) {
			answer->reason = source->file.refusal;
			answer->remedy = "put the process's own file in a folder, and name that "
					 "with --map-dir";
		}
	}
}

static struct pf_jit_answer ask_sources(struct pf_jit *jit, uint64_t address, uint64_t time)
{
	struct pf_jit_answer answer = { .until = UINT64_MAX };
	for (size_t i = 0, asked = 0; i < FORMAT_COUNT && !answer.named && !answer.reason; i++) {
		struct source *source = open_source(jit, i);
		if (!source)
			continue;
		uint64_t until = answer.until;
		jit->namer.module = pf_path_base(source->file.path);
		answer = formats[i]->describe(source->state, &source->file, address, time,
					      &jit->namer);
		answer.until = pf_min(answer.until, until);
		/* A better file may have a neighbour, or this address at another time. */
		if (asked++) {
			answer.extent = (struct pf_extent){ 0 };
			answer.is_timeless = false;
		}
	}
	if (!answer.named && !answer.reason)
		explain_absence(jit, &answer);
	return answer;
}

struct pf_jit_answer pf_jit_describe(struct pf_jit *jit, uint64_t address, uint64_t time,
				     pf_frame_fn *emit, void *context)
{
	jit->namer.emit = emit;
	jit->namer.context = context;
	if (!jit->request.live)
		return ask_sources(jit, address, time);
	if (time >= jit->next_poll) {
		jit->next_poll = time + pf_min(POLL_NS, UINT64_MAX - time);
		seek_again(jit);
		catch_up(jit);
	}
	struct pf_jit_answer answer = ask_sources(jit, address, time);
	if (!answer.named && catch_up(jit))
		answer = ask_sources(jit, address, time);
	answer.until = pf_min(answer.until, jit->next_poll);
	return answer;
}

bool pf_jit_has_files(struct pf_jit *jit)
{
	for (size_t i = 0; i < FORMAT_COUNT; i++)
		if (open_source(jit, i))
			return true;
	return false;
}

const char *pf_jit_source(struct pf_jit *jit)
{
	struct pf_buf *text = &jit->summary;
	pf_buf_truncate(text, 0);
	for (size_t i = 0; i < FORMAT_COUNT; i++)
		if (open_source(jit, i))
			pf_buf_printf(text, "%s%s", text->len ? ", " : "",
				      jit->sources[i].file.path);
	if (text->failed)
		pf_diag_nomem(jit->diag);
	if (text->len)
		return text->data;
	struct pf_jit_answer answer;
	explain_absence(jit, &answer);
	return answer.reason;
}
