/* output.c: safely replacing files. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#include "io/io.h"

#define FAIL_WITH_ERRNO() GB_FAIL("%s", strerror(errno))

static bool is_pipe_or_device(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode);
}

/* The contents must reach the disk before the name does, or a power cut could leave neither version. */
static gb_status commit(const char *partial, const char *path) {
    int descriptor = open(partial, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0) return FAIL_WITH_ERRNO();
    gb_status status = fsync(descriptor) != 0 && errno != EINVAL ? FAIL_WITH_ERRNO() : GB_OK;
    close(descriptor);
    return status == GB_OK && rename(partial, path) != 0 ? FAIL_WITH_ERRNO() : status;
}

gb_status gb_make_file(const char *path, gb_maker *make, const void *contents) {
    char resolved[PATH_MAX], partial[PATH_MAX + 64];
    struct stat old;
    struct timespec now;
    if (is_pipe_or_device(path)) return GB_FAIL("this format cannot be written to a pipe or a device");
    if (realpath(path, resolved)) path = resolved; /* replace what a link points to, not the link */
    bool exists = stat(path, &old) == 0;
    if (exists && access(path, W_OK) != 0) return FAIL_WITH_ERRNO();

    const char *slash = strrchr(path, '/');
    clock_gettime(CLOCK_REALTIME, &now);
    snprintf(partial, sizeof partial, "%.*s.gibbous-%d-%ld.part", slash ? (int)(slash + 1 - path) : 0, path,
             (int)getpid(), now.tv_nsec);
    int descriptor = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (descriptor < 0) return FAIL_WITH_ERRNO();
    if (exists) fchmod(descriptor, (old.st_mode & ACCESSPERMS) | S_IWUSR);
    close(descriptor);

    gb_status status = make(partial, contents);
    if (status == GB_OK) status = commit(partial, path);
    if (status != GB_OK) unlink(partial);
    return status;
}

static ssize_t write_gzip(void *stream, const char *bytes, size_t count) {
    return (ssize_t)gzfwrite(bytes, 1, count, stream);
}

static int close_gzip(void *stream) { return gzclose(stream) == Z_OK ? 0 : EOF; }

static FILE *open_gzip(const char *path) {
    gzFile stream = gzopen(path, "wbe");
    if (!stream) return NULL;
    FILE *file = fopencookie(stream, "w", (cookie_io_functions_t){.write = write_gzip, .close = close_gzip});
    if (!file) gzclose(stream);
    return file;
}

typedef struct {
    bool gzip;
    gb_writer *write;
    const void *contents;
} stream_job;

static gb_status write_stream(const char *path, const void *contents) {
    const stream_job *job = contents;
    FILE *file = job->gzip ? open_gzip(path) : fopen(path, "wbe");
    if (!file) return FAIL_WITH_ERRNO();
    gb_status status = job->write(file, job->contents);
    bool failed = ferror(file);
    failed |= fclose(file) != 0;
    return status == GB_OK && failed ? FAIL_WITH_ERRNO() : status;
}

gb_status gb_write_file(const char *path, bool gzip, gb_writer *write, const void *contents) {
    stream_job job = {gzip, write, contents};
    return is_pipe_or_device(path) ? write_stream(path, &job) : gb_make_file(path, write_stream, &job);
}
