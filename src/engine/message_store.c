#include "engine/message_store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/io.h"
#include "base/thread.h"
#include "file/file.h"

#define LOCK_PATIENCE (60 * SV_SECOND)
#define LOCK_POLL_INTERVAL (20 * SV_MS)
#define WAITING ".svx"
#define DELIVERED ".delivered"

enum {
	PAIR_BYTES = sizeof((struct sv_outgoing){ 0 }).pair,
	PAIR_DIGITS = 2 * PAIR_BYTES,
	ID_DIGITS = 2 * SV_MESSAGE_ID_BYTES,
	NAME_ROOM = 256, /* that any path here needs after the folder's */
};

static void marker_path(char path[static PATH_MAX], const struct sv_message_store *store,
                        const struct sv_message_id *id)
{
	snprintf(path, PATH_MAX, "%s/inbox/.received/%s", store->folder,
	         sv_message_id_text(id).text);
}

static bool await_lock(int fd, int cancel_fd)
{
	struct pollfd cancel = { .fd = cancel_fd, .events = POLLIN };
	sv_time deadline = sv_now() + LOCK_PATIENCE;

	while (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
		sv_poll_until(&cancel, 1, sv_now() + LOCK_POLL_INTERVAL);
		if (cancel.revents || sv_now() > deadline)
			return false;
	}
	return true;
}

static bool make_folders(char outbox[static PATH_MAX], const struct sv_message_store *store,
                         struct sv_error *err)
{
	char marker[PATH_MAX];

	errno = ENAMETOOLONG;
	if (strlen(store->folder) > PATH_MAX - NAME_ROOM)
		return sv_fail_errno(err, "use", store->folder);
	marker_path(marker, store, &(struct sv_message_id){ { 0 } });
	snprintf(outbox, PATH_MAX, "%s/outbox/", store->folder);
	return sv_make_folders(marker, err) && sv_make_folders(outbox, err);
}

int sv_message_store_lock(const struct sv_message_store *store, int cancel_fd, struct sv_error *err)
{
	char path[PATH_MAX];

	if (!make_folders(path, store, err))
		return -1;

	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return sv_error_from_errno(err, "open", path), -1;
	if (await_lock(fd, cancel_fd))
		return fd;
	close(fd);
	sv_error_set(err, SV_EXIT_FAILURE, "try again when it has finished",
	             "another svoice is busy with your messages");
	return -1;
}

uint8_t *sv_message_load(const char *path, size_t *len, struct sv_error *err)
{
	int fd = sv_open_input(path, err);

	if (fd < 0)
		return NULL;

	uint8_t *bytes = malloc(SV_MESSAGE_BYTES_MAX + 1);
	bool ok = (bytes || sv_fail_memory(err)) &&
	          sv_read_full(fd, path, bytes, SV_MESSAGE_BYTES_MAX + 1, len, err) &&
	          (*len <= SV_MESSAGE_BYTES_MAX || sv_fail(err, SV_EXIT_FAILURE, "move it away",
	                                                   "%s is too long for a message", path));
	close(fd);
	if (ok)
		return bytes;
	free(bytes);
	return NULL;
}

static bool unlock(struct sv_file_header *header, const struct sv_message_store *store,
                   const struct sv_file_end *in, struct sv_error *err)
{
	struct sv_recipient_secret secret = { .type = SV_RECIPIENT_HYBRID,
		                              .identity = store->identity };

	if (!sv_file_header_read(header, in, false, err))
		return false;

	enum sv_unlock result = sv_file_header_unlock(header, &secret, in->name, err);
	if (result == SV_UNLOCK_NO_MATCH)
		return sv_fail(err, SV_EXIT_AUTH, "if it is meant for you, pair again",
		               "%s was not encrypted to your key", in->name);
	return result == SV_UNLOCKED &&
	       ((header->details.is_signed && header->details.purpose == SV_PURPOSE_MESSAGE &&
	         header->kind.is_voice) ||
	        sv_fail(err, SV_EXIT_AUTH, "do not trust it", "%s is not a signed voice message",
	                in->name));
}

bool sv_message_verify(struct sv_message *message, const struct sv_message_store *store,
                       const uint8_t *bytes, size_t len, const char *name, struct sv_error *err)
{
	struct sv_file_job job = { .in = { memfd_create("message", MFD_CLOEXEC), name },
		                   .out = { .fd = -1 } };
	struct sv_file_header header = { 0 };
	bool ok = (pwrite(job.in.fd, bytes, len, 0) == (ssize_t)len ||
	           sv_fail_errno(err, "copy", name)) &&
	          unlock(&header, store, &job.in, err) && sv_file_decrypt(&job, &header, err);

	message->id = sv_message_id_of(bytes, len);
	message->signer = header.details.signer;
	message->date = header.details.date;
	message->seconds = job.summary.seconds;
	sv_file_header_free(&header);
	if (job.in.fd >= 0)
		close(job.in.fd);
	return ok;
}

bool sv_inbox_has_received(const struct sv_message_store *store, const struct sv_message_id *id)
{
	char path[PATH_MAX];

	marker_path(path, store, id);
	return access(path, F_OK) == 0;
}

/* The name is the same at a second try, so a crash before the marker leaves no second copy. */
bool sv_inbox_add(const struct sv_message_store *store, struct sv_message *message,
                  const char *sender, const uint8_t *bytes, size_t len, struct sv_error *err)
{
	char date[32] = "undated", name[SV_PEER_NAME_SIZE], marker[PATH_MAX];
	struct tm parts;

	if (localtime_r(&(time_t){ (time_t)message->date }, &parts))
		strftime(date, sizeof date, "%Y-%m-%d-%H%M%S", &parts);
	snprintf(name, sizeof name, "%s", sender);
	for (char *slash; (slash = strchr(name, '/'));)
		*slash = '_';
	snprintf(message->path, sizeof message->path, "%s/inbox/%s-%s-%.16s.wav.svx", store->folder,
	         date, name, sv_message_id_text(&message->id).text);
	marker_path(marker, store, &message->id);
	return sv_atomic_file_save(message->path, bytes, len, true, err) &&
	       sv_atomic_file_save(marker, "", 0, true, err);
}

bool sv_inbox_mark_listed(const struct sv_message_store *store, const struct sv_message_id *id)
{
	char path[PATH_MAX];
	struct stat status;

	marker_path(path, store, id);

	bool is_new = stat(path, &status) == 0 && status.st_size == 0;
	if (is_new)
		(void)!truncate(path, 1);
	return is_new;
}

static void pair_of(uint8_t pair[static PAIR_BYTES], const struct sv_message_store *store,
                    const struct sv_peer *peer)
{
	uint8_t keys[2 * SV_X25519_BYTES];

	memcpy(keys, store->identity->public_key.call, SV_X25519_BYTES);
	memcpy(keys + SV_X25519_BYTES, peer->key.call, SV_X25519_BYTES);
	memcpy(pair, sv_message_id_of(keys, sizeof keys).bytes, PAIR_BYTES);
}

bool sv_outgoing_is_for(const struct sv_outgoing *message, const struct sv_message_store *store,
                        const struct sv_peer *peer)
{
	uint8_t pair[PAIR_BYTES];

	pair_of(pair, store, peer);
	return memcmp(pair, message->pair, sizeof pair) == 0;
}

void sv_outgoing_path(char path[static PATH_MAX], const struct sv_outgoing *message,
                      const struct sv_message_store *store)
{
	char pair[PAIR_DIGITS + 1];

	snprintf(path, PATH_MAX, "%s/outbox/%s-%s%s", store->folder,
	         sodium_bin2hex(pair, sizeof pair, message->pair, PAIR_BYTES),
	         sv_message_id_text(&message->id).text,
	         message->is_delivered ? DELIVERED : WAITING);
}

static bool read_outgoing(struct sv_outgoing *message, int folder, const char *name)
{
	const char *id = name + PAIR_DIGITS + 1, *suffix = id + ID_DIGITS;
	struct stat status;

	if (strlen(name) < PAIR_DIGITS + 1 + ID_DIGITS || fstatat(folder, name, &status, 0) != 0)
		return false;
	message->date = status.st_mtime;
	message->is_delivered = strcmp(suffix, DELIVERED) == 0;
	return (message->is_delivered || strcmp(suffix, WAITING) == 0) &&
	       !sodium_hex2bin(message->pair, PAIR_BYTES, name, PAIR_DIGITS, NULL, NULL, NULL) &&
	       !sodium_hex2bin(message->id.bytes, SV_MESSAGE_ID_BYTES, id, ID_DIGITS, NULL, NULL,
	                       NULL);
}

static int compare_dates(const void *a, const void *b)
{
	const struct sv_outgoing *first = a, *second = b;

	return (first->date > second->date) - (first->date < second->date);
}

bool sv_outbox_list(struct sv_outbox *outbox, const struct sv_message_store *store,
                    struct sv_error *err)
{
	char path[PATH_MAX];
	struct sv_outgoing message, *messages;
	bool ok = true;

	*outbox = (struct sv_outbox){ NULL, 0 };
	snprintf(path, sizeof path, "%s/outbox", store->folder);

	DIR *folder = opendir(path);
	if (!folder)
		return errno == ENOENT || sv_fail_errno(err, "read", path);
	for (const struct dirent *entry; ok && (entry = readdir(folder));) {
		if (!read_outgoing(&message, dirfd(folder), entry->d_name))
			continue;
		messages = reallocarray(outbox->messages, outbox->count + 1, sizeof message);
		ok = messages != NULL;
		if (ok) {
			outbox->messages = messages;
			messages[outbox->count++] = message;
		}
	}
	closedir(folder);
	if (outbox->count > 1)
		qsort(outbox->messages, outbox->count, sizeof message, compare_dates);
	return ok || sv_fail_memory(err);
}

bool sv_outbox_check_room(const struct sv_message_store *store, const struct sv_peer *peer,
                          struct sv_error *err)
{
	char path[PATH_MAX];
	struct sv_outbox outbox = { NULL, 0 };
	bool ok = make_folders(path, store, err) &&
	          (access(path, W_OK | X_OK) == 0 || sv_fail_errno(err, "write to", path)) &&
	          sv_outbox_list(&outbox, store, err);
	size_t waiting = 0;

	for (size_t i = 0; i < outbox.count; i++)
		waiting += !outbox.messages[i].is_delivered &&
		           sv_outgoing_is_for(&outbox.messages[i], store, peer);
	free(outbox.messages);
	if (!ok || waiting < SV_MESSAGES_WAITING_MAX)
		return ok;
	sv_error_set(err, SV_EXIT_FAILURE, "",
	             "%d messages are already waiting for %s, which is the limit",
	             SV_MESSAGES_WAITING_MAX, peer->name);
	sv_error_advise(err,
	                "wait until they are fetched, or remove your copies of some from %s/outbox",
	                store->folder);
	return false;
}

bool sv_outbox_add(const struct sv_message_store *store, struct sv_outgoing *message,
                   const struct sv_peer *peer, const uint8_t *bytes, size_t len,
                   struct sv_error *err)
{
	char path[PATH_MAX];

	if (!make_folders(path, store, err))
		return false;
	*message = (struct sv_outgoing){ .id = sv_message_id_of(bytes, len), .date = time(NULL) };
	pair_of(message->pair, store, peer);
	sv_outgoing_path(path, message, store);
	return sv_atomic_file_save(path, bytes, len, false, err);
}

void sv_outbox_mark_delivered(const struct sv_message_store *store, struct sv_outgoing *message)
{
	char waiting[PATH_MAX], delivered[PATH_MAX];
	struct timespec date = { .tv_sec = (time_t)message->date };

	sv_outgoing_path(waiting, message, store);
	message->is_delivered = true;
	sv_outgoing_path(delivered, message, store);
	if (rename(waiting, delivered) == 0 && truncate(delivered, 0) == 0)
		utimensat(AT_FDCWD, delivered, (struct timespec[]){ date, date }, 0);
}

bool sv_outbox_is_delivered(const struct sv_message_store *store, const struct sv_outgoing *message)
{
	struct sv_outgoing delivered = *message;
	char path[PATH_MAX];

	delivered.is_delivered = true;
	sv_outgoing_path(path, &delivered, store);
	return access(path, F_OK) == 0;
}

void sv_outbox_remove(const struct sv_message_store *store, const struct sv_outgoing *message)
{
	char path[PATH_MAX];

	sv_outgoing_path(path, message, store);
	unlink(path);
}
