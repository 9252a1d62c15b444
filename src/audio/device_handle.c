#include "audio/device_handle.h"

#include <stdlib.h>
#include <string.h>

/* Sound servers can take two seconds to wake a device. */
#define IDLE_MAX (2500 * SV_MS)

/* A device is back once it has worked this long, not when it merely opens. */
#define PROBATION (400 * SV_MS)

#define ATTEMPT_INTERVAL (200 * SV_MS)
#define PERIOD_DOUBLINGS_MAX 4

static bool offer_stream(struct sv_device_handle *slot, struct sv_error *err)
{
	struct sv_stream *stream = sv_stream_open(slot->name, slot->direction,
	                                          atomic_load(&slot->period_doublings), err);

	if (!stream)
		return false;

	struct sv_stream_format format = sv_stream_format(stream);

	slot->status.rate = format.rate;
	slot->status.channels = format.channels;
	slot->status.format = snd_pcm_format_name(format.sample);
	slot->status.period = sv_stream_period(stream);
	atomic_store(&slot->fresh, stream);
	return true;
}

bool sv_device_handle_open(struct sv_device_handle *slot, const char *name,
                           snd_pcm_stream_t direction, struct sv_error *err)
{
	slot->status = (struct sv_device_status){
		.rate = SV_SAMPLE_RATE,
		.channels = 1,
		.format = snd_pcm_format_name(SND_PCM_FORMAT_FLOAT),
	};
	slot->direction = direction;
	slot->name = strdup(name);
	if (!slot->name)
		return sv_fail_memory(err);
	bool is_none = strcmp(name, SV_DEVICE_NONE) == 0;

	atomic_store(&slot->has_worked, is_none);
	return is_none || offer_stream(slot, err);
}

void sv_device_handle_close(struct sv_device_handle *slot)
{
	sv_stream_close(slot->stream);
	sv_stream_close(atomic_load(&slot->fresh));
	sv_stream_close(atomic_load(&slot->failed));
	free(slot->name);
}

enum sv_device_news sv_device_handle_maintain(struct sv_device_handle *slot)
{
	struct sv_stream *failed = atomic_exchange(&slot->failed, NULL);
	struct sv_error ignored;

	if (failed) {
		sv_stream_close(failed);
		slot->needs_opening = true;
	}
	if (slot->needs_opening && sv_now() >= slot->next_attempt) {
		slot->needs_opening = !offer_stream(slot, &ignored);
		slot->next_attempt = sv_now() + ATTEMPT_INTERVAL;
		if (slot->needs_opening)
			atomic_store(&slot->is_lost, true);
	}

	bool is_lost = atomic_load(&slot->is_lost);

	if (is_lost == slot->status.is_lost)
		return SV_DEVICE_NO_NEWS;
	slot->status.is_lost = is_lost;
	return is_lost ? SV_DEVICE_LOST : SV_DEVICE_BACK;
}

struct sv_device_status sv_device_handle_status(const struct sv_device_handle *slot)
{
	struct sv_device_status status = slot->status;

	status.has_worked = atomic_load(&slot->has_worked);
	status.xruns = atomic_load(&slot->xruns);
	status.latency = atomic_load(&slot->latency_us) * SV_US;
	return status;
}

bool sv_device_handle_adopt(struct sv_device_handle *slot, sv_time now)
{
	if (slot->stream)
		return false;
	slot->stream = atomic_exchange(&slot->fresh, NULL);
	slot->adopted_at = slot->worked_at = now;
	return slot->stream;
}

void sv_device_handle_worked(struct sv_device_handle *slot, sv_time now)
{
	if (now - slot->worked_at > PROBATION)
		slot->adopted_at = now;
	slot->worked_at = now;
	atomic_store(&slot->has_worked, true);
	if (now - slot->adopted_at > PROBATION)
		atomic_store(&slot->is_lost, false);
}

void sv_device_handle_faltered(struct sv_device_handle *slot, long error, sv_time now)
{
	if (sv_stream_is_xrun(error))
		atomic_fetch_add(&slot->xruns, 1);
	if ((error == 0 || sv_stream_is_xrun(error)) && now - slot->worked_at < IDLE_MAX)
		return;
	atomic_store(&slot->is_lost, true);
	atomic_store(&slot->failed, slot->stream);
	slot->stream = NULL;
}

bool sv_device_handle_lengthen_period(struct sv_device_handle *slot)
{
	if (atomic_load(&slot->period_doublings) == PERIOD_DOUBLINGS_MAX)
		return false;
	atomic_fetch_add(&slot->period_doublings, 1);
	atomic_store(&slot->failed, slot->stream);
	slot->stream = NULL;
	return true;
}

void sv_device_handle_excuse(struct sv_device_handle *slot, sv_time absence)
{
	slot->worked_at += absence;
	slot->adopted_at += absence;
}
