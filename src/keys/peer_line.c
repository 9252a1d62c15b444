#include "keys/peer_line.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

#define WORDS_MAX 3

const char *sv_peer_name_problem(const char *name)
{
	if (!*name || strlen(name) >= SV_PEER_NAME_SIZE)
		return "a name has from 1 to 64 bytes";
	if (strcasecmp(name, "anyone") == 0)
		return "\"anyone\" cannot be a name: --auto-answer needs the word";
	if (*name == '-')
		return "a name cannot start with a dash";
	while (*name) {
		uint32_t character;
		size_t len = sv_utf8_decode(name, &character);

		if (!len)
			return "the name is not in UTF-8";
		if (character < 0x80 ? !isalnum((int)character) && !strchr("-_.'@+", *name)
		                     : !sv_character_is_plain(character) || sv_blank_len(name))
			return "a name holds only letters, digits and - _ . ' @ +";
		name += len;
	}
	return NULL;
}

static bool is_port(const char *text)
{
	long port = strtol(text, NULL, 10);

	return text[strspn(text, "0123456789")] == '\0' && port >= 1 && port <= UINT16_MAX;
}

/* Looser than sv_host_parse(), which has its say when the peer is called: a list from 1.0 may hold
 * an address such as 192.168.1, and must not lose the key beside it. */
const char *sv_peer_address_problem(const char *address)
{
	const char *colon = strrchr(address, ':'), *bracket = strchr(address, ']');
	bool has_port = colon && (bracket ? colon > bracket : colon == strchr(address, ':'));

	if (strlen(address) >= SV_PEER_ADDRESS_SIZE)
		return "the address is too long";
	if (!*address || (has_port && colon == address) || (*address == '[') != (bracket != NULL))
		return "the address is not HOST or HOST:PORT";
	for (const char *at = address; *at; at++)
		if (!isalnum((uint8_t)*at) && !strchr("-_.:%[]", *at))
			return "the address is not HOST or HOST:PORT";
	return has_port && !is_port(colon + 1) ? "the port is not a number from 1 to 65535" : NULL;
}

/* Returns how many words there are, which may be more than it keeps. */
static size_t split(struct sv_span words[static WORDS_MAX], struct sv_span *comment, const char *at,
                    const char *end)
{
	size_t count = 0;

	for (;; count++) {
		while (at < end && sv_blank_len(at))
			at += sv_blank_len(at);
		if (at == end || *at == '#')
			break;
		const char *start = at;

		while (at < end && *at != '#' && !sv_blank_len(at))
			at++;
		if (count < WORDS_MAX)
			words[count] = (struct sv_span){ start, (size_t)(at - start) };
	}
	*comment = (struct sv_span){ at, (size_t)(end - at) };
	return count;
}

static bool copy_word(char *out, size_t size, struct sv_span word)
{
	if (word.len >= size)
		return false;
	memcpy(out, word.start, word.len);
	out[word.len] = '\0';
	return true;
}

static bool is_key(struct sv_span word)
{
	return sv_armour_skip_prefix(word.start, SV_PUBLIC_KEY_PREFIX) != NULL;
}

static const char *read_address(struct sv_peer *peer, struct sv_span word)
{
	if (!copy_word(peer->address, sizeof peer->address, word))
		return "the address is too long";
	if (sv_peer_address_problem(peer->address) && !sv_peer_name_problem(peer->address))
		return "a name is one word, and the word after it is no address";
	return sv_peer_address_problem(peer->address);
}

static bool read_key(struct sv_peer_line *line, struct sv_span word)
{
	const char *digits = sv_armour_skip_prefix(word.start, SV_PUBLIC_KEY_PREFIX);

	return sv_armour_read(&line->list, SV_PUBLIC_KEY_PREFIX, digits) == word.start + word.len &&
	       sv_public_key_decode(&line->peer.key, line->list.bytes, line->list.len);
}

static const char *read_server(struct sv_peer_line *line)
{
	const size_t tag_len = strlen(SV_PEER_SERVER_TAG);
	const char *limit = line->comment.start + line->comment.len;
	const char *tag =
		memmem(line->comment.start, line->comment.len, SV_PEER_SERVER_TAG, tag_len);

	if (!tag)
		return NULL;
	struct sv_span value = { tag + tag_len, 0 };
	struct sv_server server;
	struct sv_error ignored;

	while (value.start + value.len < limit && !sv_blank_len(value.start + value.len))
		value.len++;
	line->server = (struct sv_span){ tag, tag_len + value.len };
	return copy_word(line->peer.server, sizeof line->peer.server, value) &&
	                       sv_server_parse(&server, line->peer.server, &ignored)
	               ? NULL
	               : "the server is not HOST[:PORT][/PIN]";
}

static const char *read_peer(struct sv_peer_line *line, const struct sv_span *words, size_t count)
{
	struct sv_peer *peer = &line->peer;

	if (is_key(words[0]))
		return "there is no name before the key";
	if (!copy_word(peer->name, sizeof peer->name, words[0]))
		return "it does not start with a name of at most 64 bytes";
	if (count > WORDS_MAX)
		return "it has more words than a name (one word), an address and a key";
	/* `svoice peers add` takes the address last, so people write that too. */
	size_t key = count == WORDS_MAX && !is_key(words[1]) ? 2 : 1;

	if (key >= count || !is_key(words[key]))
		return "it has no key, which starts with " SV_PUBLIC_KEY_PREFIX;
	if (!read_key(line, words[key]))
		return "the key is cut short, damaged or not on one line";
	const char *problem = sv_peer_name_problem(peer->name);

	if (!problem && count == WORDS_MAX)
		problem = read_address(peer, words[WORDS_MAX - key]);
	return problem ? problem : read_server(line);
}

bool sv_peer_line_next(struct sv_peer_line *line, const char **text)
{
	const char *start = *text, *end = start + strcspn(start, "\r\n");
	struct sv_span words[WORDS_MAX];

	if (!*start)
		return false;
	*text = end + (*end == '\r');
	*text += **text == '\n';
	line->whole = (struct sv_span){ start, (size_t)(*text - start) };
	line->peer.name[0] = line->peer.address[0] = line->peer.server[0] = '\0';
	line->server = (struct sv_span){ end, 0 };

	size_t count = split(words, &line->comment, start, end);

	line->is_blank = count == 0;
	line->problem = count ? read_peer(line, words, count) : NULL;
	return true;
}
