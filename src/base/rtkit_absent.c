/* In place of rtkit.c, for a build without libdbus. */
#include "base/rtkit.h"

void sv_rtkit_ask(unsigned priority)
{
	(void)priority;
}

bool sv_rtkit_answers(void)
{
	return false;
}
