/*
 * Telling moved text from generated code. To run from huge pages, a program copies its text to
 * memory that it then maps in the file's place. The recording shows only a mapping without a file.
 */
#pragma once

#include "tasks/modules.h"
#include "tasks/tasks.h"

/*
 * Whether @mapping, which @process is about to get, holds text of a file. If it @was_there before
 * the recording began, only its neighbours can tell.
 */
bool pf_moved_text_in(const struct pf_process *process, const struct pf_mapping *mapping,
		      bool was_there, struct pf_moved_text *ret);
/*
 * For a @mapping that was there before the recording: whether it is the rest of a file's text whose
 * first part is in the memory just below it. Then *@below is the mapping of that.
 */
bool pf_moved_text_below(const struct pf_process *process, const struct pf_mapping *mapping,
			 struct pf_mapping *below, struct pf_moved_text *ret);
