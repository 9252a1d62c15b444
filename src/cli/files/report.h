/* How a task ended. `failure` is NULL after a success. */
#pragma once

#include "cli/files/task.h"

/* The closing line, on standard error. */
void sv_task_say(const struct sv_task *task);

/* The line of decrypt --check, on standard output. */
void sv_task_print_verdict(const struct sv_task *task, const struct sv_error *failure);

void sv_task_print_json(const struct sv_task *task, const struct sv_error *failure);
