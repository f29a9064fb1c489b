/* The folder that a report is written to, and file names that clash with nothing in use. */
#pragma once

#include "base/intern.h"
#include "base/output.h"
#include "report/inputs.h"

#define PF_PAGE_FILE "index.html"
#define PF_JSON_FILE "summary.json"
#define PF_MARKDOWN_FILE "summary.md"
/* A profile's files are its stem with each of these. */
#define PF_SVG_SUFFIX ".svg"
#define PF_FOLDED_SUFFIX ".folded"
#define PF_DIFF_SUFFIX ".diff.svg"
#define PF_SAVED_SUFFIX ".flame"

/* Zero it and set path. Stems are made of letters, digits and "._-", so links need no escaping. */
struct pf_outdir {
	const char *path;
	struct pf_intern guarded; /* The device and inode of each input. */
	struct pf_intern taken;	  /* File names in lower case, for file systems that ignore it. */
	struct pf_intern stems;
};

void pf_outdir_deinit(struct pf_outdir *folder);
/* Keeps every later name off @inputs. It is an error if one of them has a report's fixed name. */
struct pf_error *pf_outdir_guard(struct pf_outdir *folder, const struct pf_inputs *inputs);
/* Takes the summaries away, so that no verdict outlasts a run that fails. */
struct pf_error *pf_outdir_withdraw(const struct pf_outdir *folder);
/* Makes the folder and its parents. */
struct pf_error *pf_outdir_make(const struct pf_outdir *folder);
/* Claims a stem like @wish, which lives as long as the folder. NULL without memory. */
const char *pf_outdir_claim(struct pf_outdir *folder, const char *wish);
/* Claims a stem for each of @inputs, into @stems. */
struct pf_error *pf_outdir_claim_all(struct pf_outdir *folder, const struct pf_inputs *inputs,
				     const char **stems);
/* Starts the file @stem@suffix. Any thread may call it. */
struct pf_error *pf_outdir_open(const struct pf_outdir *folder, const char *stem,
				const char *suffix, struct pf_output **ret);
/* Makes the file @to@suffix a copy of @from@suffix. */
struct pf_error *pf_outdir_copy(const struct pf_outdir *folder, const char *from, const char *to,
				const char *suffix);
