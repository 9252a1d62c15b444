#include "frame/encoder_pool.h"

#include <stdlib.h>

struct sv_pooled_encoder {
	struct sv_encoder *encoder;
	struct sv_coding coding; /* its codec never changes */
	bool is_taken;           /* for this frame */
	uint8_t frame[SV_FRAME_BYTES_MAX];
};

/* MELP has a single coding, and so a single encoder: the first. */
struct sv_encoder_pool {
	size_t count;
	struct sv_pooled_encoder encoders[];
};

struct sv_encoder_pool *sv_encoder_pool_new(const struct sv_voice_format *format, size_t peers,
                                            struct sv_error *err)
{
	const struct sv_voice_format melp = { SV_CODEC_MELP, SV_MELP_FRAME_BYTES, 1 };
	struct sv_voice_format opus =
		format->codec == SV_CODEC_MELP ? SV_VOICE_FORMAT_DEFAULT : *format;
	struct sv_encoder_pool *pool =
		calloc(1, sizeof *pool + (1 + peers) * sizeof *pool->encoders);

	if (!pool)
		return sv_fail_memory(err), NULL;
	for (; pool->count <= peers; pool->count++) {
		struct sv_pooled_encoder *pooled = &pool->encoders[pool->count];
		const struct sv_voice_format *its = pool->count ? &opus : &melp;

		pooled->coding.codec = its->codec;
		if (!(pooled->encoder = sv_encoder_new(its, err))) {
			sv_encoder_pool_free(pool);
			return NULL;
		}
	}
	return pool;
}

void sv_encoder_pool_free(struct sv_encoder_pool *pool)
{
	if (!pool)
		return;
	for (size_t i = 0; i < pool->count; i++)
		sv_encoder_free(pool->encoders[i].encoder);
	sv_wipe(pool->encoders, pool->count * sizeof *pool->encoders);
	free(pool);
}

static bool is_same(const struct sv_coding *a, const struct sv_coding *b)
{
	return a->codec == b->codec && a->bytes == b->bytes &&
	       a->has_rough_copy == b->has_rough_copy && a->frames == b->frames &&
	       a->part == b->part;
}

static struct sv_pooled_encoder *find_running(struct sv_encoder_pool *pool,
                                              const struct sv_coding *coding)
{
	for (size_t i = 0; i < pool->count; i++)
		if (pool->encoders[i].is_taken && is_same(&pool->encoders[i].coding, coding))
			return &pool->encoders[i];
	return NULL;
}

static bool is_free_for(const struct sv_pooled_encoder *pooled, const struct sv_encoder_use *use)
{
	return pooled && !pooled->is_taken && pooled->coding.codec == use->coding.codec;
}

static void take(struct sv_pooled_encoder *pooled, const struct sv_encoder_use *use)
{
	pooled->is_taken = true;
	pooled->coding = use->coding;
}

/* There is always a free one: no more codings are in use than there are peers. */
static struct sv_pooled_encoder *branch_off(struct sv_encoder_pool *pool,
                                            const struct sv_encoder_use *use)
{
	struct sv_pooled_encoder *pooled = pool->encoders;

	while (!is_free_for(pooled, use))
		pooled++;
	if (use->encoder && use->encoder->coding.codec == use->coding.codec)
		sv_encoder_copy(pooled->encoder, use->encoder->encoder);
	else
		sv_encoder_reset(pooled->encoder);
	take(pooled, use);
	return pooled;
}

/* Those whose coding is unchanged keep their encoder; then those who can, take theirs along. */
static void assign(struct sv_encoder_pool *pool, struct sv_encoder_use *const *uses, size_t count)
{
	for (size_t i = 0; i < pool->count; i++)
		pool->encoders[i].is_taken = false;
	for (size_t i = 0; i < count; i++)
		if (uses[i]->encoder && is_same(&uses[i]->encoder->coding, &uses[i]->coding))
			take(uses[i]->encoder, uses[i]);
	for (size_t i = 0; i < count; i++)
		if (is_free_for(uses[i]->encoder, uses[i]) && !find_running(pool, &uses[i]->coding))
			take(uses[i]->encoder, uses[i]);
	for (size_t i = 0; i < count; i++) {
		struct sv_pooled_encoder *running = find_running(pool, &uses[i]->coding);

		uses[i]->encoder = running ? running : branch_off(pool, uses[i]);
		uses[i]->frame = uses[i]->encoder->frame;
	}
}

size_t sv_encoder_pool_run(struct sv_encoder_pool *pool, const float *sound,
                           struct sv_encoder_use *const *uses, size_t count)
{
	size_t ran = 0;

	assign(pool, uses, count);
	for (size_t i = 0; i < pool->count; i++) {
		struct sv_pooled_encoder *pooled = &pool->encoders[i];

		if (pooled->is_taken)
			sv_encode_as(pooled->encoder, &pooled->coding, sound, pooled->frame);
		ran += pooled->is_taken;
	}
	return ran;
}
