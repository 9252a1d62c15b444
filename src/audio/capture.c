/* Frames tick in one phase from start to close. A stream that starts, or comes back from an xrun
 * or a stall, is fitted into that phase by padding or dropping samples, so the peer's jitter
 * buffer never has to move. */
#include "audio/capture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "audio/card_clock.h"
#include "audio/device_handle.h"
#include "audio/envelope.h"
#include "audio/lag.h"

/* Looking just before a frame is due shows whether the card is running ahead of our clock. */
#define EARLY (400 * SV_US)

/* A frame is readable this soon after its last sample, on a card that reports each sample. */
#define GRACE (80 * SV_US)

/* Frames older than this are skipped: they would be too late for the peer to play. */
#define BACKLOG_MAX (135 * SV_MS)

/* A stream that is this late, beyond its usual lateness, has stalled. */
#define PATIENCE (45 * SV_MS)

/* Short frames are simply read when they are due, at two system calls each. Only this often is
 * the card's position looked at, which costs a second wake-up and several more. */
#define LOOK_INTERVAL (20 * SV_MS)

/* dsnoop wakes us up to a period after the sound is there. */
#define OVERDUE_POLL SV_MS

enum stream_state {
	STOPPED,
	ADRIFT,
	IN_PHASE
};

struct sv_capture {
	struct sv_device_handle device;
	size_t block;
	unsigned channels;
	enum stream_state state;
	struct sv_card_clock clock;
	double frame_end;            /* the position at which this frame ends */
	struct sv_envelope lateness; /* how long after they are due frames can be read */
	struct sv_lag beyond;
	sv_time last_ready_by;
	double next_look; /* a position */
	size_t held;
	float samples[(SV_DEVICE_BLOCK_MAX + SV_STREAM_READ_EXCESS) * SV_CHANNELS_MAX];
};

struct sv_capture *sv_capture_open(const struct sv_device_config *config, struct sv_error *err)
{
	struct sv_capture *capture = calloc(1, sizeof *capture);

	if (!capture)
		return sv_fail_memory(err), NULL;
	capture->block = config->block;
	capture->channels = config->channels;
	if (sv_device_handle_open(&capture->device, config, SND_PCM_STREAM_CAPTURE, err))
		return capture;
	sv_capture_close(capture);
	return NULL;
}

void sv_capture_close(struct sv_capture *capture)
{
	if (!capture)
		return;
	sv_device_handle_close(&capture->device);
	sv_wipe(capture, sizeof *capture);
	free(capture);
}

enum sv_device_news sv_capture_maintain(struct sv_capture *capture)
{
	return sv_device_handle_maintain(&capture->device);
}

struct sv_device_status sv_capture_status(const struct sv_capture *capture)
{
	return sv_device_handle_status(&capture->device);
}

static sv_time frame_length(const struct sv_capture *capture)
{
	return sv_samples_to_time((int64_t)capture->block);
}

static size_t bytes_of(const struct sv_capture *capture, size_t samples)
{
	return samples * capture->channels * sizeof(float);
}

static sv_time frame_due(const struct sv_capture *capture)
{
	return sv_card_clock_when(&capture->clock, capture->frame_end);
}

static void falter(struct sv_capture *capture, long error)
{
	capture->state = error < 0 ? STOPPED : ADRIFT;
	sv_device_handle_faltered(&capture->device, error, sv_now());
}

static void start_stream(struct sv_capture *capture)
{
	if (sv_device_handle_adopt(&capture->device, sv_now())) {
		sv_time due = frame_due(capture);

		sv_card_clock_init(&capture->clock, sv_stream_period(capture->device.stream));
		sv_card_clock_set(&capture->clock, capture->frame_end, due);
		capture->beyond = (struct sv_lag){ 0 };
		capture->state = STOPPED;
	}
	if (!capture->device.stream || capture->state != STOPPED)
		return;

	int rc = sv_stream_start(capture->device.stream, 0);

	capture->state = ADRIFT;
	if (rc < 0)
		falter(capture, rc);
}

void sv_capture_start(struct sv_capture *capture)
{
	capture->frame_end = (double)capture->block;
	start_stream(capture);
	sv_card_clock_set(&capture->clock, 0, sv_now());
}

static long discard(struct sv_capture *capture, size_t count)
{
	long got = 1;

	for (size_t done = 0; done < count && got > 0; done += (size_t)got)
		got = sv_stream_read(capture->device.stream, capture->samples,
		                     SV_MIN(count - done, SV_DEVICE_BLOCK_MAX));
	return got;
}

/* Numbers the frame by the stream's positions, given that `look` shows fresh sound. */
static long fit_into_phase(struct sv_capture *capture, const struct sv_stream_look *look)
{
	struct sv_stream *stream = capture->device.stream;
	struct sv_stream_format format = sv_stream_format(stream);
	double block = (double)capture->block;
	double period = (double)format.period * SV_SAMPLE_RATE / format.rate;
	double end =
		look->position + (double)sv_time_to_samples(frame_due(capture) - look->instant);

	/* A frame that ends with a period is readable at once on any card. */
	if (fmod(block, period) == 0)
		end = round(end / period) * period;

	long rc = discard(capture, (size_t)fmax(end - block - sv_stream_transferred(stream), 0));
	double missing = block - (end - sv_stream_transferred(stream));

	capture->held = (size_t)SV_CLAMP(missing, 0, block);
	memset(capture->samples, 0, bytes_of(capture, capture->held));
	capture->frame_end =
		sv_stream_transferred(stream) + (double)(capture->block - capture->held);
	sv_card_clock_set(&capture->clock, look->position, look->instant);
	capture->next_look = 0;
	capture->state = IN_PHASE;
	return rc;
}

static long read_more(struct sv_capture *capture)
{
	long got = sv_stream_read(capture->device.stream,
	                          capture->samples + capture->held * capture->channels,
	                          capture->block - capture->held);

	capture->held += (size_t)SV_MAX(got, 0);
	return got;
}

/* Takes what the stream has for this frame. Returns 0 if that is nothing, or an error. */
static long collect(struct sv_capture *capture)
{
	struct sv_stream_look look;
	long rc = sv_stream_look(capture->device.stream, &look);

	if (rc < 0 || look.queued == 0)
		return rc;
	if (capture->state == ADRIFT)
		rc = fit_into_phase(capture, &look);
	if (rc < 0)
		return rc;
	sv_device_handle_worked(&capture->device, look.instant);

	sv_time late = sv_card_clock_observe(&capture->clock, look.position, look.instant);

	if (look.is_sharp)
		sv_lag_observe(&capture->beyond, look.beyond - (look.is_interpolated ? late : 0),
		               look.instant);
	return read_more(capture);
}

/* Waits for the frame on a timer and on the device at once: most cards can be read at any moment
 * but wake us only once a period, and the rest can be read only when they wake us. */
static void await_frame(struct sv_capture *capture)
{
	sv_time lateness = 0, period = sv_stream_period(capture->device.stream);
	sv_time limit = frame_due(capture) + SV_MAX(capture->lateness.bound, period);
	bool was_overdue = false;

	if (capture->state == IN_PHASE) {
		limit += PATIENCE;
		sv_sleep_until(frame_due(capture) - EARLY);
	}
	for (unsigned idle = 0;;) {
		sv_time now = sv_now();
		long got = collect(capture);
		sv_time due = frame_due(capture) + GRACE;

		if (was_overdue)
			lateness = now - due;
		if (got >= 0 && capture->held >= capture->block)
			break;
		if (got < 0 || now > limit) {
			falter(capture, SV_MIN(got, 0));
			break;
		}
		was_overdue = now >= due;
		/* A broken device may claim to be ready for ever. */
		idle = got > 0 ? 0 : idle + 1;
		if (idle > 3)
			sv_sleep_until(now + SV_MS);
		sv_stream_await(capture->device.stream,
		                was_overdue ? SV_MIN(now + SV_MIN(period, OVERDUE_POLL), limit)
		                            : due);
	}
	if (capture->state == IN_PHASE)
		sv_envelope_add(&capture->lateness, lateness);
	capture->next_look = capture->frame_end + (double)sv_time_to_samples(LOOK_INTERVAL);
}

/* Whether the frame could be had with one sleep and one read. */
static bool read_when_due(struct sv_capture *capture)
{
	if (capture->state != IN_PHASE || capture->frame_end >= capture->next_look)
		return false;
	sv_sleep_until(frame_due(capture) + GRACE + capture->lateness.bound);
	return read_more(capture) >= 0 && capture->held >= capture->block;
}

/* Skips the frames that the thread was too long away to deliver, and returns how many. */
static unsigned skip_backlog(struct sv_capture *capture)
{
	sv_time absence = sv_now() - frame_due(capture) - capture->lateness.bound;

	if (absence < BACKLOG_MAX + capture->clock.period)
		return 0;

	sv_time missed = absence / frame_length(capture) + 1;

	capture->frame_end += (double)missed * (double)capture->block;
	capture->held = 0;
	capture->state = STOPPED;
	sv_device_handle_excuse(&capture->device, absence);
	if (capture->device.stream)
		falter(capture, -EPIPE);
	return (unsigned)missed;
}

static void fill_frame(struct sv_capture *capture)
{
	if (capture->device.stream && capture->state != STOPPED) {
		if (sv_stream_has_clock(capture->device.stream)) {
			if (!read_when_due(capture))
				await_frame(capture);
		} else {
			long rc = read_more(capture);

			if (rc < 0)
				falter(capture, rc);
			else
				sv_device_handle_worked(&capture->device, sv_now());
		}
	}
	if (capture->state != IN_PHASE)
		sv_sleep_until(frame_due(capture));
}

static void hand_over(struct sv_capture *capture, float *frame)
{
	size_t count = SV_MIN(capture->held, capture->block);

	memcpy(frame, capture->samples, bytes_of(capture, count));
	memset(frame + count * capture->channels, 0, bytes_of(capture, capture->block - count));
	capture->held -= count;
	memmove(capture->samples, capture->samples + count * capture->channels,
	        bytes_of(capture, capture->held));
	capture->frame_end += (double)capture->block;
}

struct sv_capture_tick sv_capture_read(struct sv_capture *capture, float *frame)
{
	struct sv_capture_tick tick = { .missed = skip_backlog(capture) };

	start_stream(capture);
	fill_frame(capture);

	sv_time due = frame_due(capture);

	tick.captured_at = due - capture->beyond.value;
	tick.ready_by = SV_MAX(due + GRACE + capture->lateness.bound,
	                       capture->last_ready_by + frame_length(capture) * 7 / 8);
	capture->last_ready_by = tick.ready_by;
	atomic_store(&capture->device.latency_us,
	             (unsigned)(SV_MAX(tick.ready_by - tick.captured_at, 0) / SV_US));
	hand_over(capture, frame);
	return tick;
}
