/* Reading and writing the manifest. */
#include "folder/manifest.h"

#include "base/file.h"
#include "base/output.h"
#include "folder/folder.h"

#define MAX_MANIFEST ((size_t)64 << 20)

/* The recording is whole without its manifest, so one that is absent or no JSON is just NULL. */
static struct pf_error *load(const char *folder, json_t **ret)
{
	PF_AUTO_FREE char *path = pf_string_format("%s/" PF_FOLDER_MANIFEST, folder);
	PF_AUTO_BUF struct pf_buf text = { 0 };
	*ret = NULL;
	if (!path)
		return pf_error_nomem();
	if (access(path, F_OK) != 0)
		return NULL;
	PF_TRY(pf_file_read(path, MAX_MANIFEST, &text));
	*ret = json_loadb(pf_buf_text(&text), text.len, 0, NULL);
	return NULL;
}

json_t *pf_manifest_read(const char *folder)
{
	json_t *manifest;
	pf_error_destroy(load(folder, &manifest));
	return manifest;
}

json_t *pf_manifest_of(const char *file, uint64_t began)
{
	PF_AUTO_FREE char *folder = pf_path_dir(file);
	json_auto_t *manifest = folder ? pf_manifest_read(folder) : NULL;
	json_int_t from, until;
	bool is_own = pf_folder_roles(pf_path_base(file)) & PF_ROLE_RECORDING;
	if (began && json_unpack(manifest, "{s:[I,I]}", PF_MANIFEST_SPAN, &from, &until) == 0)
		is_own = from <= (json_int_t)began && (json_int_t)began <= until;
	return is_own ? json_incref(manifest) : NULL;
}

struct pf_error *pf_manifest_check(const char *folder)
{
	json_auto_t *manifest = NULL;
	PF_TRY(load(folder, &manifest));
	long long version = json_integer_value(json_object_get(manifest, "version"));
	if (version > PF_MANIFEST_VERSION)
		return pf_error_create(PF_FOLDER_MANIFEST
				       " has version %lld, which needs a perfflame newer than %s",
				       version, pf_version());
	return NULL;
}

struct pf_error *pf_manifest_write(const char *folder, const json_t *manifest)
{
	PF_AUTO_FREE char *path = pf_string_format("%s/" PF_FOLDER_MANIFEST, folder);
	PF_AUTO_FREE char *text = json_dumps(manifest, JSON_INDENT(2));
	PF_CLEANUP(pf_output_cleanup) struct pf_output *out = NULL;
	if (!path || !text)
		return pf_error_nomem();
	PF_TRY(pf_output_create(path, &out));
	pf_output_printf(out, "%s\n", text);
	return pf_output_commit(out);
}
