/* How a task ended. `failure` is NULL after a success. */
#pragma once

#include "cli/files/batch.h"
#include "cli/files/units.h"
#include "cli/json.h"

/* As the batch's options ask: a closing line, a verdict, a description or a JSON object. */
void sv_task_report(const struct sv_task *task, const struct sv_batch *batch,
                    const struct sv_error *failure);

/* The keys `signer` and `date`. */
void sv_task_add_origin(struct sv_json *json, const struct sv_task *task);
