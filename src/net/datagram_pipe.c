#include "net/datagram_pipe.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

bool sv_datagram_pipe_open(struct sv_datagram_pipe *ends, struct sv_error *err)
{
	int fds[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, fds) != 0)
		return sv_fail(err, SV_EXIT_FAILURE, "check the limit on open files (ulimit -n)",
		               "cannot open a local socket: %s", strerror(errno));
	*ends = (struct sv_datagram_pipe){ fds[0], fds[1] };
	return true;
}

void sv_datagram_pipe_close(struct sv_datagram_pipe *ends)
{
	if (ends->near == ends->far)
		return;
	close(ends->near);
	close(ends->far);
}

int sv_datagram_pipe_put(int end, const uint8_t *bytes, size_t len, const struct sv_path *path)
{
	struct iovec parts[] = { { (void *)path, sizeof *path }, { (void *)bytes, len } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = SV_COUNT(parts) };

	return sendmsg(end, &message, MSG_NOSIGNAL) < 0 ? errno : 0;
}

bool sv_datagram_pipe_take(int end, struct sv_datagram *datagram)
{
	struct iovec parts[] = { { &datagram->path, sizeof datagram->path },
		                 { datagram->bytes, sizeof datagram->bytes } };
	ssize_t len = readv(end, parts, SV_COUNT(parts));

	if (len < (ssize_t)sizeof datagram->path)
		return false;
	datagram->len = (size_t)len - sizeof datagram->path;
	return true;
}
