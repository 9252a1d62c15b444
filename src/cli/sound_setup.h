/* What sound needs of the whole process, which a library leaves to its program. */
#pragma once

/* Stops ALSA from printing, and takes real-time priority from a thread that runs for a tenth of a
 * second without sleeping, so that it cannot take the machine. Call it before starting threads. */
void sv_sound_setup(void);
