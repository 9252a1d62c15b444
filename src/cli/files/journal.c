#include "cli/files/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/io.h"
#include "crypto/sha256/hkdf.h"

enum {
	MAGIC = 8,
	CHECK_AT = MAGIC + SV_ARGON2_RECIPE,
	CHECK = 32,
	SETTLED_AT = CHECK_AT + CHECK, /* the length of the records that a rewrite left */
	MAC_AT = SETTLED_AT + 8,       /* of those */
	HEAD = MAC_AT + SV_SHA256_LEN,
	SALT = 16,

	MAC_KEY_AT = crypto_secretbox_KEYBYTES + CHECK,
	KEYS = MAC_KEY_AT + SV_SHA256_LEN,

	NONCE_AT = 2,
	BOX_AT = NONCE_AT + crypto_secretbox_NONCEBYTES,
	PLAIN_AT = BOX_AT + crypto_secretbox_MACBYTES,
	RECORD_MAX = PLAIN_AT + SV_MEMBER_BYTES_MAX + 5 * 8,
};

_Static_assert(HEAD == sizeof((struct sv_journal){ 0 }).head, "the head fits");

static const uint8_t magic[MAGIC] = { 0x89, 'S', 'V', 'J', '\r', '\n', 0x1a, 1 };
static const char label[] = "svoice journal 1";

static int compare_hashes(const void *a, const void *b)
{
	return memcmp(a, b, SV_SHA256_LEN);
}

/* A recipient who has since gained version 2 keys is the same one. */
static void hash_recipient(uint8_t hash[static SV_SHA256_LEN], const struct sv_recipient *recipient)
{
	uint8_t bytes[SV_MAX(SV_PUBLIC_KEY_BYTES_MAX, SV_RSA_MAX_BYTES)];
	size_t len = 0;

	if (recipient->type == SV_RECIPIENT_HYBRID)
		len = sv_public_key_encode(bytes, &recipient->hybrid, 1);
	if (recipient->type == SV_RECIPIENT_RSA) {
		sv_rsa_export_modulus(bytes, &recipient->rsa);
		len = recipient->rsa.bytes;
	}
	sv_sha256(hash, bytes, len);
}

/* The label, then a hash of all that decides what a file becomes. */
static void describe_settings(uint8_t info[static sizeof label + SV_SHA256_LEN],
                              const struct sv_recipients *recipients,
                              const struct sv_file_kind *kind)
{
	uint8_t hashes[SV_FILE_RECIPIENTS_MAX][SV_SHA256_LEN];
	uint8_t options[5] = { (uint8_t)kind->suite->id, (uint8_t)kind->voice.codec };
	struct sv_sha256 hash;

	sv_store_be16(options + 2, (uint16_t)kind->voice.frame_bytes);
	options[4] = recipients->author != NULL;
	for (size_t i = 0; i < recipients->count; i++)
		hash_recipient(hashes[i], &recipients->list[i]);
	qsort(hashes, recipients->count, sizeof hashes[0], compare_hashes);
	sv_sha256_init(&hash);
	sv_sha256_update(&hash, options, sizeof options);
	sv_sha256_update(&hash, hashes, recipients->count * sizeof hashes[0]);
	if (recipients->author)
		sv_sha256_update(&hash, recipients->author->public_key.signing,
		                 SV_SIGNING_PUBLIC_BYTES);
	memcpy(info, label, sizeof label);
	sv_sha256_final(&hash, info + sizeof label);
}

/* Gives the records' key, the check and the MAC's key. Stretching the passphrase by the journal's
 * recipe also makes the files of every run share one salt. */
static bool derive_key(struct sv_journal *journal, const struct sv_recipients *recipients,
                       const struct sv_file_kind *kind, struct sv_error *err)
{
	uint8_t info[sizeof label + SV_SHA256_LEN], *key = journal->key;
	const uint8_t *recipe = journal->head + MAGIC;

	if (!recipients->passphrase)
		sv_sha256(key, recipients->identity->file_ntru_secret, SV_NTRU_SECRET_BYTES);
	else if (!sv_passphrase_stretch(recipients->passphrase, recipe, key, journal->place.text,
	                                err))
		return false;
	describe_settings(info, recipients, kind);
	sv_hkdf(key, KEYS, recipe, SV_ARGON2_RECIPE, key, SV_FILE_KEY, info, sizeof info);
	return true;
}

static size_t seal_record(const struct sv_journal *journal, uint8_t sealed[static RECORD_MAX],
                          const struct sv_journal_record *record)
{
	struct sv_writer out = sv_writer_of(sealed + PLAIN_AT, RECORD_MAX - PLAIN_AT);

	sv_member_write(&out, &record->member);
	sv_write_uint(&out, record->source_size, 8);
	sv_write_uint(&out, record->source_id, 8);
	sv_write_uint(&out, (uint64_t)record->source_changed, 8);
	sv_write_uint(&out, record->output_size, 8);
	sv_write_uint(&out, (uint64_t)record->output_modified, 8);
	sv_store_be16(sealed, (uint16_t)out.len);
	randombytes_buf(sealed + NONCE_AT, crypto_secretbox_NONCEBYTES);
	crypto_secretbox_easy(sealed + BOX_AT, out.bytes, out.len, sealed + NONCE_AT, journal->key);
	return PLAIN_AT + out.len;
}

/* Returns the stored length, or 0 at the end or at a record that was cut short. */
static size_t read_record(const struct sv_journal *journal, off_t at,
                          struct sv_journal_record *record)
{
	uint8_t sealed[RECORD_MAX], plain[RECORD_MAX];
	ssize_t got = pread(journal->fd, sealed, sizeof sealed, at);
	struct sv_reader in = sv_reader_of(plain, got < PLAIN_AT ? 0 : sv_load_be16(sealed));
	size_t len = PLAIN_AT + in.len;

	if (got < (ssize_t)len ||
	    crypto_secretbox_open_easy(plain, sealed + BOX_AT, len - BOX_AT, sealed + NONCE_AT,
	                               journal->key) != 0 ||
	    !sv_member_read(&record->member, &in))
		return 0;
	record->source_size = sv_read_uint(&in, 8);
	record->source_id = sv_read_uint(&in, 8);
	record->source_changed = (int64_t)sv_read_uint(&in, 8);
	record->output_size = sv_read_uint(&in, 8);
	record->output_modified = (int64_t)sv_read_uint(&in, 8);
	return len;
}

static void start_mac(const struct sv_journal *journal, struct sv_hmac *hmac)
{
	struct sv_hmac_key key;

	sv_hmac_key_init(&key, journal->key + MAC_KEY_AT, SV_SHA256_LEN);
	sv_hmac_init(hmac, &key);
	sv_hmac_key_wipe(&key);
}

/* A record that was taken out would take its file out of the next manifest, unnoticed. */
static bool is_whole(const struct sv_journal *journal)
{
	uint8_t bytes[16384], mac[SV_SHA256_LEN];
	uint64_t left = sv_load_be64(journal->head + SETTLED_AT);
	struct sv_hmac hmac;
	ssize_t got;

	start_mac(journal, &hmac);
	for (off_t at = HEAD;
	     (got = pread(journal->fd, bytes, (size_t)SV_MIN(left, sizeof bytes), at)) > 0;
	     at += got) {
		sv_hmac_update(&hmac, bytes, (size_t)got);
		left -= (uint64_t)got;
	}
	sv_hmac_final(&hmac, mac);
	return sodium_memcmp(mac, journal->head + MAC_AT, sizeof mac) == 0;
}

static int compare_records(const void *a, const void *b)
{
	const struct sv_journal_record *first = a, *second = b;
	int order = strcmp(first->member.path, second->member.path);

	return order ? order : (first->number > second->number) - (first->number < second->number);
}

static void keep_latest(struct sv_journal *journal)
{
	struct sv_journal_record *records = journal->records;
	size_t kept = 0;

	qsort(records, journal->count, sizeof *records, compare_records);
	for (size_t i = 0; i < journal->count; i++) {
		if (i + 1 < journal->count &&
		    strcmp(records[i].member.path, records[i + 1].member.path) == 0)
			free(records[i].member.path);
		else
			records[kept++] = records[i];
	}
	journal->count = kept;
}

static bool read_records(struct sv_journal *journal, struct sv_error *err)
{
	off_t at = HEAD;

	for (size_t len = 1, capacity = 0; len > 0; at += (off_t)len) {
		if (journal->count == capacity) {
			capacity = 2 * capacity + 64;

			void *records =
				reallocarray(journal->records, capacity, sizeof *journal->records);
			if (!records)
				return sv_fail_memory(err);
			journal->records = records;
		}
		journal->records[journal->count].number = journal->count;
		len = read_record(journal, at, &journal->records[journal->count]);
		journal->count += len > 0;
	}
	keep_latest(journal);
	return ftruncate(journal->fd, at) == 0 || sv_fail_errno(err, "write", journal->place.text);
}

static bool open_file(struct sv_journal *journal)
{
	if (journal->fd >= 0)
		close(journal->fd);
	journal->fd = openat(journal->tree->fd, SV_JOURNAL_NAME,
	                     O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	return journal->fd >= 0;
}

static bool start_afresh(struct sv_journal *journal, const struct sv_recipients *recipients,
                         const struct sv_file_kind *kind, struct sv_error *err)
{
	memset(journal->head, 0, HEAD);
	memcpy(journal->head, magic, MAGIC);
	if (recipients->passphrase)
		sv_passphrase_recipe(recipients->passphrase, journal->head + MAGIC);
	randombytes_buf(journal->head + MAGIC, SALT);
	if (!derive_key(journal, recipients, kind, err))
		return false;
	memcpy(journal->head + CHECK_AT, journal->key + crypto_secretbox_KEYBYTES, CHECK);
	return sv_journal_rewrite(journal, NULL, 0, err) &&
	       (open_file(journal) || sv_fail_errno(err, "open", journal->place.text));
}

static bool is_ours(struct sv_journal *journal, const struct sv_recipients *recipients,
                    const struct sv_file_kind *kind)
{
	struct sv_error not_ours;

	return pread(journal->fd, journal->head, HEAD, 0) == HEAD &&
	       memcmp(journal->head, magic, MAGIC) == 0 &&
	       derive_key(journal, recipients, kind, &not_ours) &&
	       sodium_memcmp(journal->head + CHECK_AT, journal->key + crypto_secretbox_KEYBYTES,
	                     CHECK) == 0;
}

bool sv_journal_open(struct sv_journal *journal, const struct sv_tree *tree,
                     const struct sv_recipients *recipients, const struct sv_file_kind *kind,
                     bool force, struct sv_error *err)
{
	static const char remedy[] =
		"run it as it was run before, choose another folder, or start again with --force";

	*journal = (struct sv_journal){ .fd = -1,
		                        .tree = tree,
		                        .place = sv_tree_path(tree, SV_JOURNAL_NAME, ""),
		                        .key = sodium_malloc(KEYS) };
	if (!journal->key)
		return sv_fail_memory(err);
	if (flock(tree->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
		return sv_fail(err, SV_EXIT_FAILURE, "wait until it has finished",
		               "another svoice is encrypting into %s", tree->name);
	if (!open_file(journal) && errno != ENOENT)
		return sv_fail_errno(err, "open", journal->place.text);
	if (journal->fd >= 0 && is_ours(journal, recipients, kind))
		return force || is_whole(journal)
		               ? read_records(journal, err)
		               : sv_fail(err, SV_EXIT_AUTH,
		                         "see what svoice decrypt --check says of the folder; "
		                         "--force "
		                         "then goes on with what is left",
		                         "%s is damaged or altered", journal->place.text);
	if (journal->fd >= 0 && !force)
		return sv_fail(err, SV_EXIT_FAILURE, remedy,
		               "%s was encrypted with another key, passphrase, recipients or "
		               "options, such as --sign",
		               tree->name);
	if (faccessat(tree->fd, SV_MANIFEST_NAME, F_OK, 0) == 0 && !force)
		return sv_fail(err, SV_EXIT_FAILURE,
		               "choose another folder, or start again with --force",
		               "%s holds an encrypted folder, but not the journal of its making",
		               tree->name);
	return start_afresh(journal, recipients, kind, err);
}

bool sv_journal_append(const struct sv_journal *journal, const struct sv_journal_record *record,
                       struct sv_error *err)
{
	uint8_t sealed[RECORD_MAX];

	return sv_write_full(journal->fd, journal->place.text, sealed,
	                     seal_record(journal, sealed, record), err);
}

/* Writes them after the head, and fills in its length and MAC. */
static bool write_settled(const struct sv_journal *journal, int fd, uint8_t head[static HEAD],
                          const struct sv_journal_record *records, size_t count,
                          struct sv_error *err)
{
	uint8_t sealed[8 * RECORD_MAX];
	bool ok = sv_write_full(fd, journal->place.text, head, HEAD, err);
	uint64_t total = 0;
	struct sv_hmac hmac;

	start_mac(journal, &hmac);
	for (size_t i = 0, len = 0; ok && i < count; i++) {
		if (records[i].member.path)
			len += seal_record(journal, sealed + len, &records[i]);
		if (len + RECORD_MAX > sizeof sealed || i == count - 1) {
			ok = sv_write_full(fd, journal->place.text, sealed, len, err);
			sv_hmac_update(&hmac, sealed, len);
			total += len;
			len = 0;
		}
	}
	sv_store_be64(head + SETTLED_AT, total);
	sv_hmac_final(&hmac, head + MAC_AT);
	return ok;
}

bool sv_journal_rewrite(const struct sv_journal *journal, const struct sv_journal_record *records,
                        size_t count, struct sv_error *err)
{
	const char *name = journal->place.text;
	struct sv_atomic_file file;
	uint8_t head[HEAD];

	if (!sv_atomic_file_open(&file, name, true, err))
		return false;
	memcpy(head, journal->head, HEAD);
	if (write_settled(journal, file.fd, head, records, count, err) &&
	    (pwrite(file.fd, head, HEAD, 0) == HEAD || sv_fail_errno(err, "write", name)))
		return sv_atomic_file_commit(&file, err);
	sv_atomic_file_discard(&file);
	return false;
}

void sv_journal_close(struct sv_journal *journal)
{
	if (journal->tree && journal->fd >= 0)
		close(journal->fd);
	for (size_t i = 0; i < journal->count; i++)
		free(journal->records[i].member.path);
	free(journal->records);
	sodium_free(journal->key);
}
