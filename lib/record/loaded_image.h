/*
 * Rebuilding an ELF file from the memory of a process that has it loaded. Only root can open a
 * library that has been deleted, as each upgrade of a package does to those of running services.
 * The loaded part is enough to unwind through it, to name what it exports, and to find its debug
 * file by its build id.
 */
#pragma once

#include "base/util.h"

/*
 * Returns a file in memory with the read-only segments and the dynamic table of the ELF file whose
 * header @pid has mapped at @base, and no sections. -1 if that cannot be read.
 */
int pf_loaded_image_open(uint32_t pid, uint64_t base);
