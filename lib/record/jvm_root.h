/*
 * The files of a running JVM, which may be another user's or in a container. Its owner may have put
 * links anywhere, so no path leaves its root, and what we do there we do with its rights.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Whether this thread acts as a JVM's user, and what it was before. */
struct pf_jvm_user {
	bool is_switched;
	uint32_t uid, gid;
};

#define PF_AUTO_JVM_USER PF_CLEANUP(pf_jvm_user_leave)

/* If we are root, has this thread alone act as the user of @pid until the result is left. */
struct pf_jvm_user pf_jvm_user_enter(uint32_t pid);
void pf_jvm_user_leave(struct pf_jvm_user *user);

/* The root folder of @pid, or -1 with errno set. */
int pf_jvm_root_open(uint32_t pid);

/* Passes files to one JVM and back, by a folder of ours within its root where that is needed. */
struct pf_jvm_exchange;

struct pf_error *pf_jvm_exchange_create(uint32_t pid, struct pf_jvm_exchange **ret);
/* Removes all that was put there, even if the JVM has gone. */
void pf_jvm_exchange_destroy(struct pf_jvm_exchange *exchange);
PF_DEFINE_CLEANUP(pf_jvm_exchange)

/* Sets *@ret, for free(), to a path by which the JVM can read or load our file at @path. */
struct pf_error *pf_jvm_exchange_offer(struct pf_jvm_exchange *exchange, const char *path,
				       char **ret);
/*
 * Sets *@ret to the folder that the JVM is to write to, as it sees the path. That is @folder itself
 * if it can reach that and has our pids.
 */
struct pf_error *pf_jvm_exchange_choose(struct pf_jvm_exchange *exchange, const char *folder,
					const char **ret);
/* Opens the regular file @name that the JVM wrote to another folder than ours. -1 on failure. */
int pf_jvm_exchange_open(const struct pf_jvm_exchange *exchange, const char *name);
/* Makes a private file at @path of @head, and of the file @fd from @offset on. */
struct pf_error *pf_jvm_exchange_fetch(int fd, uint64_t offset, const struct pf_buf *head,
				       const char *path);
