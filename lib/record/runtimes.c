/*
 * Runtimes are set up through the environment, which reaches them behind any wrapper script. Our
 * options go before the user's, which so have the last word.
 */
#include "record/runtimes.h"

void pf_runtime_equip(struct pf_recorder *recorder, struct pf_strings *env)
{
	const struct pf_jvm_plan jvms = pf_recorder_jvm_plan(recorder);
	pf_jvm_add_environment(&jvms, recorder->opts.command, env);
	/* The jitdump goes to the working directory; the map serves where that is read-only. */
	pf_strings_prepend(env, "NODE_OPTIONS",
			   "--perf-prof --perf-basic-prof --interpreted-frames-native-stack");
	/* Python 3.12 knows the first; later ones prefer the second, which gives a jitdump. */
	if (!pf_strings_get(env, "PYTHONPERFSUPPORT") &&
	    !pf_strings_get(env, "PYTHON_PERF_JIT_SUPPORT"))
		pf_strings_add_words(env, "PYTHONPERFSUPPORT=1", "PYTHON_PERF_JIT_SUPPORT=1");
}
