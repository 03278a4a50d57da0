/* table.c: reads a table's rows in one pass, straight into the type that is wanted. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/table/table.h"

gb_status gb_open_table(gb_table *table, gb_device *host, const char *path) {
    table->values.host = host;
    GB_TRY(gb_open_input(&table->input, host, path));
    GB_TRY(gb_open_lines(&table->records.lines, &table->input, &table->options));
    return gb_find_layout(&table->records, &table->layout);
}

gb_status gb_select_column(gb_table *table, int64_t position, bool as_text) {
    return gb_append(&table->columns, &(gb_column){position, as_text}, sizeof(gb_column));
}

void gb_close_table(gb_table *table) {
    for (gb_column *c = gb_columns(table); c && c < gb_columns(table) + gb_column_count(table); c++) {
        if (c->categories) gb_release_categories(c->categories);
        free(c->categories);
    }
    gb_release_buffer(&table->columns);
    gb_release_buffer(&table->values);
    gb_release_buffer(&table->layout.name_text);
    gb_release_buffer(&table->layout.name_ends);
    gb_close_records(&table->records);
    gb_close_input(&table->input);
}

/* Returns false if the type cannot hold the value. */
static bool store(const gb_cell *cell, gb_dtype dtype, void *to) {
    if (dtype == GB_F64) return *(double *)to = cell->value, true;
    if (dtype == GB_F32) return *(float *)to = (float)cell->value, true;
    if (!cell->is_integer && !gb_is_whole(cell->value)) return false;
    gb_scalar x = {.i64 = cell->is_integer ? cell->integer : (int64_t)cell->value};
    gb_scalar narrow = gb_convert(x, GB_I64, dtype);
    memcpy(to, &narrow, gb_dtype_size(dtype));
    return gb_convert(narrow, dtype, GB_I64).i64 == x.i64;
}

static gb_cell whole_number(int64_t x) {
    return (gb_cell){GB_CELL_NUMBER, .is_integer = true, .integer = x, .value = (double)x};
}

static gb_status encode(gb_column *column, int64_t line, gb_text_span span, gb_cell *cell) {
    int32_t code;
    if (!column->categories) column->categories = calloc(1, sizeof *column->categories);
    if (!column->categories) return GB_FAIL_MEMORY("out of memory");
    GB_TRY(gb_find_category(column->categories, span, &code));
    if (code == GB_MOST_CATEGORIES)
        return GB_FAIL("a column has at most %d different texts, and column %" PRId64
                       " has more by line %" PRId64 "; leave it out with the columns option",
                       GB_MOST_CATEGORIES, column->position + 1, line);
    *cell = whole_number(code + 1);
    return GB_OK;
}

/* A file has one decimal mark. It is certain once a number shows that it does not separate thousands. */
static gb_status note_mark(gb_table *table, const gb_column *column, int64_t line, gb_text_span span,
                           const gb_cell *cell) {
    if (!table->mark) {
        table->mark = cell->mark, table->mark_line = line, table->mark_column = column->position;
        table->mark_is_certain =
            table->options.decimal || (cell->mark == ',') == (table->records.separator == ';');
    }
    if (cell->mark != table->mark) return gb_refuse_second_mark(table, column, line, span);
    table->mark_is_certain |= !cell->may_be_groups;
    return GB_OK;
}

static gb_status read_cell(gb_table *table, gb_column *column, const gb_record *record, gb_dtype dtype,
                           void *to) {
    gb_text_span span = record->cells[column->position];
    gb_cell cell = gb_parse_cell(span, &table->options);
    if (cell.kind != GB_CELL_MISSING) {
        enum gb_cell_kind kind = column->as_text ? GB_CELL_TEXT : cell.kind;
        if (column->kind == GB_CELL_MISSING) column->kind = kind, column->first_line = record->line;
        if (kind != column->kind) return gb_refuse_mixture(table, column, record->line, span);
        if (kind == GB_CELL_TEXT)
            GB_TRY(encode(column, record->line, span, &cell));
        else if (cell.mark && !(cell.mark == table->mark && table->mark_is_certain))
            GB_TRY(note_mark(table, column, record->line, span, &cell));
    }
    return store(&cell, dtype, to) ? GB_OK : gb_refuse_value(table, column, record->line, span, dtype);
}

static gb_status read_rows(gb_table *table, gb_dtype dtype, int64_t *rows) {
    const gb_table_layout *layout = &table->layout;
    int64_t count = gb_column_count(table), size = gb_dtype_size(dtype);
    for (gb_record record;;) {
        GB_TRY(gb_next_record(&table->records, &record));
        if (record.count == 0) return GB_OK;
        if (record.comment || record.line < layout->first_line) continue;
        if (record.broken) return gb_refuse_record(&record);
        if (record.count < layout->width || record.filled > layout->width) {
            if (record.hashed && record.count == 1) continue;
            return gb_refuse_width(table, &record);
        }
        GB_TRY(gb_reserve(&table->values, count * size));
        char *row = table->values.data + table->values.size;
        for (int64_t i = 0; i < count; i++)
            GB_TRY(read_cell(table, &gb_columns(table)[i], &record, dtype, row + i * size));
        table->values.size += count * size, ++*rows;
    }
}

/* A column is refused if half of its texts stand for quantities. */
static gb_status check_disguises(const gb_table *table, const gb_column *column) {
    int32_t disguised = 0, count = column->categories->count, first = 0;
    for (int32_t code = count - 1; code >= 0; code--)
        if (gb_find_disguise(gb_category(column->categories, code))) disguised++, first = code;
    return 2 * disguised < count ? GB_OK
                                 : gb_refuse_disguise(table, column, gb_category(column->categories, first));
}

/* From codes in order of appearance to codes in sorted order. */
static void renumber(const gb_categories *categories, gb_dtype dtype, char *at, int64_t rows, int64_t step) {
    for (int64_t row = 0; row < rows; row++, at += step) {
        gb_scalar stored = {0};
        memcpy(&stored, at, gb_dtype_size(dtype));
        double code = gb_convert(stored, dtype, GB_F64).f64;
        if (isnan(code)) continue;
        gb_cell cell = whole_number(categories->ranks[(int32_t)code - 1] + 1);
        store(&cell, dtype, at);
    }
}

gb_status gb_read_table(gb_table *table, gb_dtype dtype, gb_tensor *t) {
    int64_t rows = 0, count = gb_column_count(table), size = gb_dtype_size(dtype);
    GB_TRY(read_rows(table, dtype, &rows));
    if (table->mark && !table->mark_is_certain) return gb_refuse_uncertain_mark(table);
    for (int64_t i = 0; i < count; i++) {
        gb_column *column = &gb_columns(table)[i];
        if (!column->categories) continue;
        if (!column->as_text) GB_TRY(check_disguises(table, column));
        gb_sort_categories(column->categories);
        renumber(column->categories, dtype, table->values.data + i * size, rows, count * size);
    }
    return gb_buffer_to_tensor(&table->values, dtype, &(gb_shape){2, {rows, count}}, t);
}
