/* The processor's energy meter (RAPL), as Linux shows it. It covers a whole package, so a reading
 * includes whatever else the machine is doing. */
#pragma once

#include "base/base.h"

#define SV_RAPL_FOLDER "/sys/class/powercap/intel-rapl:0" /* AMD's has this name too */

struct sv_meter {
	const char *folder;
	double range;        /* microjoules after which the count starts again */
	const char *problem; /* why it cannot be read, or NULL */
};

struct sv_meter sv_meter_open(const char *folder);

/* A reading, for sv_meter_nanojoules_since(). Both give NaN if there is no meter. */
double sv_meter_read(const struct sv_meter *meter);
double sv_meter_nanojoules_since(const struct sv_meter *meter, double reading);
