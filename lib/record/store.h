/*
 * The folder of a recording. Its manifest, recording.json, marks it as ours and lists our files;
 * nothing else in it is ever changed.
 */
#pragma once

#include "folder/folder.h"

#include <jansson.h>

struct pf_store {
	char *path; /* Absolute, as the recorded processes may change their directory. */
	int fd;	    /* Holds a lock against other recorders. */
	bool made;  /* By us. */
	json_t *manifest;
	json_t *earlier; /* The manifest of the recording that this one replaces, or NULL. */
};

/*
 * Makes @path, or takes it if it is empty or a recording, whose files are then set aside. Consumes
 * @facts, an object for the manifest. @folder needs its deinit even after an error.
 */
struct pf_error *pf_store_claim(struct pf_store *folder, const char *path, json_t *facts);
/* Gives up the earlier recording, now that the new one is under way. */
void pf_store_begin(const struct pf_store *folder);
/* Lists what is there in the manifest, and marks that as complete. */
struct pf_error *pf_store_finish(struct pf_store *folder);
/* Undoes the claim, when nothing was recorded: an earlier recording comes back. */
void pf_store_abandon(struct pf_store *folder);
void pf_store_deinit(struct pf_store *folder);

/* These two make a file that only its owner can read, like perf.data. */
struct pf_error *pf_store_write(const struct pf_store *folder, const char *name, const void *bytes,
				size_t len);
/* Copies the file at @path, which must not be a link: others can write to where runtimes do. */
struct pf_error *pf_store_copy(const struct pf_store *folder, const char *name, const char *path);
