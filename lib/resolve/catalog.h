/*
 * The frames and causes that workers have made. Their ids here depend on timing. Each gets its id
 * in the profile when the first sample that has it is committed. Lack of memory is remembered, and
 * gives the id 0.
 */
#pragma once

#include "profile/profile.h"
#include "resolve/site.h"
#include "tasks/modules.h"

struct pf_catalog {
	pthread_mutex_t lock; /* Is taken for each new site, and guards the next two. */
	struct pf_profile *made;
	struct pf_ids frames; /* By id in made: the id in the profile, or 0. */
	uint32_t flags;	      /* The reader's. */
	/* For the committing thread. */
	struct pf_profile *profile;
	struct pf_ids causes; /* As frames. */
};

/*
 * The frames of one site, while a source of names emits them. Set the catalog, and zero the rest.
 */
struct pf_draft {
	struct pf_catalog *catalog;
	const struct pf_module *module; /* Gives its path to frames that have no module. */
	struct pf_ids frames;
	struct pf_extent extent;
	uint32_t unnamed;
	bool failed;
};

/* It needs its deinit even after an error. */
struct pf_error *pf_catalog_init(struct pf_catalog *catalog, struct pf_profile *profile,
				 uint32_t flags);
void pf_catalog_deinit(struct pf_catalog *catalog);
/* As pf_quality_cause(). */
uint32_t pf_catalog_cause(struct pf_catalog *catalog, enum pf_flaw flaw, const char *module,
			  const char *reason, const char *remedy);

/* Begins the frames of a site in @module, which may be NULL. */
void pf_draft_begin(struct pf_draft *draft, const struct pf_module *module);
/* A pf_frame_fn. */
void pf_draft_add(void *context, const struct pf_frame_info *frame);
/* Replaces the frames by one that says that @address has no name. The strings may be NULL. */
void pf_draft_unnamed(struct pf_draft *draft, uint64_t address, const char *reason,
		      const char *remedy);
/* At full detail, tells where the frames lie. @flags are as for pf_frame_place(). */
void pf_draft_place(struct pf_draft *draft, struct pf_build_id build_id, uint64_t offset,
		    uint32_t flags);
/* Gives the frames to @site, which is new. More than one go into @arena. */
void pf_draft_publish(struct pf_draft *draft, struct pf_site *site, struct pf_arena *arena);

/* For the committing thread. */
void pf_catalog_commit_site(struct pf_catalog *catalog, struct pf_site *site);
uint32_t pf_catalog_commit_cause(struct pf_catalog *catalog, uint32_t id);
struct pf_error *pf_catalog_check(struct pf_catalog *catalog);
