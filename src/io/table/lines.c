/* lines.c: a file as numbered lines of UTF-8. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "io/table/table.h"

enum { CHUNK = 1 << 16, MOST_GROWTH = 4 }; /* decoding turns a byte into at most this many */

enum { CTRL_Z = 26 }; /* DOS programs end a file with it */

static bool starts_with(const gb_buffer *buffer, const char *prefix) {
    return buffer->size >= (int64_t)strlen(prefix) && memcmp(buffer->data, prefix, strlen(prefix)) == 0;
}

static bool is_ascii(const gb_buffer *buffer) {
    unsigned char all = 0;
#pragma omp simd reduction(| : all)
    for (int64_t i = 0; i < buffer->size; i++) all |= buffer->data[i];
    return all < 128;
}

static gb_status read_chunk(gb_lines *lines) {
    int64_t got;
    GB_TRY(gb_reserve(&lines->raw, CHUNK));
    GB_TRY(gb_read_some(lines->input, lines->raw.data + lines->raw.size, CHUNK, &got));
    lines->raw.size += got;
    lines->ended = got < CHUNK;
    return GB_OK;
}

/* Appends what can be decoded, and a zero byte that the size leaves out. */
static gb_status decode(gb_lines *lines) {
    gb_buffer *raw = &lines->raw, *text = &lines->text;
    GB_TRY(gb_reserve(text, MOST_GROWTH * raw->size + 1));
    char *from = raw->data, *to = text->data + text->size;
    size_t left = raw->size, room = MOST_GROWTH * raw->size;
    if (!lines->options->encoding && is_ascii(raw))
        to = mempcpy(to, from, left), left = 0;
    else if (iconv(lines->decoder, &from, &left, &to, &room) == (size_t)-1)
        lines->undecodable = errno != EINVAL || lines->ended; /* EINVAL: the chunk ends inside a character */
    memmove(raw->data, from, left);
    raw->size = (int64_t)left, text->size = to - text->data;
    *to = '\0';
    return GB_OK;
}

gb_status gb_open_lines(gb_lines *lines, gb_input *input, const gb_table_options *options) {
    *lines = (gb_lines){input, options, iconv_open("UTF-8", options->encoding ? options->encoding : "UTF-8")};
    lines->has_decoder = (intptr_t)lines->decoder != -1;
    if (!lines->has_decoder)
        return GB_FAIL("encoding must be a name that `iconv -l` lists, such as \"windows-1252\", got \"%.60s\"",
                       options->encoding);
    GB_TRY(read_chunk(lines));
    const gb_buffer *raw = &lines->raw;
    gb_examine_bytes((gb_text_span){raw->data, raw->size}, &lines->foreign);
    const char *wide = lines->foreign.wide_encoding;
    if (!options->encoding && wide && (starts_with(raw, "\xff\xfe") || starts_with(raw, "\xfe\xff")))
        return GB_FAIL(
            "line 1 is not UTF-8: it starts as Excel's Unicode text does; pass {encoding = \"%.6s\"}", wide);
    GB_TRY(decode(lines));
    if (starts_with(&lines->text, "\xef\xbb\xbf")) lines->at = 3;
    gb_text_span start = {lines->text.data + lines->at, lines->text.size - lines->at};
    gb_examine_text(start, options, &lines->foreign);
    return GB_OK;
}

void gb_close_lines(gb_lines *lines) {
    if (lines->has_decoder) iconv_close(lines->decoder);
    lines->has_decoder = false;
    gb_release_buffer(&lines->raw);
    gb_release_buffer(&lines->text);
}

static gb_status refuse_zero_byte(const gb_lines *lines) {
    if (!lines->foreign.wide_encoding)
        return GB_FAIL("line %" PRId64 " holds a zero byte, so the file is damaged or is not text",
                       lines->number + 1);
    return GB_FAIL("line %" PRId64 " holds a zero byte, as Unicode text does; pass {encoding = \"%s\"}",
                   lines->number + 1, lines->foreign.wide_encoding);
}

static gb_status refill(gb_lines *lines) {
    if (lines->undecodable && !lines->options->encoding && lines->foreign.wide_encoding)
        return refuse_zero_byte(lines);
    if (lines->undecodable && lines->options->encoding)
        return GB_FAIL("line %" PRId64 " is not valid %.60s; pass the file's own encoding", lines->number + 1,
                       lines->options->encoding);
    if (lines->undecodable)
        return GB_FAIL("line %" PRId64
                       " is not UTF-8; pass its encoding, which for Excel's plain CSV in western "
                       "languages is {encoding = \"windows-1252\"}",
                       lines->number + 1);
    if (lines->marked && lines->at - lines->mark > 2 * (int64_t)GB_LONGEST_LINE)
        return GB_FAIL("its first %d MiB hold too few rows to show the table's layout; pass skip",
                       2 * GB_LONGEST_LINE >> 20);
    int64_t done = lines->marked ? lines->mark : lines->at;
    if (done > 0) memmove(lines->text.data, lines->text.data + done, lines->text.size - done);
    lines->text.size -= done, lines->at -= done, lines->mark = 0;
    GB_TRY(read_chunk(lines));
    return decode(lines);
}

static gb_status cut_line(gb_lines *lines, gb_line *line) {
    for (int64_t length = 0;;) {
        const char *start = lines->text.data + lines->at;
        length += (int64_t)strcspn(start + length, "\r\n");
        int64_t rest = lines->text.size - lines->at - length;
        if (length > GB_LONGEST_LINE)
            return GB_FAIL("a line has at most %d MiB, and line %" PRId64 " has more", GB_LONGEST_LINE >> 20,
                           lines->number + 1);
        if (rest > 0 && start[length] == '\0') return refuse_zero_byte(lines);
        bool may_go_on = rest == 0 || (rest == 1 && start[length] == '\r' && !lines->undecodable);
        if (may_go_on && (!lines->ended || lines->undecodable)) {
            GB_TRY(refill(lines));
            continue;
        }
        int ending = rest == 0 ? 0 : start[length] == '\r' && start[length + 1] == '\n' ? 2 : 1;
        *line = (gb_line){{length + ending > 0 ? start : NULL, length}, ending};
        lines->at += length + ending, lines->number += line->span.text != NULL;
        while (rest == 0 && line->span.length > 0 && start[line->span.length - 1] == CTRL_Z)
            line->span.length--;
        return GB_OK;
    }
}

static int compare_numbers(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static bool is_skipped(const gb_table_options *o, int64_t number) {
    return number <= o->skip ||
           (o->skipped_count && bsearch(&number, o->skipped, o->skipped_count, sizeof number, compare_numbers));
}

gb_status gb_next_line(gb_lines *lines, gb_line *line) {
    for (;;) {
        GB_TRY(cut_line(lines, line));
        if (!line->span.text || !is_skipped(lines->options, lines->number)) return GB_OK;
        if (lines->marked && lines->number <= lines->options->skip)
            gb_mark_lines(lines); /* not worth keeping */
    }
}

void gb_mark_lines(gb_lines *lines) {
    lines->marked = true, lines->mark = lines->at, lines->number_at_mark = lines->number;
}

void gb_rewind_lines(gb_lines *lines) { lines->at = lines->mark, lines->number = lines->number_at_mark; }
