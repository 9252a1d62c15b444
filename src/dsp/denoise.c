#include "dsp/denoise.h"

#include <math.h>
#include <sodium.h>
#include <stdlib.h>

#include "dsp/band_filter.h"
#include "dsp/noise_floor.h"

/* Noise is turned down by 18 dB, not off: what is left then sounds like the room and not like
 * water. */
#define NOISE_GAIN 0.125F
#define VOICE_MEMORY 0.85F

#define LEVEL_WANTED 0.07F /* the root mean square of speech: -23 dB of full scale */
#define BOOST_MAX 10.0F
#define BOOST_MIN 0.25F
#define PEAK_MAX 0.95F
#define RISE 1.03F /* a frame: 11 dB a second */
#define FALL 0.9F

/* A frame this many times the noise is speech, and the level is the mean of about so many. */
#define SPEECH_RATIO 8
/* Mean square; anything fainter is a residue of echo or a distant voice. */
#define SPEECH_MIN 1e-6F
#define LEVEL_FRAMES 100

struct sv_denoise {
	struct sv_bands bands;
	struct sv_band_filter shaper;
	struct sv_noise_floor noise;
	float recent[SV_BANDS_FFT];
	float voice[SV_BANDS]; /* the power that the last frame kept */
	float speech_power;
	unsigned speech_frames;
	float boost;
};

struct sv_denoise *sv_denoise_new(void)
{
	struct sv_denoise *denoise = calloc(1, sizeof *denoise);

	if (!denoise)
		return NULL;
	sv_bands_init(&denoise->bands);
	denoise->boost = 1;
	return denoise;
}

void sv_denoise_free(struct sv_denoise *denoise)
{
	if (denoise)
		sv_wipe(denoise, sizeof *denoise);
	free(denoise);
}

/* Wiener gains, from Ephraim and Malah's decision-directed estimate of the voice. */
static void choose_gains(struct sv_denoise *denoise, const float *power, float *gain)
{
	for (size_t band = 0; band < SV_BANDS; band++) {
		float noise = denoise->noise.power[band];
		float voice = VOICE_MEMORY * denoise->voice[band] +
		              (1 - VOICE_MEMORY) * SV_MAX(power[band] - noise, 0);

		gain[band] = SV_MAX(voice / (voice + noise), NOISE_GAIN);
		denoise->voice[band] = gain[band] * gain[band] * power[band];
	}
}

/* Only speech moves the boost, so pauses do not swell. */
static float choose_boost(struct sv_denoise *denoise)
{
	float voice = 0, noise = 0;

	for (size_t band = 1; band < SV_BANDS; band++) {
		voice += denoise->voice[band];
		noise += denoise->noise.power[band];
	}
	if (voice < SPEECH_RATIO * noise || voice < SPEECH_MIN)
		return denoise->boost;
	denoise->speech_frames = SV_MIN(denoise->speech_frames + 1, LEVEL_FRAMES);
	denoise->speech_power += (voice - denoise->speech_power) / (float)denoise->speech_frames;

	float wanted = SV_CLAMP(LEVEL_WANTED / sqrtf(denoise->speech_power), BOOST_MIN, BOOST_MAX);

	/* Within 3 dB it barely moves, and leaves the talker's own emphasis alone. */
	if (wanted < denoise->boost * 1.4F && wanted > denoise->boost / 1.4F)
		return denoise->boost + (wanted - denoise->boost) / (4 * LEVEL_FRAMES);
	return denoise->boost * (wanted > denoise->boost ? RISE : FALL);
}

static float peak_of(const float *frame)
{
	float peak = 0;

	for (size_t i = 0; i < SV_FRAME_SAMPLES; i++)
		peak = SV_MAX(peak, fabsf(frame[i]));
	return peak;
}

/* Glides to the new boost, and gets there before any sample would clip. */
static void amplify(struct sv_denoise *denoise, float *frame, float boost)
{
	float from = denoise->boost, peak = peak_of(frame);
	size_t glide = 0;

	if (boost * peak > PEAK_MAX)
		boost = PEAK_MAX / peak;
	while (glide < SV_FRAME_SAMPLES && from * fabsf(frame[glide]) <= PEAK_MAX)
		glide++;
	for (size_t i = 0; i < SV_FRAME_SAMPLES; i++)
		frame[i] *= i < glide ? from + (boost - from) * (float)i / (float)glide : boost;
	denoise->boost = boost;
}

void sv_denoise_run(struct sv_denoise *denoise, float frame[static SV_FRAME_SAMPLES])
{
	float power[SV_BANDS], gain[SV_BANDS];

	sv_slide_in(denoise->recent, SV_BANDS_FFT, frame);
	if (peak_of(frame) == 0)
		return;
	sv_bands_measure(&denoise->bands, denoise->recent, power);
	sv_noise_floor_update(&denoise->noise, power, NULL);
	choose_gains(denoise, power, gain);
	sv_band_filter_run(&denoise->shaper, &denoise->bands, denoise->recent, gain, frame);
	amplify(denoise, frame, choose_boost(denoise));
}
