/* What a peer that has the keys can say: the payload of CONFIRM, control messages and voice
 * packets. The first byte chooses the role, the suite and the version. Then come records: what to
 * do (1), a length (2) and that many bytes of plaintext. */
#include "support/puppet.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define RECORDS_MAX 32
#define PLAIN_MAX 1100

static void propose(struct puppet *puppet, struct party *listener, const uint8_t *bytes, size_t len)
{
	static const uint8_t none[1];

	puppet_call(puppet, listener, NULL, len ? bytes : none, len);
}

static void act(struct puppet *puppet, const struct sv_terms *terms, uint8_t action,
                const uint8_t *bytes, size_t len)
{
	uint8_t contents[SV_INBAND_BYTES + SV_OPUS_BYTES_DEFAULT] = { 0 };

	switch (action % 8) {
	case 0:
		puppet_ring(puppet);
		break;
	case 1:
		puppet_answer(puppet, terms);
		puppet_send_key(puppet);
		break;
	case 2:
		world_run(puppet->other->world, action * action * SV_MS);
		break;
	case 3:
		puppet->address = world_address(action);
		break;
	case 4:
		if (len < 2)
			break;
		memcpy(contents, bytes + 2, SV_MIN(len - 2, sizeof contents));
		puppet_send_voice(puppet, terms->suite, sv_load_be16(bytes), contents,
		                  sizeof contents - action / 8);
		break;
	case 5:
		puppet_send_key(puppet);
		break;
	case 6:
		puppet_send_message(puppet, action / 4, bytes, len);
		break;
	default:
		puppet_send_control(puppet, bytes, len);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 1)
		return 0;
	const struct sv_suite *suite = &sv_suites[data[0] / 4 % SV_SUITE_COUNT];
	/* The larger RSA takes too long to set up, and differs only in its size. */
	struct sv_terms terms = { .format = SV_VOICE_FORMAT_DEFAULT,
		                  .suite = suite + (suite->id == SV_SUITE_RSA_2048) };
	struct world *world = world_new(1);

	world->protocol = data[0] < 128 ? 1 : 2;
	struct party *party = world_add(world, data[0] % 4 != 0, &terms);
	struct puppet puppet;

	party->hears_any = true;
	if (data[0] % 4 == 0)
		puppet_listen(&puppet, party);
	else if (data[0] % 4 == 1)
		propose(&puppet, party, data + 1, SV_MIN(size - 1, PLAIN_MAX));
	else
		puppet_call(&puppet, party, &terms, NULL, 0);
	for (size_t at = 1, records = 0; at + 3 <= size && records < RECORDS_MAX; records++) {
		size_t len = SV_MIN((size_t)sv_load_be16(data + at + 1) % PLAIN_MAX, size - at - 3);

		act(&puppet, &terms, data[at], data + at + 3, len);
		at += 3 + len;
	}
	world_run(world, 50 * SV_MS);
	puppet_free(&puppet);
	world_free(world);
	return 0;
}
