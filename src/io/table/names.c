/* names.c: the names of a table's columns. */
#include "io/table/survey.h"

gb_text_span gb_column_name(const gb_table_layout *layout, int64_t column) {
    const int64_t *ends = (const int64_t *)layout->name_ends.data;
    if (column >= layout->name_ends.size / (int64_t)sizeof *ends) return (gb_text_span){"", 0};
    int64_t start = column ? ends[column - 1] : 0;
    return (gb_text_span){layout->name_text.data + start, ends[column] - start};
}

gb_status gb_keep_names(gb_table_layout *layout, const gb_record *record, int unnamed) {
    layout->name_text.size = layout->name_ends.size = 0;
    for (int64_t i = -unnamed; i < record->filled; i++) {
        gb_text_span name = i < 0 ? (gb_text_span){"", 0} : record->cells[i];
        if (i == 0 && record->hashed && name.length > 1) name.text++, name.length--;
        GB_TRY(gb_append(&layout->name_text, name.text, name.length));
        GB_TRY(gb_append(&layout->name_ends, &layout->name_text.size, sizeof(int64_t)));
    }
    return GB_OK;
}
