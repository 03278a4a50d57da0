/* survey.h: what layout.c and header.c know about the start of a table. */
#ifndef GB_SURVEY_H
#define GB_SURVEY_H

#include "io/table/table.h"

/* A column in the sampled records below the table's first one. */
typedef struct {
    int numbers, texts, fractions, filled;
    int disguised;                        /* of the numbers, those that are dates, percentages and the like */
    int quoted, bare_numbers, bare_texts; /* with quotes, and without */
    bool repeats_first;                   /* the first record's text is there again */
} profile;

typedef struct {
    gb_records *records;
    const gb_table_options *options;
    gb_table_layout *layout;
    gb_sample sample;
    int64_t used;      /* columns up to the last that has anything in it */
    int first;         /* the table's first record in the sample: a header or data */
    profile *profiles; /* one for each of the sample's columns */
    int axes_below;    /* records under the first whose numbers look like an axis */
} survey;

static inline gb_status fetch(survey *s, int index, gb_record *record) {
    *record = (gb_record){0};
    gb_rewind_lines(&s->records->lines);
    for (int i = 0; i <= index; i++) GB_TRY(gb_next_sampled(s->records, record));
    return GB_OK;
}

static inline bool has_width(const survey *s, const gb_summary *row) {
    return !row->broken && row->count >= s->used && row->filled <= s->sample.width;
}

static inline bool is_all_quoted(const gb_summary *row) { return row->quoted >= row->numbers + row->texts; }

/* names.c: the record's cells become the names, after `unnamed` columns that have none. */
gb_status gb_keep_names(gb_table_layout *layout, const gb_record *record, int unnamed);

/* habits.c: once the layout has its width and its first line. */
gb_status gb_find_habits(survey *s);

/* header.c */
bool gb_needs_no_quotes(gb_text_span span, char separator);
gb_status gb_profile_columns(survey *s);

/* How a record compares with the columns under it. */
typedef struct {
    int64_t words, numbers; /* above numeric columns */
    bool quotes_stop;       /* a number of its own is above numbers with quotes, and others without */
    int64_t repeats;        /* of its text further down */
    bool words_differ;
    bool needless_quotes;  /* some cell would read the same without any */
    bool counts_from_zero; /* 0, 1, 2, … above fractions */
    gb_text_span first_word;
} comparison;

comparison gb_compare_record(const survey *s, const gb_record *record);

typedef enum { DATA, HEADER, TITLE } role;

gb_status gb_find_role(survey *s, const gb_record *record, role *found); /* of the table's first record */

#endif
