/* jansson's calls take over their arguments and accept NULL, so failures can surface at the top. */
#pragma once

#include <jansson.h>

/* Consumes both, and gives @list back unless either failed. */
static inline json_t *pf_json_append(json_t *list, json_t *item)
{
	if (json_array_append_new(list, item) == 0)
		return list;
	json_decref(list);
	return NULL;
}
