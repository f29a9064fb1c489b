/* Telling whether an output would replace a file that a reader needs. */
#include "base/file.h"
#include "base/opts.h"
#include "folder/folder.h"

#include <limits.h>
#include <stdio.h>

static bool leads_to(const char *path, const struct stat *file)
{
	struct stat st;
	return path && stat(path, &st) == 0 && pf_file_is_same(&st, file);
}

static bool is_part_of(const char *input, const struct stat *file)
{
	static const char *const folders[] = { ".", PF_FOLDER_PERF_DATA, PF_FOLDER_FINISHED };
	struct stat st;
	if (strcmp(input, "-") == 0)
		return fstat(STDIN_FILENO, &st) == 0 && pf_file_is_same(&st, file);
	if (stat(input, &st) != 0)
		return false;
	char path[PATH_MAX];
	if (!S_ISDIR(st.st_mode)) {
		snprintf(path, sizeof(path), "%.*s.", (int)(pf_path_base(input) - input), input);
		return pf_file_is_same(&st, file) || pf_folder_includes(path, PF_ROLE_SIDE, file);
	}
	for (size_t i = 0; i < PF_ARRAY_SIZE(folders); i++) {
		snprintf(path, sizeof(path), "%s/%s", input, folders[i]);
		if (pf_folder_includes(path, PF_ROLE_RECORDING | PF_ROLE_SIDE, file))
			return true;
	}
	snprintf(path, sizeof(path), "%s/..", input);
	return pf_folder_holds(input, "data.0") && pf_folder_includes(path, PF_ROLE_SIDE, file);
}

bool pf_input_includes(const char *input, const struct pf_reader_opts *theirs, const char *output)
{
	struct pf_reader_opts opts;
	struct stat file;
	bool standard = !output || strcmp(output, "-") == 0;
	if ((standard ? fstat(STDOUT_FILENO, &file) : stat(output, &file)) != 0 ||
	    !S_ISREG(file.st_mode))
		return false;
	/* The reader will report options that are not sound. */
	pf_error_destroy(pf_opts_copy(&opts, sizeof(opts), theirs));
	return is_part_of(input, &file) || leads_to(opts.kallsyms, &file) ||
	       leads_to(opts.vmlinux, &file) ||
	       (opts.map_dir && pf_folder_includes(opts.map_dir, PF_ROLE_SIDE, &file));
}
