#include "cli/files/key_file.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/io.h"
#include "cli/files/passphrase.h"
#include "cli/print.h"
#include "crypto/rsa/pem.h"
#include "file/file.h"
#include "keys/text_file.h"

#define KEY_FILE_MAX ((size_t)1 << 20) /* a public key may come inside a whole mail */
#define TYPED_TRIES 3
#define PROTECTED_HEADING                                                                          \
	"# An svoice identity under a passphrase. Back this file up, and keep the passphrase.\n"

static bool is_encrypted(const char *bytes, size_t len)
{
	return sv_file_has_magic((const uint8_t *)bytes, len);
}

static void set_text(struct sv_key_file *file, char *text, size_t len)
{
	sodium_free(file->text);
	file->text = text;
	file->len = len;
	file->is_protected = is_encrypted(text, len) || strstr(text, SV_PROTECTED_IDENTITY_PREFIX);
	/* A signed mail has such armour too. */
	file->is_pem = sv_is_pem(text, len) && !strcasestr(text, SV_PUBLIC_KEY_PREFIX);
}

bool sv_key_file_read(struct sv_key_file *file, const char *path, struct sv_error *err)
{
	int fd = sv_open_input(path, err);
	struct stat status;
	size_t len;

	*file = (struct sv_key_file){ .name = sv_input_name(path) };
	if (fd < 0)
		return false;
	bool is_readable = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
	                   status.st_mode & (S_IRGRP | S_IROTH);
	char *text = sv_small_file_read(fd, file->name, KEY_FILE_MAX, &len, err);

	close(fd);
	if (text && !is_encrypted(text, len))
		text = sv_text_from_bytes(text, &len, file->name, err);
	if (!text)
		return false;
	set_text(file, text, len);
	file->is_exposed = is_readable && !file->is_protected;
	return true;
}

void sv_key_file_free(struct sv_key_file *file)
{
	sodium_free(file->text);
}

/* Files are encrypted between descriptors, and these two reach no disk. Close the job whatever the
 * result. */
static bool open_job(struct sv_file_job *job, const void *input, size_t len, const char *name,
                     struct sv_error *err)
{
	*job = (struct sv_file_job){ .in = { memfd_create("key", MFD_CLOEXEC), name },
		                     .out = { memfd_create("key", MFD_CLOEXEC), name } };
	return (job->out.fd >= 0 && pwrite(job->in.fd, input, len, 0) == (ssize_t)len) ||
	       sv_fail_errno(err, "copy", name);
}

static void wipe_and_close(int fd)
{
	off_t len = lseek(fd, 0, SEEK_END);
	void *bytes = len > 0 ? mmap(NULL, (size_t)len, PROT_WRITE, MAP_SHARED, fd, 0) : MAP_FAILED;

	if (bytes != MAP_FAILED) {
		sv_wipe(bytes, (size_t)len);
		munmap(bytes, (size_t)len);
	}
	if (fd >= 0)
		close(fd);
}

static void close_job(const struct sv_file_job *job)
{
	wipe_and_close(job->in.fd);
	wipe_and_close(job->out.fd);
}

static bool unlock_header(struct sv_file_header *header, const char *name,
                          const struct sv_args *args, struct sv_error *err)
{
	int tries = sv_passphrase_is_supplied(args) ? 1 : TYPED_TRIES;
	enum sv_unlock result = SV_UNLOCK_NO_MATCH;

	if (header->kind.is_voice || !sv_file_header_count(header, SV_RECIPIENT_PASSPHRASE))
		return sv_fail(err, SV_EXIT_AUTH, "if it holds a key, open it with svoice decrypt",
		               "%s is an encrypted file, but not a key under a passphrase", name);
	for (int try = 0; try < tries && result == SV_UNLOCK_NO_MATCH; try++) {
		if (try > 0)
			sv_say("Wrong passphrase; try again.");
		struct sv_recipient_secret secret = {
			.type = SV_RECIPIENT_PASSPHRASE,
			.passphrase = sv_passphrase_get(
				args, "Passphrase of your identity: ", false, err),
		};

		if (!secret.passphrase)
			return false;
		result = sv_file_header_unlock(header, &secret, name, err);
		sv_passphrase_free(secret.passphrase);
	}
	return result == SV_UNLOCKED ||
	       (result == SV_UNLOCK_NO_MATCH &&
	        sv_fail(err, SV_EXIT_AUTH, "check its capitals, and the keyboard's layout",
	                "wrong passphrase for %s", name));
}

static bool decrypt(struct sv_key_file *file, const void *sealed, size_t len,
                    const struct sv_args *args, struct sv_error *err)
{
	struct sv_file_header header = { .len = 0 };
	struct sv_file_job job;
	bool ok = open_job(&job, sealed, len, file->name, err) &&
	          sv_file_header_read(&header, &job.in, false, err) &&
	          unlock_header(&header, file->name, args, err) &&
	          sv_file_decrypt(&job, &header, err);

	lseek(job.out.fd, 0, SEEK_SET);
	char *text = ok ? sv_text_file_read(job.out.fd, file->name, KEY_FILE_MAX, err) : NULL;

	if (text)
		set_text(file, text, strlen(text));
	sv_file_header_free(&header);
	close_job(&job);
	return text != NULL;
}

static bool unarmour_and_decrypt(struct sv_key_file *file, const struct sv_args *args,
                                 struct sv_error *err)
{
	const char *prefix = SV_PROTECTED_IDENTITY_PREFIX;
	struct sv_key_list sealed;

	if (!sv_armour_read(&sealed, prefix, strstr(file->text, prefix) + strlen(prefix)))
		return sv_fail(err, SV_EXIT_AUTH, "restore it from a backup",
		               "the identity in %s is cut short or damaged", file->name);
	return decrypt(file, sealed.bytes, sealed.len, args, err);
}

/* A backup of a protected identity has both layers. */
bool sv_key_file_unlock(struct sv_key_file *file, const struct sv_args *args, struct sv_error *err)
{
	if (is_encrypted(file->text, file->len) && !decrypt(file, file->text, file->len, args, err))
		return false;
	return !strstr(file->text, SV_PROTECTED_IDENTITY_PREFIX) ||
	       unarmour_and_decrypt(file, args, err);
}

static bool encrypt(struct sv_key_list *sealed, const struct sv_key_file *file,
                    struct sv_passphrase *passphrase, struct sv_error *err)
{
	struct sv_recipient recipient = { .type = SV_RECIPIENT_PASSPHRASE,
		                          .passphrase = passphrase };
	struct sv_file_kind kind = { .suite = sv_suite_named(NULL, err) };
	struct sv_file_header header = { .len = 0 };
	struct sv_file_job job;
	bool ok = open_job(&job, file->text, file->len, file->name, err) &&
	          sv_file_header_make(&header, &kind, &recipient, 1, err) &&
	          sv_file_encrypt(&job, &header, err);

	lseek(job.out.fd, 0, SEEK_SET);
	ok = ok && sv_read_full(job.out.fd, file->name, sealed->bytes, sizeof sealed->bytes,
	                        &sealed->len, err);
	sv_file_header_free(&header);
	close_job(&job);
	return ok && (sealed->len <= SV_ARMOUR_LIST_MAX ||
	              sv_fail(err, SV_EXIT_FAILURE, "take out the text that was added to it",
	                      "%s is too long to protect", file->name));
}

bool sv_key_file_protect(struct sv_key_file *file, const struct sv_args *args, struct sv_error *err)
{
	struct sv_passphrase *passphrase = sv_passphrase_get(args, "New passphrase: ", true, err);
	struct sv_key_list sealed;
	bool ok = passphrase && encrypt(&sealed, file, passphrase, err);

	sv_passphrase_free(passphrase);
	if (!ok)
		return false;
	char *text = sodium_malloc(sizeof PROTECTED_HEADING +
	                           SV_ARMOUR_SIZE(SV_PROTECTED_IDENTITY_PREFIX, sealed.len));

	if (!text)
		return sv_fail_memory(err);
	sv_armour_write(stpcpy(text, PROTECTED_HEADING), SV_PROTECTED_IDENTITY_PREFIX, &sealed);
	memcpy(text + strlen(text), "\n", sizeof "\n");
	set_text(file, text, strlen(text));
	return true;
}
