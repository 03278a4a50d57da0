/* cache.c: compiled kernels on disk. An entry is its whole key, the image's size and checksum, and the image.
 */
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "core/util.h"
#include "cuda/compile.h"

#define LARGEST_IMAGE (256 * GB_MIB)

typedef struct {
    uint64_t size, checksum;
} entry_header;

static bool folder_path(char *path) {
    const char *chosen = getenv("GIBBOUS_CACHE"), *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    int length = chosen              ? snprintf(path, PATH_MAX, "%s", chosen)
                 : caches && *caches ? snprintf(path, PATH_MAX, "%s/gibbous", caches)
                 : home              ? snprintf(path, PATH_MAX, "%s/.cache/gibbous", home)
                                     : 0;
    return length > 0 && length < PATH_MAX - 32;
}

static void make_folders(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/')
        *slash = '\0', mkdir(path, S_IRWXU);
    mkdir(path, S_IRWXU);
}

/* Entries are code that this user will run, so a folder that others can write to is not used. */
static bool entry_path(const char *key, bool create, char *path) {
    struct stat folder;
    if (!folder_path(path)) return false;
    if (create) make_folders(path);
    if (stat(path, &folder) != 0 || folder.st_uid != geteuid() || folder.st_mode & S_IWOTH) return false;
    uint64_t hash = 0xcbf29ce484222325U; /* FNV-1a */
    for (const char *c = key; *c; c++) hash = (hash ^ (unsigned char)*c) * 0x100000001b3U;
    snprintf(path + strlen(path), 32, "/%016" PRIx64 ".kernel", hash);
    return true;
}

static uint64_t checksum(gb_bytes image) { return crc32_z(0, (const Bytef *)image.data, image.size); }

static gb_bytes read_entry(FILE *file, const char *key) {
    entry_header header;
    do {
        if (getc_unlocked(file) != (unsigned char)*key) return (gb_bytes){0};
    } while (*key++);
    if (fread(&header, sizeof header, 1, file) != 1 || header.size > LARGEST_IMAGE) return (gb_bytes){0};
    gb_bytes image = {malloc(header.size + 1), header.size};
    if (image.data && fread(image.data, 1, image.size, file) == image.size &&
        checksum(image) == header.checksum)
        return image;
    free(image.data);
    return (gb_bytes){0};
}

gb_bytes gb_cache_read(const char *key) {
    char path[PATH_MAX];
    FILE *file = entry_path(key, false, path) ? fopen(path, "rb") : NULL;
    if (!file) return (gb_bytes){0};
    gb_bytes image = read_entry(file, key);
    fclose(file);
    return image;
}

/* Renaming a finished file into place keeps other processes from seeing half of one. */
void gb_cache_write(const char *key, gb_bytes image) {
    char path[PATH_MAX], partial[PATH_MAX + 8];
    if (!entry_path(key, true, path)) return;
    snprintf(partial, sizeof partial, "%s.XXXXXX", path);
    int descriptor = mkstemp(partial);
    if (descriptor < 0) return;
    entry_header header = {image.size, checksum(image)};
    ssize_t key_bytes = (ssize_t)strlen(key) + 1;
    bool written = write(descriptor, key, key_bytes) == key_bytes &&
                   write(descriptor, &header, sizeof header) == sizeof header &&
                   write(descriptor, image.data, image.size) == (ssize_t)image.size;
    if (close(descriptor) != 0 || !written || rename(partial, path) != 0) unlink(partial);
}
