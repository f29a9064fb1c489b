/*
 * A class that is redefined gets new methods, often at addresses that other methods have had: they
 * *move*. An event comes before a redefinition but none after it, so moves are found by looking.
 */
#pragma once

#include "agent/log.h"

/* Tells that @class is about to be redefined. */
void pf_agent_expect_moves(struct pf_agent *agent, JNIEnv *jni, jclass class);
/*
 * Is for each class that was just prepared. The JVM prepares a class that has never run between
 * that event and the redefinition, and only then does it have methods to watch. True if it is one.
 */
bool pf_agent_resume_expecting(struct pf_agent *agent, JNIEnv *jni, jclass class);
/* If the redefinition that was expected last has happened, logs all that have. */
void pf_agent_notice_moves(struct pf_agent *agent);
/*
 * Logs all redefinitions that have happened, and lets go of their classes; or of every class. True
 * if another is likely to happen at any moment.
 */
bool pf_agent_check_moves(struct pf_agent *agent, JNIEnv *jni, bool is_last);
