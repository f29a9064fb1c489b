/*
 * Writing a recording folder. Its manifest marks it as ours and lists our files; nothing else in it
 * is ever changed. Where it holds an earlier recording, the new one grows in a subfolder and takes
 * its place in one step, so that whatever ends the recorder, a reader finds one of the two whole.
 */
#pragma once

#include "folder/folder.h"

#include <jansson.h>

struct pf_store {
	/* Where the new files go. Absolute, as the recorded processes may change directory. */
	char *path;
	int fd;
	json_t *manifest;
	char *home;    /* The folder itself. */
	int home_fd;   /* Holds a lock against other recorders. */
	bool made;     /* By us. */
	bool replaces; /* The folder holds an earlier recording. */
};

/*
 * Makes @path, or takes it if it is empty or a recording. Consumes @facts, an object for the
 * manifest. @folder needs its deinit even after an error.
 */
struct pf_error *pf_store_claim(struct pf_store *folder, const char *path, json_t *facts);
/* Lists what is there in the manifest, and marks that as complete. */
struct pf_error *pf_store_finish(struct pf_store *folder);
/* Puts the new recording in the place of the earlier one, if there is any. */
struct pf_error *pf_store_commit(struct pf_store *folder);
/* Undoes the claim, and discards what was recorded. */
void pf_store_abandon(struct pf_store *folder);
void pf_store_deinit(struct pf_store *folder);

/* These make a file that only its owner can read, like perf.data. The first gives -1 and errno. */
int pf_store_create(const struct pf_store *folder, const char *name);
struct pf_error *pf_store_write(const struct pf_store *folder, const char *name, const void *bytes,
				size_t len);
struct pf_error *pf_store_copy_fd(const struct pf_store *folder, const char *name, int from);
/* Closes what pf_store_create() gave. Unless it is @whole, errno says why, and it is removed. */
struct pf_error *pf_store_close(const struct pf_store *folder, const char *name, int fd,
				bool whole);
