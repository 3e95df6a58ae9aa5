#include "loaders/io/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool whole_file_read(const char *path, size_t most, Text *out)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe must not hold us up */
    if (fd < 0)
        return false;
    int problem = fstat(fd, &status) != 0         ? errno
                  : !S_ISREG(status.st_mode)      ? EINVAL
                  : (size_t)status.st_size > most ? EFBIG
                                                  : 0;
    for (size_t left = problem ? 0 : (size_t)status.st_size; left;) {
        ssize_t len = read(fd, text_room(out, left), left);
        if (len <= 0) {
            problem = len < 0 ? errno : 0;
            break;
        }
        text_truncate(out, out->len + (size_t)len);
        left -= (size_t)len;
    }
    close(fd);
    errno = problem;
    return !problem;
}
