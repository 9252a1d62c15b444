#include "seal_frame.h"

static void store_big_endian(uint8_t *to, uint32_t value)
{
	for (int i = 0; i < 4; i++)
		to[i] = (uint8_t)(value >> (24 - 8 * i));
}

void frame_key_init(struct frame_key *key, const uint8_t material[FRAME_KEY_MATERIAL])
{
	svoice_aes_init(&key->cipher, material, 16);
	svoice_hmac_init(&key->mac, material + 32, 32);
}

void seal_frame(const struct frame_key *key, uint64_t counter, const uint8_t *header,
                size_t header_len, uint8_t *frame, size_t len)
{
	uint8_t first_block[16] = { 0 }, preamble[12], mac[32];
	struct svoice_hmac hmac = key->mac;

	store_big_endian(first_block, (uint32_t)counter);
	store_big_endian(first_block + 4, (uint32_t)(counter >> 32));
	svoice_aes_ctr(&key->cipher, frame, frame, len, first_block);

	store_big_endian(preamble, (uint32_t)(counter >> 32));
	store_big_endian(preamble + 4, (uint32_t)counter);
	store_big_endian(preamble + 8, (uint32_t)header_len);
	svoice_hmac_update(&hmac, preamble, sizeof preamble);
	svoice_hmac_update(&hmac, header, header_len);
	svoice_hmac_update(&hmac, frame, len);
	svoice_hmac_final(&hmac, mac);
	for (size_t i = 0; i < FRAME_TAG; i++)
		frame[len + i] = mac[i];
	svoice_wipe(mac, sizeof mac);
}
