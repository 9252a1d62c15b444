/* Plays whatever an authentic peer might send, in any order and at any times. The input is a format
 * and a payload version in three bytes, then packets: a step in the counter, a wait, and the start
 * of the payload. In version 2 that is all of it, but for as many zeros as its last byte says. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "frame/reception.h"

enum {
	PACKETS_MAX = 96,
	PIECES_MAX = 300,
	LEAP = 0x80, /* as a step in the counter: a quarter of the way round */
};

struct player {
	struct sv_reception reception;
	struct sv_playout *playout;
	sv_time now, next_piece;
	unsigned pieces;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void play_until_now(struct player *player)
{
	for (; player->next_piece <= player->now && player->pieces < PIECES_MAX; player->pieces++) {
		float sound[SV_BLOCK_MAX];
		size_t count =
			sv_playout_next(player->playout, sound, player->now, player->next_piece);
		struct sv_playout_stats stats = sv_playout_stats(player->playout);

		sv_reception_add_stats(&player->reception, &stats, player->now);
		if (count == 0 || count > SV_BLOCK_MAX || stats.lost > 2ULL * UINT32_MAX ||
		    sv_reception_report(&player->reception) >> SV_REPORT_BITS)
			abort();
		for (size_t i = 0; i < count; i++)
			if (!(fabsf(sound[i]) < 2))
				abort();
		player->next_piece += sv_samples_to_time((int64_t)count);
	}
}

static void play(const struct sv_ladder *ladder, const uint8_t *data, size_t size)
{
	struct sv_error err;
	struct player player = { .playout = sv_playout_new(&ladder->format, &err) };
	struct sv_received_packet packet;
	uint32_t counter = 0;

	sv_reception_init(&player.reception, ladder, 0);
	for (int packets = 0; packets < PACKETS_MAX && size >= 3; packets++) {
		size_t given = SV_MIN(data[2], size - 3);
		size_t bytes = ladder->version == SV_PAYLOAD_1
		                       ? sv_voice_payload_bytes(&ladder->format)
		                       : given + data[2 + given];
		uint8_t *payload = calloc(1, SV_MAX(bytes, 1));

		counter += data[0] == LEAP ? 1U << 30 : (uint32_t)(int8_t)data[0];
		player.now += (sv_time)data[1] * data[1] * 10 * SV_US;
		memcpy(payload, data + 3, SV_MIN(given, bytes));
		play_until_now(&player);
		if (sv_reception_take(&player.reception, counter, payload, bytes, player.now,
		                      &packet))
			sv_playout_put(player.playout, &packet);
		free(payload);
		data += 3 + given;
		size -= 3 + given;
	}
	sv_playout_free(player.playout);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 3)
		return 0;

	struct sv_ladder ladder = {
		.format = { data[0] >> 4 & 7, sv_load_be16(data + 1), data[0] & 0xf },
		.version = data[0] >> 7 ? SV_PAYLOAD_2 : SV_PAYLOAD_1,
	};

	if (sv_voice_format_valid(&ladder.format))
		play(&ladder, data + 3, size - 3);
	return 0;
}
