#include "bench/energy.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static double read_number(const char *folder, const char *name)
{
	char path[PATH_MAX], text[32], *end = text;
	double number = NAN;

	snprintf(path, sizeof path, "%s/%s", folder, name);
	FILE *file = fopen(path, "re");

	if (!file)
		return NAN;
	if (fgets(text, sizeof text, file))
		number = strtod(text, &end);
	fclose(file);
	return end == text ? NAN : number;
}

struct sv_meter sv_meter_open(const char *folder)
{
	struct sv_meter meter = { folder, read_number(folder, "max_energy_range_uj"), NULL };

	errno = 0;
	if (isnan(sv_meter_read(&meter) + meter.range))
		meter.problem = errno == EACCES ? "only root may read the RAPL meter"
		                                : "this machine has no RAPL meter";
	return meter;
}

double sv_meter_read(const struct sv_meter *meter)
{
	return meter->problem ? NAN : read_number(meter->folder, "energy_uj");
}

double sv_meter_nanojoules_since(const struct sv_meter *meter, double reading)
{
	double used = sv_meter_read(meter) - reading;

	return 1000 * (used < 0 ? used + meter->range : used);
}
