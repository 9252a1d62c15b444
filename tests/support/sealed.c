#include "sealed.h"

#include <sodium.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Not cmocka's assertion, since the fuzzers use this too. */
static void require(bool condition)
{
	if (!condition)
		abort();
}

int memory_file(const void *bytes, size_t len)
{
	int fd = memfd_create("test", MFD_CLOEXEC);

	require(fd >= 0 && (len == 0 || pwrite(fd, bytes, len, 0) == (ssize_t)len));
	return fd;
}

struct blob drain_file(int fd)
{
	size_t len = (size_t)lseek(fd, 0, SEEK_END);
	struct blob blob = { malloc(len + 1), len };

	require(blob.bytes && pread(fd, blob.bytes, len, 0) == (ssize_t)len);
	close(fd);
	return blob;
}

struct sv_passphrase *cheap_passphrase(void)
{
	static struct sv_passphrase passphrase = {
		.text = "test", .len = 4, .memory_kib = SV_ARGON2_KIB_MIN, .passes = 1
	};

	require(sodium_init() >= 0);
	return &passphrase;
}

struct blob seal_blob(const struct sv_file_kind *kind, const void *plain, size_t len)
{
	struct sv_recipient recipient = { .type = SV_RECIPIENT_PASSPHRASE,
		                          .passphrase = cheap_passphrase() };
	struct sv_file_job job = { .in = { memory_file(plain, len), "in" },
		                   .out = { memory_file(NULL, 0), "out" } };
	struct sv_file_header header = { 0 };
	struct sv_error err;

	require(sv_file_header_make(&header, kind, &recipient, 1, &err) &&
	        sv_file_encrypt(&job, &header, &err) && header.len == SEALED_HEADER);
	sv_file_header_free(&header);
	close(job.in.fd);
	return drain_file(job.out.fd);
}

static void note_gap(void *context, const struct sv_file_gap *gap)
{
	struct opening *opening = context;

	if (opening->gap_count < SV_COUNT(opening->gaps))
		opening->gaps[opening->gap_count++] = *gap;
}

struct opening open_blob(const uint8_t *sealed, size_t len, bool salvaging)
{
	struct sv_recipient_secret secret = { .type = SV_RECIPIENT_PASSPHRASE,
		                              .passphrase = cheap_passphrase() };
	struct opening opening = { .error = { .status = SV_EXIT_AUTH, .cause = "wrong secret" } };
	struct sv_file_job job = { .in = { memory_file(sealed, len), "in" },
		                   .out = { memory_file(NULL, 0), "out" },
		                   .observer = { .gap = note_gap, .context = &opening } };
	struct sv_file_header header = { 0 };
	struct sv_error *err = &opening.error;

	opening.ok = sv_file_header_read(&header, &job.in, salvaging, err) &&
	             sv_file_header_unlock(&header, &secret, "in", err) == SV_UNLOCKED &&
	             (salvaging ? sv_file_salvage(&job, &header, &opening.salvage, err)
	                        : sv_file_decrypt(&job, &header, err));
	opening.plain = drain_file(job.out.fd);
	sv_file_header_free(&header);
	close(job.in.fd);
	return opening;
}
