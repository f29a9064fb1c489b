#include "record/jvm_check.h"

#include "base/file.h"
#include "base/string_list.h"
#include "record/child.h"

#include <elf.h>

/* What separates the words of a shell's command, as after "sh -c". */
#define SEPARATORS " \t\n;&|()'\"`"

static bool is_java(const char *word)
{
	return strcmp(pf_path_base(word), "java") == 0;
}

/* Lists the words of @command up to the first "java", which is the last if there is one. */
static void list_words(const char *const *command, struct pf_strings *words)
{
	for (; *command; command++) {
		/* A path may hold any of the separators. */
		if (is_java(*command) && access(*command, X_OK) == 0) {
			pf_strings_add_words(words, *command);
			return;
		}
		for (const char *at = *command; *(at += strspn(at, SEPARATORS));) {
			size_t len = strcspn(at, SEPARATORS);
			pf_strings_add(words, "%.*s", (int)len, at);
			if (words->failed || is_java(words->items[words->len - 1]))
				return;
			at += len;
		}
	}
}

struct pf_error *pf_jvm_check_files(const char *const *command)
{
	static const char *const changers[] = {
		"apptainer", "bwrap",	  "chpst",	 "chroot",  "doas",    "firejail",
		"flatpak",   "gosu",	  "nsenter",	 "proot",   "runuser", "s6-setuidgid",
		"setpriv",   "setuidgid", "singularity", "su-exec", "su",      "sudo",
	};
	PF_AUTO_STRINGS struct pf_strings words = { 0 };
	list_words(command, &words);
	for (size_t i = 0; i < words.len; i++)
		for (size_t k = 0; k < PF_ARRAY_SIZE(changers); k++)
			if (strcmp(pf_path_base(words.items[i]), changers[k]) == 0)
				return pf_error_create(
					"a JVM under %s may be unable to open our files",
					changers[k]);
	return NULL;
}

/*
 * The real path, for free(), of the java that the command names. Failing that, of the one beside
 * its program, as in an image from jlink, or of the one that scripts choose. NULL if there is none.
 */
static char *find_java(const char *const *command)
{
	PF_AUTO_STRINGS struct pf_strings words = { 0 }, places = { 0 };
	PF_AUTO_FREE char *program = pf_program_find(command[0]);
	PF_AUTO_FREE char *real = program ? realpath(program, NULL) : NULL;
	const char *home = getenv("JAVA_HOME");
	list_words(command, &words);
	if (words.len && is_java(words.items[words.len - 1]))
		pf_strings_add_words(&places, words.items[words.len - 1]);
	/* Every system's scripts stand beside /usr/bin/java. */
	if (real && !pf_string_starts(real, "/usr/bin/"))
		pf_strings_add(&places, "%.*sjava", (int)(pf_path_base(real) - real), real);
	if (home && *home)
		pf_strings_add(&places, "%s/bin/java", home);
	pf_strings_add_words(&places, "java");
	for (size_t i = 0; i < places.len; i++) {
		PF_AUTO_FREE char *path = pf_program_find(places.items[i]);
		if (path)
			return realpath(path, NULL);
	}
	return NULL;
}

/* The word size, byte order and machine of an ELF file as one number, or 0 for any other file. */
static uint32_t read_machine(const char *path)
{
	Elf32_Ehdr header;
	PF_AUTO_CLOSE int fd = path ? pf_file_open(path, NULL) : -1;
	if (fd < 0 || pf_file_read_at(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return 0;
	return (uint32_t)header.e_machine << 16 | header.e_ident[EI_CLASS] << 8 |
	       header.e_ident[EI_DATA];
}

struct pf_error *pf_jvm_check_library(const char *const *command, const char *library)
{
	PF_AUTO_FREE char *java = find_java(command);
	uint32_t machine = read_machine(java);
	if (machine && machine != read_machine(library))
		return pf_error_create("%s is no library for the architecture of %s", library,
				       java);
	return NULL;
}

/* Whether the JDK of @java has the file @name in its lib. JDK 8 keeps that in a folder "jre". */
static bool has_file(const char *java, const char *name)
{
	int len = (int)(pf_path_base(java) - java);
	PF_AUTO_FREE char *path = pf_string_format("%.*s../lib/%s", len, java, name);
	PF_AUTO_FREE char *old = pf_string_format("%.*s../jre/lib/%s", len, java, name);
	return (path && access(path, F_OK) == 0) || (old && access(old, F_OK) == 0);
}

struct pf_error *pf_jvm_check_jfr(const char *const *command)
{
	PF_AUTO_FREE char *java = find_java(command);
	/* Anything else is a script, which may choose any JDK. */
	bool is_jdk = java && (has_file(java, "modules") || has_file(java, "rt.jar"));
	if (is_jdk && !has_file(java, "jfr/profile.jfc"))
		return pf_error_create("%s has no Flight Recorder", java);
	return NULL;
}
