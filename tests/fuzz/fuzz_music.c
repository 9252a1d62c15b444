/* Plays whatever music an authentic peer might send, in any order and at any times. The input is
 * packets: a step in the counter, a wait, the payload's length in two bytes, and the payload. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "frame/music_playout.h"
#include "frame/reception.h"

enum {
	PREFIX_BYTES = 4,
	PIECES_MAX = 600,
	LEAP = 0x80, /* as a step in the counter: a quarter of the way round */
};

struct player {
	struct sv_reception reception;
	struct sv_music_playout *playout;
	sv_time now, next_piece;
	unsigned pieces;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void play_until_now(struct player *player)
{
	for (; player->next_piece <= player->now && player->pieces < PIECES_MAX; player->pieces++) {
		float sound[SV_BLOCK_MAX * SV_CHANNELS_MAX];
		struct sv_music_turn turn = { player->now, player->next_piece, player->next_piece };
		size_t count = sv_music_playout_next(player->playout, sound, &turn);
		struct sv_playout_stats stats = sv_music_playout_stats(player->playout);

		sv_reception_add_stats(&player->reception, &stats, player->now);
		if (count == 0 || count > SV_BLOCK_MAX || !(stats.loss >= 0 && stats.loss <= 1) ||
		    sv_reception_report(&player->reception) >> SV_REPORT_BITS)
			abort();
		for (size_t i = 0; i < count * SV_CHANNELS_MAX; i++)
			if (!(fabsf(sound[i]) < 2))
				abort();
		player->next_piece += sv_samples_to_time((int64_t)count);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct sv_ladder ladder = { { SV_CODEC_MUSIC, SV_MUSIC_BYTES_DEFAULT, 1 },
		                          .version = SV_PAYLOAD_2 };
	struct sv_error err;
	struct player player = { .playout = sv_music_playout_new(&ladder.format, &err) };
	struct sv_received_packet packet;
	uint32_t counter = 0;

	sv_reception_init(&player.reception, &ladder, 0);
	while (size > PREFIX_BYTES) {
		size_t len = SV_MIN(sv_load_be16(data + 2), size - PREFIX_BYTES);
		uint8_t *payload = malloc(SV_MAX(len, 1));

		counter += data[0] == LEAP ? 1U << 30 : (uint32_t)(int8_t)data[0];
		player.now += (sv_time)data[1] * data[1] * 10 * SV_US;
		memcpy(payload, data + PREFIX_BYTES, len);
		play_until_now(&player);
		if (sv_reception_take(&player.reception, counter, payload, len, player.now,
		                      &packet))
			sv_music_playout_put(player.playout, &packet);
		free(payload);
		data += PREFIX_BYTES + len;
		size -= PREFIX_BYTES + len;
	}
	sv_music_playout_free(player.playout);
	return 0;
}
