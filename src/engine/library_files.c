/* The functions of svoice.h that encrypt and decrypt files. */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/settings.h"
#include "file/file.h"
#include "file/passphrase_text.h"
#include "keys/peers.h"

#define FLAGS_KNOWN (SVOICE_FILE_SIGN | SVOICE_FILE_SELF)

struct request {
	struct svoice_file_config config;
	const struct sv_identity *identity;
	struct sv_peers peers;
	struct sv_passphrase *passphrase;
	struct sv_file_job job;
	struct sv_file_header header;
};

static bool fail_usage(struct sv_error *err, const char *cause)
{
	return sv_fail(err, SV_EXIT_USAGE, "see libsvoice(3)", "%s", cause);
}

/* As for an endpoint, a setting of a later version is refused and not ignored. Close the request
 * whatever the result. */
static bool open_request(struct request *request, int in, int out,
                         const struct svoice_file_config *given, struct sv_error *err)
{
	const struct svoice_file_config *config = &request->config;

	*request = (struct request){ .job = { .in = { in, "the input" },
		                              .out = { out, "the output" } } };
	if (!sv_start_sodium(err))
		return false;
	if (given->size < sizeof *config)
		return fail_usage(err, "the configuration's size is wrong");
	request->config = *given;
	request->identity = (const struct sv_identity *)config->identity;
	if (config->flags & ~(unsigned)FLAGS_KNOWN ||
	    !sodium_is_zero((const uint8_t *)given + sizeof *config, given->size - sizeof *config))
		return fail_usage(err,
		                  "the configuration asks for what this version does not have");
	if (config->passphrase)
		request->passphrase = sv_passphrase_accept(
			config->passphrase, strlen(config->passphrase), "the passphrase", err);
	return (!config->passphrase || request->passphrase) &&
	       sv_peers_load(&request->peers, config->peers_path, err);
}

static void close_request(struct request *request)
{
	sv_file_header_free(&request->header);
	sv_passphrase_free(request->passphrase);
	sv_peers_free(&request->peers);
}

static bool find_key(struct sv_public_key *key, const struct request *request, const char *word,
                     struct sv_error *err)
{
	const struct sv_peer *peer = sv_peers_find_name(&request->peers, word);

	if (peer) {
		*key = peer->key;
		return true;
	}
	if (strcasestr(word, SV_PUBLIC_KEY_PREFIX))
		return sv_public_key_parse(key, word, "the key that was given", err);
	return sv_fail(err, SV_EXIT_USAGE, "give a saved name, or the text of svoice id --export",
	               "%s is neither a saved peer nor a public key", word);
}

static bool find_recipients(struct sv_recipient *recipients, const struct request *request,
                            struct sv_error *err)
{
	const struct svoice_file_config *config = &request->config;

	for (size_t i = 0; i < config->recipient_count; i++) {
		recipients[i].type = SV_RECIPIENT_HYBRID;
		if (!find_key(&recipients[i].hybrid, request, config->recipients[i], err))
			return false;
		if (!recipients[i].hybrid.has_file_keys)
			return sv_fail(err, SV_EXIT_USAGE, "ask for the text of svoice id --export",
			               "the key of recipient %zu is for calls only", i + 1);
	}
	return true;
}

static bool encrypt(struct request *request, struct sv_error *err)
{
	const struct svoice_file_config *config = &request->config;
	bool is_for_self = config->flags & SVOICE_FILE_SELF ||
	                   (!config->recipient_count && !request->passphrase);
	bool has_last = is_for_self || request->passphrase;
	size_t count = config->recipient_count;

	if (request->passphrase && (count > 0 || is_for_self))
		return fail_usage(err, "a passphrase cannot be mixed with other recipients");
	if (!request->identity && (is_for_self || config->flags & SVOICE_FILE_SIGN))
		return fail_usage(err, "there is no identity to encrypt to, or to sign with");
	if (count > (size_t)SV_FILE_RECIPIENTS_MAX - has_last)
		return fail_usage(err, "a file can have at most 256 recipients");

	struct sv_recipient *recipients = calloc(count + 1, sizeof *recipients);
	if (!recipients)
		return sv_fail_memory(err);
	recipients[count] =
		is_for_self ? (struct sv_recipient){ SV_RECIPIENT_HYBRID,
		                                     .hybrid = request->identity->public_key }
			    : (struct sv_recipient){ SV_RECIPIENT_PASSPHRASE,
		                                     .passphrase = request->passphrase };
	request->header.author = config->flags & SVOICE_FILE_SIGN ? request->identity : NULL;

	bool ok = find_recipients(recipients, request, err) &&
	          sv_file_header_make(&request->header,
	                              &(struct sv_file_kind){ .suite = SV_SUITE_DEFAULT },
	                              recipients, count + has_last, err) &&
	          sv_file_encrypt(&request->job, &request->header, err);
	free(recipients);
	return ok;
}

bool svoice_encrypt_fd(int in, int out, const struct svoice_file_config *config,
                       struct svoice_error *error)
{
	struct request request;
	struct sv_error err;
	bool ok = open_request(&request, in, out, config, &err) && encrypt(&request, &err);

	close_request(&request);
	return ok || sv_error_export(error, &err);
}

/* With a passphrase, a file for the identity must not pass for the work of one who knows it. */
static bool unlock(struct request *request, struct sv_error *err)
{
	struct sv_recipient_secret secret = { SV_RECIPIENT_HYBRID, .identity = request->identity };

	if (request->passphrase)
		secret = (struct sv_recipient_secret){ SV_RECIPIENT_PASSPHRASE,
			                               .passphrase = request->passphrase };
	else if (!request->identity)
		return fail_usage(err, "there is neither an identity nor a passphrase");
	if (!sv_file_header_read(&request->header, &request->job.in, false, err))
		return false;

	enum sv_unlock result =
		sv_file_header_unlock(&request->header, &secret, request->job.in.name, err);
	if (result != SV_UNLOCK_NO_MATCH)
		return result == SV_UNLOCKED;
	return sv_fail(err, SV_EXIT_AUTH, "svoice decrypt says whom it is for",
	               "the input was not encrypted to this %s",
	               request->passphrase ? "passphrase" : "identity");
}

static bool decrypt_signed(struct request *request, struct sv_error *err)
{
	const struct sv_file_details *details = &request->header.details;
	struct sv_file_job *job = &request->job;
	struct sv_public_key signer;

	if (!find_key(&signer, request, request->config.from, err) || !unlock(request, err))
		return false;
	if (!details->is_signed || !sv_signer_is(&details->signer, &signer))
		return sv_fail(err, SV_EXIT_AUTH, "do not trust it", "the input is not signed%s",
		               details->is_signed ? " by the one who was named" : "");
	job->in.fd = sv_file_open_seekable(&job->in, err);
	if (job->in.fd < 0)
		return false;

	bool ok = sv_file_verify(job, &request->header, err) &&
	          (job->out.fd < 0 || sv_file_decrypt(job, &request->header, err));
	close(job->in.fd);
	return ok;
}

bool svoice_decrypt_fd(int in, int out, const struct svoice_file_config *config,
                       struct svoice_error *error)
{
	struct request request;
	struct sv_error err;
	bool ok = open_request(&request, in, out, config, &err) &&
	          (config->from ? decrypt_signed(&request, &err)
	                        : unlock(&request, &err) &&
	                                  sv_file_decrypt(&request.job, &request.header, &err));

	close_request(&request);
	return ok || sv_error_export(error, &err);
}
