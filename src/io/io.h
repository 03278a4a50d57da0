/* io.h: file formats. Messages name the cause; the caller adds the file's name. */
#ifndef GB_IO_H
#define GB_IO_H

#include <stdio.h>
#include <zlib.h>

#include "core/tensor.h"

/* A file that may be compressed with gzip. */
typedef struct {
    gzFile stream;
    int64_t size; /* on disk; -1 for a pipe */
} gb_input;

gb_status gb_open_input(gb_input *input, const char *path);
void gb_close_input(gb_input *input);
gb_status gb_read(gb_input *input, void *to, int64_t bytes);

/* A block of numbers as a file's header describes it. */
typedef struct {
    char kind; /* NumPy's letters: b, u, i or f */
    int bytes;
    bool big_endian, column_major;
    gb_shape shape;
} gb_array_header;

/* Reads the numbers into a new tensor on the CPU, widening those whose type has no equal here. */
gb_status gb_read_array(gb_input *input, const gb_array_header *header, gb_tensor *t);

/* Readers make a reachable tensor. If they fail after making it, it is still the caller's. */
typedef gb_status gb_reader(gb_input *input, gb_tensor *t);
gb_reader gb_read_npy, gb_read_idx;

/* Writers take a contiguous tensor on the CPU, and leave write errors in the stream. */
typedef gb_status gb_writer(FILE *file, const gb_tensor *t);
gb_writer gb_write_npy;
gb_writer gb_write_png; /* uint8 [height, width, channels] */

/* Writes beside `path` and renames, so that a failure leaves an older file whole. */
gb_status gb_write_file(const char *path, gb_writer *write, const gb_tensor *t);

#endif
