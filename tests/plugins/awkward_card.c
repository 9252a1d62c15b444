/* An ALSA sound card for tests, as awkward as it is told to be:
 *
 *     pcm_type.awkward { lib "/path/to/awkward_card.so" }
 *     pcm.card { type awkward  rate 44100  channels 2  format S24_3LE  speaker "/path/to/tape" }
 *
 * rate, channels, format   all that it accepts (48000, 1, S16_LE); little-endian signed integers
 * period_min               the shortest period, in frames (16)
 * period_needed N          with a shorter period than this it runs at half speed
 * power_of_two 1           periods are powers of two
 * planar 1                 channels are not interleaved
 * bursts 1                 it moves a period at a time, and fetches a period ahead
 * step N                   its position moves this many frames at a time (1)
 * gulp N                   it fetches this many frames ahead from the start, as PulseAudio does
 * voice_channel N          the microphone is on this channel alone, counting from 1
 * ppm N                    its clock is this much fast
 * microphone, speaker      tapes: existing files of 16-bit mono samples, which never grow
 * epoch_us N               the instant of each tape's first sample, on CLOCK_MONOTONIC
 * echo_percent N           how much of the speaker the microphone hears, 4 ms later
 * fault                    a file whose first byte, at any moment, is one of enum fault
 */
#include <alsa/asoundlib.h>
#include <alsa/pcm_external.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/timerfd.h>

#define BILLION 1000000000
#define BUFFER_FRAMES_MAX 65536

enum fault {
	UNPLUGGED = 'u', /* for good, to the handles that were open */
	BUSY = 'b',      /* cannot be opened */
	HANGING = 'h',   /* opening waits, as with PipeWire without its session manager */
	STUCK = 's',     /* runs, but never moves */
	FAILING = 'f',   /* always ready, and every transfer is an I/O error */
	XRUNNING = 'x',  /* an xrun as soon as it starts */
};

struct mapping {
	void *bytes;
	size_t size;
};

struct card {
	snd_pcm_ioplug_t plug;
	struct mapping microphone, speaker, fault;
	int64_t period_needed, bursts, step, gulp, voice_channel, ppm, epoch_us, echo_percent;
	bool is_running, is_dead;
	int64_t first;                      /* the tape's sample at which the stream started */
	int64_t written;                    /* frames, since the stream was prepared */
	int16_t waiting[BUFFER_FRAMES_MAX]; /* written before the start */
};

static bool has_fault(const struct card *card, enum fault fault)
{
	return card->fault.size > 0 && *(volatile char *)card->fault.bytes == (char)fault;
}

static bool is_dead(struct card *card)
{
	card->is_dead |= has_fault(card, UNPLUGGED);
	return card->is_dead;
}

static bool plays(const struct card *card)
{
	return card->plug.stream == SND_PCM_STREAM_PLAYBACK;
}

static double frames_per_second(const struct card *card)
{
	double speed = (long)card->plug.period_size < card->period_needed ? 0.5 : 1;

	return card->plug.rate * (speed + (double)card->ppm / 1e6);
}

static int64_t sample_now(const struct card *card)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);

	int64_t elapsed = (int64_t)now.tv_sec * BILLION + now.tv_nsec - card->epoch_us * 1000;

	return (int64_t)((double)elapsed / BILLION * frames_per_second(card));
}

/* Beyond the tape's ends there is silence that keeps nothing. */
static int16_t *sample_at(const struct mapping *tape, int64_t index)
{
	static _Thread_local int16_t nowhere;

	nowhere = 0;
	return index >= 0 && index < (int64_t)tape->size / 2 ? (int16_t *)tape->bytes + index
	                                                     : &nowhere;
}

static uint8_t *address_of(const snd_pcm_channel_area_t *area, snd_pcm_uframes_t frame)
{
	return (uint8_t *)area->addr + (area->first + frame * area->step) / 8;
}

static void play_frame(struct card *card, const snd_pcm_channel_area_t *areas,
                       snd_pcm_uframes_t frame)
{
	int top = snd_pcm_format_width(card->plug.format) / 8 - 1;
	const uint8_t *bytes = address_of(&areas[card->plug.channels - 1], frame);
	int16_t sample = (int16_t)(bytes[top] << 8 | bytes[top - 1]);

	if (card->is_running)
		*sample_at(&card->speaker, card->first + card->written) = sample;
	else
		card->waiting[card->written % BUFFER_FRAMES_MAX] = sample;
	card->written++;
}

static void record_frame(const struct card *card, const snd_pcm_channel_area_t *areas,
                         snd_pcm_uframes_t frame, int64_t index)
{
	int top = snd_pcm_format_width(card->plug.format) / 8 - 1;
	long sample = *sample_at(&card->speaker, index - card->plug.rate / 250);

	sample = sample * card->echo_percent / 100 + *sample_at(&card->microphone, index);
	for (unsigned channel = 0; channel < card->plug.channels; channel++) {
		uint8_t *bytes = address_of(&areas[channel], frame);

		memset(bytes, 0, (size_t)snd_pcm_format_physical_width(card->plug.format) / 8);
		if (card->voice_channel == 0 || card->voice_channel == channel + 1) {
			bytes[top] = (uint8_t)((unsigned long)sample >> 8);
			bytes[top - 1] = (uint8_t)sample;
		}
	}
}

static snd_pcm_sframes_t on_transfer(snd_pcm_ioplug_t *plug, const snd_pcm_channel_area_t *areas,
                                     snd_pcm_uframes_t offset, snd_pcm_uframes_t count)
{
	struct card *card = plug->private_data;

	if (is_dead(card) || has_fault(card, FAILING))
		return card->is_dead ? -ENODEV : -EIO;
	for (snd_pcm_uframes_t i = 0; i < count; i++)
		if (plays(card))
			play_frame(card, areas, offset + i);
		else
			record_frame(card, areas, offset + i,
			             card->first + (int64_t)(plug->appl_ptr + i));
	return (snd_pcm_sframes_t)count;
}

static snd_pcm_sframes_t on_pointer(snd_pcm_ioplug_t *plug)
{
	struct card *card = plug->private_data;

	if (is_dead(card))
		snd_pcm_ioplug_set_state(plug, SND_PCM_STATE_DISCONNECTED);
	if (card->is_dead || !card->is_running || has_fault(card, STUCK))
		return (snd_pcm_sframes_t)plug->hw_ptr;

	int64_t step = card->bursts ? (int64_t)plug->period_size : card->step;
	int64_t position = (sample_now(card) - card->first) / step * step;
	int64_t limit = plays(card) ? card->written - (step - 1) - card->gulp
	                            : (int64_t)(plug->appl_ptr + plug->buffer_size);

	if (position > limit && plug->state == SND_PCM_STATE_DRAINING)
		return (snd_pcm_sframes_t)card->written;
	return position > limit || has_fault(card, XRUNNING) ? -EPIPE : (snd_pcm_sframes_t)position;
}

/* 0 stops the interrupts. */
static int interrupt_every(const struct card *card, double frames)
{
	int64_t interval = (int64_t)(frames / frames_per_second(card) * BILLION);
	struct timespec every = { (time_t)(interval / BILLION), (long)(interval % BILLION) };

	return timerfd_settime(card->plug.poll_fd, 0, &(struct itimerspec){ every, every }, NULL);
}

static int on_start(snd_pcm_ioplug_t *plug)
{
	struct card *card = plug->private_data;

	card->first = sample_now(card);
	card->is_running = true;
	for (int64_t i = 0; i < card->written; i++)
		*sample_at(&card->speaker, card->first + i) = card->waiting[i % BUFFER_FRAMES_MAX];
	return interrupt_every(card, (double)plug->period_size);
}

static int on_stop(snd_pcm_ioplug_t *plug)
{
	struct card *card = plug->private_data;

	card->is_running = false;
	return interrupt_every(card, 0);
}

static int on_prepare(snd_pcm_ioplug_t *plug)
{
	struct card *card = plug->private_data;

	card->is_running = false;
	card->written = 0;
	return is_dead(card) ? -ENODEV : interrupt_every(card, (double)plug->period_size);
}

static int on_poll(snd_pcm_ioplug_t *plug, struct pollfd *fds, unsigned count,
                   unsigned short *events)
{
	struct card *card = plug->private_data;
	uint64_t interrupts;

	(void)count;
	if (!has_fault(card, FAILING) && read(fds->fd, &interrupts, sizeof interrupts) < 0 &&
	    errno != EAGAIN)
		return -errno;

	snd_pcm_sframes_t position = on_pointer(plug);

	*events = plays(card) ? POLLOUT : POLLIN;
	if (position < 0 || card->is_dead)
		*events |= POLLERR;
	else if (snd_pcm_ioplug_avail(plug, (snd_pcm_uframes_t)position, plug->appl_ptr) == 0)
		*events = 0;
	return 0;
}

static void destroy(struct card *card)
{
	const struct mapping *mappings[] = { &card->microphone, &card->speaker, &card->fault };

	for (size_t i = 0; i < 3; i++)
		if (mappings[i]->size > 0)
			munmap(mappings[i]->bytes, mappings[i]->size);
	close(card->plug.poll_fd);
	free(card);
}

static int on_close(snd_pcm_ioplug_t *plug)
{
	destroy(plug->private_data);
	return 0;
}

static int64_t number(snd_config_t *config, const char *key, int64_t otherwise)
{
	snd_config_t *entry;
	double value;

	if (snd_config_search(config, key, &entry) == 0 && snd_config_get_ireal(entry, &value) == 0)
		return (int64_t)value;
	return otherwise;
}

static const char *text(snd_config_t *config, const char *key, const char *otherwise)
{
	snd_config_t *entry;

	if (snd_config_search(config, key, &entry) == 0)
		snd_config_get_string(entry, &otherwise);
	return otherwise;
}

static struct mapping map_file(const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);

	if (fd < 0)
		return (struct mapping){ 0 };

	size_t size = (size_t)lseek(fd, 0, SEEK_END);
	void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	close(fd);
	return (struct mapping){ bytes, bytes == MAP_FAILED ? 0 : size };
}

static void set_limits(snd_pcm_ioplug_t *plug, snd_config_t *config)
{
	static const unsigned layouts[][2] = {
		{ SND_PCM_ACCESS_RW_INTERLEAVED, SND_PCM_ACCESS_MMAP_INTERLEAVED },
		{ SND_PCM_ACCESS_RW_NONINTERLEAVED, SND_PCM_ACCESS_MMAP_NONINTERLEAVED },
	};
	unsigned format = (unsigned)snd_pcm_format_value(text(config, "format", "S16_LE"));
	unsigned rate = (unsigned)number(config, "rate", 48000);
	unsigned channels = (unsigned)number(config, "channels", 1);
	unsigned frame = (unsigned)snd_pcm_format_size((snd_pcm_format_t)format, channels);
	unsigned least = frame * (unsigned)number(config, "period_min", 16);
	unsigned doublings[] = { least, 2 * least, 4 * least, 8 * least, 16 * least };

	snd_pcm_ioplug_set_param_list(plug, SND_PCM_IOPLUG_HW_ACCESS, 2,
	                              layouts[number(config, "planar", 0) != 0]);
	snd_pcm_ioplug_set_param_list(plug, SND_PCM_IOPLUG_HW_FORMAT, 1, &format);
	snd_pcm_ioplug_set_param_list(plug, SND_PCM_IOPLUG_HW_RATE, 1, &rate);
	snd_pcm_ioplug_set_param_list(plug, SND_PCM_IOPLUG_HW_CHANNELS, 1, &channels);
	snd_pcm_ioplug_set_param_minmax(plug, SND_PCM_IOPLUG_HW_PERIODS, 2, 1024);
	snd_pcm_ioplug_set_param_minmax(plug, SND_PCM_IOPLUG_HW_BUFFER_BYTES, 2 * least,
	                                frame * BUFFER_FRAMES_MAX);
	if (number(config, "power_of_two", 0))
		snd_pcm_ioplug_set_param_list(plug, SND_PCM_IOPLUG_HW_PERIOD_BYTES, 5, doublings);
	else
		snd_pcm_ioplug_set_param_minmax(plug, SND_PCM_IOPLUG_HW_PERIOD_BYTES, least,
		                                frame * BUFFER_FRAMES_MAX / 2);
}

static void configure(struct card *card, snd_config_t *config)
{
	static const snd_pcm_ioplug_callback_t callbacks = {
		.prepare = on_prepare,
		.start = on_start,
		.stop = on_stop,
		.pointer = on_pointer,
		.transfer = on_transfer,
		.poll_revents = on_poll,
		.close = on_close,
	};

	card->microphone = map_file(text(config, "microphone", ""));
	card->speaker = map_file(text(config, "speaker", ""));
	card->fault = map_file(text(config, "fault", ""));
	card->period_needed = number(config, "period_needed", 0);
	card->bursts = number(config, "bursts", 0);
	card->step = number(config, "step", 1);
	card->gulp = number(config, "gulp", 0);
	card->voice_channel = number(config, "voice_channel", 0);
	card->ppm = number(config, "ppm", 0);
	card->epoch_us = number(config, "epoch_us", 0);
	card->echo_percent = number(config, "echo_percent", 0);
	card->plug = (snd_pcm_ioplug_t){
		.version = SND_PCM_IOPLUG_VERSION,
		.name = "awkward card",
		.flags = SND_PCM_IOPLUG_FLAG_BOUNDARY_WA | SND_PCM_IOPLUG_FLAG_MONOTONIC,
		.poll_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC),
		.poll_events = POLLIN,
		.callback = &callbacks,
		.private_data = card,
	};
}

SND_PCM_PLUGIN_DEFINE_FUNC(awkward)
{
	struct card *card = calloc(1, sizeof *card);
	int rc;

	(void)root;
	if (!card)
		return -ENOMEM;
	configure(card, conf);
	while (has_fault(card, HANGING))
		poll(NULL, 0, 50);
	if (is_dead(card) || has_fault(card, BUSY))
		rc = card->is_dead ? -ENODEV : -EBUSY;
	else
		rc = snd_pcm_ioplug_create(&card->plug, name, stream, mode);
	if (rc < 0) {
		destroy(card);
		return rc;
	}
	set_limits(&card->plug, conf);
	*pcmp = card->plug.pcm;
	return 0;
}

SND_PCM_PLUGIN_SYMBOL(awkward)
