/* guards.c: removes the apostrophes with which gb.save keeps a spreadsheet from running a text as a formula.
 *
 *     '=a   becomes  =a          x;'-b   becomes  x;-b          ''=a   becomes  '=a
 */
#include "io/table/spans.h"

static bool is_guard(const char *at, const char *end) {
    if (*at != '\'') return false;
    while (at < end && *at == '\'') at++;
    while (at < end && is_among(*at, " \"")) at++;
    return at < end && is_among(*at, "=+-@");
}

void gb_remove_guards(gb_buffer *text, gb_buffer *ends) {
    if (text->size == 0 || !memchr(text->data, '\'', text->size)) return;
    int64_t *offsets = (int64_t *)ends->data;
    int64_t from = 0;
    int64_t to = 0;
    for (int64_t i = 0; i < ends->size / (int64_t)sizeof *offsets; i++) {
        for (bool starts_cell = true; from < offsets[i]; from++) {
            char c = text->data[from];
            if (!starts_cell || !is_guard(text->data + from, text->data + offsets[i])) text->data[to++] = c;
            starts_cell = is_among(c, ",;\t\r\n");
        }
        offsets[i] = to;
    }
    text->size = to;
}
