/* sample.c: summarises the first records, from which the separator and the layout are found. */
#include "io/table/table.h"

/* Long lines end a sample early. */
enum { USUAL_BYTES = 1 << 20, FEWEST_RECORDS = 16 };

static gb_summary summarise(const gb_record *r, const gb_table_options *options) {
    gb_summary s = {r->line, r->count, r->filled, r->quoted, .hashed = r->hashed, .broken = r->broken};
    for (int64_t i = 0; i < r->filled; i++) {
        enum gb_cell_kind kind = gb_parse_cell(r->cells[i], options).kind;
        s.number_follows_text |= kind == GB_CELL_NUMBER && s.texts > 0;
        s.texts += kind == GB_CELL_TEXT;
        if (kind == GB_CELL_NUMBER) s.numbers++, s.number_bytes += r->cells[i].length;
    }
    return s;
}

/* Titles come first and are mostly words, so later records, and those with numbers, have more votes. */
static int64_t usual_width(const gb_sample *sample) {
    int64_t best = 0, best_votes = 0;
    for (int i = sample->count - 1; i >= 0; i--) {
        int64_t width = sample->rows[i].count, votes = 0;
        if (sample->rows[i].broken || width == best) continue;
        for (int k = 0; k < sample->count; k++) {
            const gb_summary *row = &sample->rows[k];
            if (row->count != width || row->broken) continue;
            votes +=
                row->hashed && !row->numbers ? 1 : 4 + 2 * (k >= sample->count / 2) + 4 * (row->numbers > 0);
        }
        if (votes > best_votes) best = width, best_votes = votes;
    }
    return best;
}

gb_status gb_next_sampled(gb_records *records, gb_record *record) {
    do GB_TRY(gb_next_record(records, record));
    while (record->comment);
    return GB_OK;
}

gb_status gb_take_sample(gb_records *records, gb_sample *sample) {
    gb_lines *lines = &records->lines;
    gb_rewind_lines(lines);
    for (sample->count = 0; sample->count < GB_SAMPLE_RECORDS;) {
        int64_t bytes = lines->at - lines->mark;
        if (bytes > (sample->count < FEWEST_RECORDS ? GB_LONGEST_LINE : USUAL_BYTES)) break;
        gb_record record;
        GB_TRY(gb_next_sampled(records, &record));
        if (record.count == 0) break;
        sample->rows[sample->count++] = summarise(&record, lines->options);
    }
    sample->width = usual_width(sample);
    gb_rewind_lines(lines);
    return GB_OK;
}
