/* A ring of the open images, and the lock that opens one again. */
#include "symbols/open_images.h"

#include "base/lock.h"

/* An image that is needed again and again stays open, so time cannot grow without bound. */
#define MAX_CLOSINGS 4

/* Another image's lock is held, so this must not wait for one. */
static bool try_to_close(struct pf_image *image)
{
	if (pthread_mutex_trylock(&image->lock) != 0)
		return false;
	bool is_idle = !image->holders;
	if (is_idle)
		pf_image_close(image);
	pthread_mutex_unlock(&image->lock);
	return is_idle;
}

void pf_open_images_add(struct pf_open_images *images, struct pf_image *image)
{
	if (!image->is_small || image->closings == MAX_CLOSINGS)
		return;
	image->neighbours = images;
	pf_mutex_lock(&images->lock);
	for (size_t tried = 0; tried < PF_MAX_OPEN_IMAGES && image; tried++) {
		struct pf_image **place = &images->ring[images->next++ % PF_MAX_OPEN_IMAGES];
		if (!*place || try_to_close(*place))
			*place = PF_TAKE(image);
	}
	pthread_mutex_unlock(&images->lock);
}

void pf_open_images_remove(struct pf_open_images *images, const struct pf_image *image)
{
	pf_mutex_lock(&images->lock);
	for (size_t i = 0; image && i < PF_MAX_OPEN_IMAGES; i++)
		if (images->ring[i] == image)
			images->ring[i] = NULL;
	pthread_mutex_unlock(&images->lock);
}

void pf_binary_lock(struct pf_binary *binary)
{
	struct pf_image *image = binary->image;
	pf_mutex_lock(&image->lock);
	image->holders++;
	if (pf_unlikely(image->is_closed)) {
		pf_image_reopen(image);
		pf_open_images_add(image->neighbours, image);
	}
}

void pf_binary_unlock(struct pf_binary *binary)
{
	binary->image->holders--;
	pthread_mutex_unlock(&binary->image->lock);
}
