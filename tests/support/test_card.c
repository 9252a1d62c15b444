#include "test_card.h"

#include <alsa/asoundlib.h>
#include <sys/mman.h>

#include "check.h"

#define TAPE_BYTES (TEST_CARD_TAPE_SAMPLES * sizeof(int16_t))

struct shared_file {
	int fd;
	void *bytes;
};

static void blank(struct shared_file *file, size_t size)
{
	if (!file->bytes) {
		file->fd = memfd_create("test card", MFD_CLOEXEC);
		file->bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, 0);
		assert_true(file->bytes != MAP_FAILED);
	}
	assert_int_equal(ftruncate(file->fd, 0), 0);
	assert_int_equal(ftruncate(file->fd, (off_t)size), 0);
}

struct test_card test_card_install(const char *settings)
{
	static struct shared_file microphone, speaker, fault, config;
	char path[64];

	blank(&microphone, TAPE_BYTES);
	blank(&speaker, TAPE_BYTES);
	blank(&fault, 1);
	blank(&config, 4096);

	int length = snprintf(config.bytes, 4096,
	                      "pcm_type.awkward.lib \"%s/tests/awkward_card.so\"\n"
	                      "pcm.null.type null\n"
	                      "pcm.plug { @args [ SLAVE ] @args.SLAVE.type string\n"
	                      "  type plug slave.pcm $SLAVE }\n"
	                      "pcm." TEST_CARD " { type awkward epoch_us %lld %s\n"
	                      "  microphone \"/proc/self/fd/%d\" speaker \"/proc/self/fd/%d\"\n"
	                      "  fault \"/proc/self/fd/%d\" }\n",
	                      getenv("SVOICE_BUILD"), (long long)(sv_now() / SV_US), settings,
	                      microphone.fd, speaker.fd, fault.fd);

	assert_int_equal(ftruncate(config.fd, length), 0);
	snprintf(path, sizeof path, "/proc/self/fd/%d", config.fd);
	setenv("ALSA_CONFIG_PATH", path, 1);
	snd_config_update_free_global();
	return (struct test_card){ microphone.bytes, speaker.bytes, fault.bytes };
}
