/* file.c: opening, reading and safely replacing files. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/io.h"

gb_status gb_open_input(gb_input *input, const char *path) {
    struct stat info;
    if (stat(path, &info) != 0) return GB_FAIL("%s", strerror(errno));
    if (S_ISDIR(info.st_mode)) return GB_FAIL("%s", strerror(EISDIR));
    *input = (gb_input){gzopen(path, "rb"), S_ISREG(info.st_mode) ? info.st_size : -1};
    if (!input->stream) return GB_FAIL("%s", strerror(errno));
    gzbuffer(input->stream, 1 << 18);
    return GB_OK;
}

void gb_close_input(gb_input *input) { gzclose(input->stream); }

gb_status gb_read(gb_input *input, void *to, int64_t bytes) {
    if (bytes == 0 || gzfread(to, 1, bytes, input->stream) == (size_t)bytes) return GB_OK;
    int code;
    gzerror(input->stream, &code);
    if (code == Z_ERRNO) return GB_FAIL("%s", strerror(errno));
    return GB_FAIL(code == Z_DATA_ERROR ? "its compressed data is damaged"
                                        : "the file ends early: it is truncated or empty");
}

static gb_status write_and_close(FILE *file, gb_writer *write, const gb_tensor *t) {
    gb_status status = write(file, t);
    bool failed = ferror(file);
    failed |= fclose(file) != 0;
    return status == GB_OK && failed ? GB_FAIL("%s", strerror(errno)) : status;
}

gb_status gb_write_file(const char *path, gb_writer *write, const gb_tensor *t) {
    char resolved[PATH_MAX], partial[PATH_MAX + 32];
    struct stat old;
    if (realpath(path, resolved)) path = resolved; /* replace what a link points to, not the link */
    bool exists = stat(path, &old) == 0;
    if (exists && access(path, W_OK) != 0) return GB_FAIL("%s", strerror(errno));
    bool in_place = exists && !S_ISREG(old.st_mode); /* a pipe or a device */
    snprintf(partial, sizeof partial, "%s.%d.part", path, (int)getpid());
    FILE *file = in_place ? fopen(path, "wb") : fopen(partial, "wbx");
    if (!file) return GB_FAIL("%s", strerror(errno));
    if (in_place) return write_and_close(file, write, t);

    if (exists) fchmod(fileno(file), old.st_mode & ACCESSPERMS);
    gb_status status = write_and_close(file, write, t);
    if (status == GB_OK && rename(partial, path) != 0) status = GB_FAIL("%s", strerror(errno));
    if (status != GB_OK) unlink(partial);
    return status;
}
