#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *remedy_for(int code)
{
	switch (code) {
	case ENOSPC:
	case EDQUOT:
		return "free some space, or write to another disk";
	case EFBIG:
		return "write to a file system that takes larger files, or raise ulimit -f";
	case EACCES:
	case EPERM:
	case EROFS:
		return "check the permissions of the file and its folder, or use another place";
	case EISDIR:
		return "name files, not a folder: FOLDER/* names all that it holds";
	case EPIPE:
		return "check the program that reads it";
	case EIO:
		return "check the disk and its connection";
	case ENAMETOOLONG:
		return "use a shorter name";
	default:
		return "check the name, and that its folder exists";
	}
}

void sv_error_from_errno(struct sv_error *err, const char *action, const char *name)
{
	int code = errno;

	sv_error_set(err, SV_EXIT_FAILURE, remedy_for(code), "cannot %s %s: %s", action, name,
	             strerror(code));
	errno = code;
}

/* An inherited descriptor may be non-blocking. */
static bool can_retry(int fd, short event)
{
	if (errno != EAGAIN)
		return errno == EINTR;
	return poll(&(struct pollfd){ .fd = fd, .events = event }, 1, -1) >= 0 || errno == EINTR;
}

bool sv_read_some(int fd, const char *name, void *bytes, size_t len, size_t *got,
                  struct sv_error *err)
{
	ssize_t count;

	*got = 0;
	while ((count = read(fd, bytes, len)) < 0)
		if (!can_retry(fd, POLLIN))
			return sv_fail_errno(err, "read", name);
	*got = (size_t)count;
	return true;
}

bool sv_read_full(int fd, const char *name, void *bytes, size_t len, size_t *got,
                  struct sv_error *err)
{
	size_t count = 1;

	for (*got = 0; *got < len && count > 0; *got += count)
		if (!sv_read_some(fd, name, (uint8_t *)bytes + *got, len - *got, &count, err))
			return false;
	return true;
}

bool sv_write_full(int fd, const char *name, const void *bytes, size_t len, struct sv_error *err)
{
	for (size_t done = 0; done < len;) {
		ssize_t count = write(fd, (const uint8_t *)bytes + done, len - done);

		if (count >= 0)
			done += (size_t)count;
		else if (!can_retry(fd, POLLOUT))
			return sv_fail_errno(err, "write", name);
	}
	return true;
}

const char *sv_input_name(const char *path)
{
	return strcmp(path, "-") == 0 ? "standard input" : path;
}

int sv_open_input(const char *path, struct sv_error *err)
{
	struct stat status;
	int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
	                                : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd >= 0 && fstat(fd, &status) == 0 && S_ISDIR(status.st_mode)) {
		close(fd);
		fd = -1;
		errno = EISDIR;
	}
	if (fd < 0)
		sv_error_from_errno(err, "open", sv_input_name(path));
	return fd;
}

void sv_hold_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
			return;
}
