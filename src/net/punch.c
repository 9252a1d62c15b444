#include "net/punch.h"

#define REQUEST_INTERVAL (250 * SV_MS)
#define PROBING_TIME (5 * SV_SECOND)
#define RETRY_INTERVAL_MIN (10 * SV_SECOND)
#define RETRY_INTERVAL_MAX (320 * SV_SECOND)

enum {
	VERSION = 1,
	REQUESTS_MAX = 4,
	PROBED_MAX = SV_ADDRESSES_MAX + 1,
};

/* These are on the wire. */
enum {
	WANTS_ROUND_BACK = 1,
	HAS_PROXY = 2,
	HAS_NO_STUN = 4,
};

void sv_punch_init(struct sv_punch *punch)
{
	*punch = (struct sv_punch){ .round_at = SV_NEVER, .request_at = SV_NEVER };
}

void sv_punch_start(struct sv_punch *punch, sv_time now)
{
	punch->round_at = now;
	punch->retry_interval = RETRY_INTERVAL_MIN;
	punch->probed_until = now + PROBING_TIME;
}

void sv_punch_stop(struct sv_punch *punch)
{
	punch->round_at = SV_NEVER;
}

static void begin_round(struct sv_punch *punch)
{
	punch->request = sv_stun_request(SV_STUN_BINDING);
	punch->requests_sent = 0;
	punch->request_at = 0;
	punch->has_mapped = false;
}

void sv_punch_take_message(struct sv_punch *punch, const uint8_t *bytes, size_t len)
{
	struct sv_reader in = sv_reader_of(bytes, len);
	uint64_t version = sv_read_uint(&in, 1);
	unsigned flags = (unsigned)sv_read_uint(&in, 1);
	struct sv_offer offer = { .candidate_count = 0 };

	if (version != VERSION || !sv_candidates_read(&in, &offer))
		return;
	punch->peer = offer;
	punch->peer_flags = flags;
	punch->has_peer = punch->is_peer_new = true;
	if (flags & WANTS_ROUND_BACK && punch->request_at == SV_NEVER)
		begin_round(punch);
}

bool sv_punch_take_datagram(struct sv_punch *punch, const uint8_t *bytes, size_t len)
{
	if (punch->request_at == SV_NEVER || !sv_stun_answers(&punch->request, bytes, len))
		return false;
	if (sv_stun_read_mapped(&punch->mapped, bytes, len)) {
		punch->has_mapped = true;
		punch->request_at = 0;
	}
	return true;
}

static void end_round(struct sv_punch *punch, const struct sv_punch_io *io)
{
	uint8_t message[SV_PUNCH_MESSAGE_MAX];
	struct sv_writer out = sv_writer_of(message, sizeof message);
	struct sv_offer offer = { .candidate_count = 0 };

	punch->is_behind_nat = punch->has_mapped;
	for (size_t i = 0; io->own && i < io->own->count; i++) {
		offer.candidates[offer.candidate_count++] =
			(struct sv_candidate){ SV_CANDIDATE_HOST, io->own->at[i] };
		punch->is_behind_nat &= !sv_address_equal(&io->own->at[i], &punch->mapped);
	}
	if (punch->is_behind_nat)
		offer.candidates[offer.candidate_count++] =
			(struct sv_candidate){ SV_CANDIDATE_REFLEXIVE, punch->mapped };
	punch->own_flags = (io->own ? 0 : HAS_PROXY) | (punch->has_mapped ? 0 : HAS_NO_STUN);
	sv_write_uint(&out, VERSION, 1);
	sv_write_uint(&out, punch->own_flags | (punch->wants_round_back ? WANTS_ROUND_BACK : 0), 1);
	sv_candidates_write(&out, &offer);
	punch->wants_round_back = false;
	punch->request_at = SV_NEVER;
	io->tell(io->context, message, out.len);
}

static void gather(struct sv_punch *punch, const struct sv_punch_io *io, sv_time now)
{
	if (!io->own || !io->stun || punch->has_mapped || punch->requests_sent == REQUESTS_MAX) {
		end_round(punch, io);
		return;
	}
	punch->requests_sent++;
	punch->request_at = now + REQUEST_INTERVAL;
	io->ask(io->context, &(struct sv_path){ .remote = *io->stun }, punch->request.bytes,
	        sizeof punch->request.bytes);
}

/* The peer must not turn our probes on this machine's own services, or on whole networks. */
static void probe_peer(const struct sv_punch *punch, const struct sv_punch_io *io)
{
	for (size_t i = 0; i < SV_MIN(punch->peer.candidate_count, PROBED_MAX); i++) {
		struct sv_path path = { .remote = punch->peer.candidates[i].address };

		path.kind = sv_address_kind(&path.remote);
		if (path.kind == SV_PATH_IPV4 && sv_punch_is_hole(punch, &path.remote))
			path.kind = SV_PATH_PUNCHED;
		if (sv_address_reach(&path.remote) >= SV_REACH_NETWORK &&
		    !sv_address_is_multicast(&path.remote))
			io->probe(io->context, &path);
	}
}

sv_time sv_punch_tick(struct sv_punch *punch, const struct sv_punch_io *io, sv_time now)
{
	if (now >= punch->round_at) {
		begin_round(punch);
		punch->wants_round_back = true;
		punch->round_at = now + punch->retry_interval;
		punch->retry_interval = SV_MIN(2 * punch->retry_interval, RETRY_INTERVAL_MAX);
	}
	if (now >= punch->request_at)
		gather(punch, io, now);
	if (punch->is_peer_new && punch->request_at == SV_NEVER) {
		punch->is_peer_new = false;
		if (io->own)
			probe_peer(punch, io);
	}
	return SV_MIN(punch->round_at, punch->request_at);
}

bool sv_punch_is_hole(const struct sv_punch *punch, const struct sv_address *remote)
{
	for (size_t i = 0; i < punch->peer.candidate_count; i++) {
		const struct sv_candidate *candidate = &punch->peer.candidates[i];

		/* A router may give each destination another port. */
		if (memcmp(candidate->address.ip, remote->ip, sizeof remote->ip) == 0 &&
		    (punch->is_behind_nat || candidate->type == SV_CANDIDATE_REFLEXIVE))
			return true;
	}
	return false;
}

const char *sv_punch_obstacle(const struct sv_punch *punch, sv_time now)
{
	if (punch->own_flags & HAS_PROXY)
		return "you use a proxy";
	if (punch->peer_flags & HAS_PROXY)
		return "they use a proxy";
	if (now < punch->probed_until)
		return "looking for a direct path";
	if (!punch->has_peer)
		return "they offer no direct path";
	if (punch->own_flags & punch->peer_flags & HAS_NO_STUN)
		return "UDP is blocked, or the server has no STUN";
	if (punch->own_flags & HAS_NO_STUN)
		return "UDP is blocked on your network";
	if (punch->peer_flags & HAS_NO_STUN)
		return "UDP is blocked on their network";
	return "the routers allow no direct path";
}
