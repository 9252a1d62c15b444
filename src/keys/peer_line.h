/* One line of the peer list. */
#pragma once

#include "keys/peers.h"

/* Starts the server, which is kept in the comment because 1.0 refuses a fourth word. */
#define SV_PEER_SERVER_TAG "svoice-server="

struct sv_span {
	const char *start;
	size_t len;
};

struct sv_peer_line {
	struct sv_span whole;    /* with its line end */
	struct sv_span comment;  /* from the "#"; empty if there is none */
	struct sv_span server;   /* the part of the comment that names it, with the tag */
	struct sv_key_list list; /* that the key was decoded from */
	bool is_blank;           /* or only a comment */
	const char *problem;     /* why it cannot be read, or NULL */
	struct sv_peer peer;     /* with a problem, at most the name */
};

/* Reads the line at `*text` and steps past it. False at the end of the text. */
bool sv_peer_line_next(struct sv_peer_line *line, const char **text);

/* Each gives what is wrong with its argument, or NULL. */
const char *sv_peer_name_problem(const char *name);
const char *sv_peer_address_problem(const char *address);
