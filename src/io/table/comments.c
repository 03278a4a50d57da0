/* comments.c: tells a comment from a row whose label starts with "#", such as the word piece ##ing.
 *
 * In a table of labels and counts:
 *
 *     ##ing,52        is a row
 *     ##see above     is a comment, since it lacks the table's cells
 *     # rose,52       is a comment, with a warning, since people put rows aside that way
 */
#include <inttypes.h>

#include "io/table/table.h"

/* Whether the record has the table's cells, and no text in a column of numbers. Counts its numbers. */
static bool fits(const gb_table *table, const gb_record *record, int64_t *numbers) {
    const gb_table_layout *layout = &table->layout;
    if (record->broken || record->count < layout->width || record->filled > layout->width) return false;
    for (int64_t i = 0; i < record->filled; i++) {
        enum gb_cell_kind kind = gb_parse_cell(record->cells[i], &table->options).kind;
        if (kind == GB_CELL_TEXT && layout->habits[i].has_numbers && !layout->habits[i].takes_labels)
            return false;
        *numbers += kind == GB_CELL_NUMBER;
    }
    return true;
}

gb_status gb_reconsider_comment(gb_table *table, gb_record *record) {
    const gb_table_layout *layout = &table->layout;
    gb_record row;
    int64_t numbers = 0;
    if (record->line < layout->header_line) return GB_OK;
    GB_TRY(gb_cut_comment_as_row(&table->records, &row));
    if (!fits(table, &row, &numbers)) return GB_OK;

    bool in_table = record->line > layout->first_line || layout->header_line > 0 ||
                    (table->options.header == GB_NO_HEADER && numbers > 0);
    if (in_table && !record->spaced) {
        *record = row;
        return GB_OK;
    }
    if (numbers == 0 || table->warned_of_comment) return GB_OK;
    table->warned_of_comment = true;
    return gb_warn(table,
                   "line %" PRId64
                   " is left out as a comment, but has the cells of a row; quote \"%.*s\" if it "
                   "is a label, or pass {skip = {%" PRId64 "}}",
                   row.line, GB_QUOTED(row.cells[0]), row.line);
}
