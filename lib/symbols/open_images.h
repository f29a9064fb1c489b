/*
 * Keeps only so many small images open. One costs about 100 KB in libelf, libdw and mapped pages
 * whatever its size, a recording may touch thousands, and loading one again takes a millisecond or
 * so.
 */
#pragma once

#include "symbols/image.h"

#define PF_MAX_OPEN_IMAGES 256

struct pf_open_images {
	pthread_mutex_t lock;
	/* The one that was opened first is closed first. */
	struct pf_image *ring[PF_MAX_OPEN_IMAGES];
	size_t next;
};

/* Lets @images close @image when nobody holds its lock, if it is small. Hold that lock. */
void pf_open_images_add(struct pf_open_images *images, struct pf_image *image);
/* Before @image is destroyed. It may be NULL. */
void pf_open_images_remove(struct pf_open_images *images, const struct pf_image *image);
