/* The names of a folder's files, and looking for them. */
#include "folder/folder.h"

#include "base/array.h"
#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>

/* The first match decides. */
static const struct {
	const char *pattern;
	unsigned int roles;
} files[] = {
	{ PF_FOLDER_PERF_DATA, PF_ROLE_RECORDING | PF_ROLE_OURS },
	{ "recording*.jfr", PF_ROLE_RECORDING | PF_ROLE_OURS },
	{ "hotspot-pid-*.jfr", PF_ROLE_RECORDING | PF_ROLE_OURS },
	{ PF_FOLDER_SAVED, PF_ROLE_RECORDING | PF_ROLE_OURS },
	{ "perf.data.gz", PF_ROLE_RECORDING },
	{ "perf.data.zst", PF_ROLE_RECORDING },
	{ "*.jfr", PF_ROLE_RECORDING },
	{ "data", PF_ROLE_RECORDING }, /* Of "perf record --threads", as are the next. */
	{ "data.[0-9]*", PF_ROLE_RECORDING | PF_ROLE_SIDE },
	{ PF_FOLDER_MANIFEST, PF_ROLE_SIDE },
	{ "perf-[0-9]*.map", PF_ROLE_SIDE | PF_ROLE_OURS },
	{ "jit-[0-9]*.dump", PF_ROLE_SIDE | PF_ROLE_OURS },
	{ "perfflame-[0-9]*.jvm", PF_ROLE_SIDE | PF_ROLE_OURS },
	{ PF_FOLDER_KALLSYMS, PF_ROLE_SIDE | PF_ROLE_OURS },
	{ PF_FOLDER_VDSO, PF_ROLE_SIDE | PF_ROLE_OURS },
	{ PF_FOLDER_WAITS, PF_ROLE_SIDE | PF_ROLE_OURS },
	{ "binary-*.elf", PF_ROLE_SIDE | PF_ROLE_OURS },
	{ "vmlinux", PF_ROLE_SIDE },
	{ "jitted-*.so", PF_ROLE_SIDE },
	{ PF_FOLDER_GRAPH, PF_ROLE_BYPRODUCT | PF_ROLE_OURS },
	{ "*.svg", PF_ROLE_BYPRODUCT },
	{ "*kallsyms*", PF_ROLE_BYPRODUCT },
	{ "vmlinux*", PF_ROLE_BYPRODUCT },
	{ "perf.data.old", PF_ROLE_BYPRODUCT },
};

unsigned int pf_folder_roles(const char *name)
{
	for (size_t i = 0; i < PF_ARRAY_SIZE(files); i++)
		if (fnmatch(files[i].pattern, name, 0) == 0)
			return files[i].roles;
	return 0;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

struct pf_error *pf_dir_list(const char *path, const char *pattern, struct pf_strings *ret)
{
	DIR *dir = opendir(path);
	if (!dir)
		return pf_error_system(errno, "cannot list %s", path);
	for (const struct dirent *entry; (entry = readdir(dir));)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
		    fnmatch(pattern, entry->d_name, 0) == 0)
			pf_strings_add(ret, "%s", entry->d_name);
	closedir(dir);
	pf_array_sort(ret, compare_names);
	return ret->failed ? pf_error_nomem() : NULL;
}

bool pf_folder_holds(const char *folder, const char *name)
{
	PF_AUTO_CLOSE int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct stat st;
	return fd >= 0 && fstatat(fd, name, &st, 0) == 0 && S_ISREG(st.st_mode);
}

/* The second kind is what "perf record --threads" writes. */
bool pf_folder_is_recording(const char *folder)
{
	return pf_folder_holds(folder, PF_FOLDER_MANIFEST) ||
	       (pf_folder_holds(folder, "data") && pf_folder_holds(folder, "data.0"));
}

/* The files of a --threads recording have a folder to themselves; side files lie beside that. */
char *pf_folder_of(const char *file)
{
	PF_AUTO_FREE char *dir = pf_path_dir(file);
	if (dir && strcmp(pf_path_base(file), "data") == 0 && pf_folder_holds(dir, "data.0"))
		return pf_string_format("%s/..", dir);
	return PF_TAKE(dir);
}

bool pf_folder_includes(const char *folder, unsigned int roles, const struct stat *file)
{
	DIR *dir = opendir(folder);
	bool found = false;
	struct stat st;
	for (const struct dirent *entry; dir && !found && (entry = readdir(dir));)
		found = (pf_folder_roles(entry->d_name) & roles) &&
			fstatat(dirfd(dir), entry->d_name, &st, 0) == 0 &&
			pf_file_is_same(&st, file);
	if (dir)
		closedir(dir);
	return found;
}
