/* What a process can give up. None of it can be undone. */
#pragma once

#include "base/base.h"

/* No core dump, and no debugger of the same user, gets this process's memory. */
void sv_forbid_dumps(void);

/* The calling thread, and threads that it starts later, can gain no privileges, and can write,
 * make or remove files only under `folders`, of which those that are NULL or missing are skipped.
 * Descriptors that are open stay usable. False if the kernel has no Landlock: then only the first
 * holds. */
bool sv_limit_writing(const char *const *folders, size_t count);
