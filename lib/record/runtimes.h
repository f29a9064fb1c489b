/* Getting JVMs, node and Python to tell of the code that they generate. */
#pragma once

#include "record/recorder.h"

/* Adds to @env what every runtime needs while perf records. */
void pf_runtime_equip(struct pf_recorder *recorder, struct pf_strings *env);
