#include "keys/peer_line.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

#define WORDS_MAX 3

/* With those that come along unseen when text is pasted or files are joined. */
static bool is_blank(uint32_t character)
{
	return character == ' ' || character == '\t' || character == '\f' || character == 0x1a ||
	       character == 0xa0 || (character >= 0x2000 && character <= 0x200b) ||
	       character == 0x202f || character == 0x3000 || character == 0xfeff;
}

static size_t blank_bytes(const char *text)
{
	uint32_t character;
	size_t len = sv_utf8_decode(text, &character);

	return len && is_blank(character) ? len : 0;
}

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
		                     : !sv_character_is_plain(character) || is_blank(character))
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

/* Only the form: whether the host exists is found out when it is called. */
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
		while (at < end && blank_bytes(at))
			at += blank_bytes(at);
		if (at == end || *at == '#')
			break;
		const char *start = at;

		while (at < end && *at != '#' && !blank_bytes(at))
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
	return strncmp(word.start, SV_PUBLIC_KEY_PREFIX, strlen(SV_PUBLIC_KEY_PREFIX)) == 0;
}

static const char *read_address(struct sv_peer *peer, struct sv_span word)
{
	if (!copy_word(peer->address, sizeof peer->address, word))
		return "the address is too long";
	return sv_peer_address_problem(peer->address);
}

static const char *read_peer(struct sv_peer *peer, const struct sv_span *words, size_t count)
{
	if (is_key(words[0]))
		return "there is no name before the key";
	if (!copy_word(peer->name, sizeof peer->name, words[0]))
		return "it does not start with a name of at most 64 bytes";
	if (count > WORDS_MAX)
		return "it has more words than a name, an address and a key";
	/* `svoice peers add` takes the address last, so people write that too. */
	size_t key = count == WORDS_MAX && !is_key(words[1]) ? 2 : 1;

	if (key >= count || !is_key(words[key]))
		return "it has no key, which starts with " SV_PUBLIC_KEY_PREFIX;
	if (sv_public_key_read(&peer->key, words[key].start) != words[key].start + words[key].len)
		return "the key is cut short, damaged or not on one line";
	const char *problem = sv_peer_name_problem(peer->name);

	return problem || count < WORDS_MAX ? problem : read_address(peer, words[WORDS_MAX - key]);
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
	line->peer.name[0] = line->peer.address[0] = '\0';

	size_t count = split(words, &line->comment, start, end);

	line->is_blank = count == 0;
	line->problem = count ? read_peer(&line->peer, words, count) : NULL;
	return true;
}
