/* wrappings.c: recognises numbers that a program has wrapped in other text, as in x=0.5 or [0.5. */
#include "io/table/spans.h"

static bool is_number(gb_text_span span) {
    return gb_parse_cell(span, &(gb_table_options){0}).kind == GB_CELL_NUMBER;
}

static bool has(gb_text_span span, char c) { return span.length > 0 && memchr(span.text, c, span.length); }

/* Steps over the characters of a name, such as np.float64 or "mass". */
static gb_text_span take_name(gb_text_span *span) {
    gb_text_span name = {span->text, 0};
    for (; span->length > 0; advance(span, 1), name.length++)
        if (!is_letter(*span->text) && !is_digit(*span->text) && !is_among(*span->text, "_.\"'")) break;
    return name;
}

static gb_text_span without_brackets(gb_text_span span) {
    while (span.length > 0 && is_among(*span.text, "[{(' ")) advance(&span, 1);
    while (span.length > 0 && is_among(span.text[span.length - 1], "]})',; ")) span.length--;
    return span;
}

/* One or more numbers, between blanks or commas. */
static bool is_list(gb_text_span span) {
    bool found = false;
    while (span.length > 0) {
        gb_text_span item = {span.text, 0};
        while (item.length < span.length && !is_among(item.text[item.length], " ,;")) item.length++;
        if (item.length > 0 && !is_number(item)) return false;
        found |= item.length > 0;
        advance(&span, item.length + (item.length < span.length));
    }
    return found;
}

/* x=5 and 3:0.5 are pairs. chr1:5, the ratio 1:2 and the time 02:15.5 are labels. */
static bool is_pair(gb_text_span span) {
    gb_text_span value = without_brackets(span);
    gb_text_span key = take_name(&value);
    bool assigns = take(&value, "=");
    if (key.length == 0 || !(assigns || take(&value, ":"))) return false;
    take(&value, " ");
    bool is_time = key.length <= 2 && is_digit(*key.text) && value.length > 2 && is_digit(value.text[0]) &&
                   value.text[2] == '.';
    return is_number(value) && (assigns || (has(value, '.') && !is_time));
}

/* [0.5, 0.5], {1 2} and np.float64(0.5) are lists or their ends. (0, 10] and Fe(3) are labels. */
static bool is_bracketed(gb_text_span span) {
    char first = span.text[0];
    char last = span.text[span.length - 1];
    if ((first == '(' && last == ']') || (first == '[' && last == ')')) return false;
    if (is_letter(first)) {
        bool has_point = has(span, '.');
        gb_text_span name = take_name(&span);
        bool is_call = has_point || is_word(name, "tensor") || is_word(name, "array");
        return is_call && take(&span, "(") && is_list(without_brackets(span));
    }
    return (is_among(first, "[{") || is_among(last, "]}")) && is_list(without_brackets(span));
}

/* 1.5±0.2, 1.5+/-0.2, 1.5 (0.2), 0.03** and 1+2j: a number, and more about it. */
static bool has_appendix(gb_text_span span) {
    static const char *const joints[] = {"\u00b1", "+/-", "+-", NULL};
    if (!is_among(span.text[span.length - 1], ")*ij") && !has(span, '+') && !has(span, '\xb1')) return false;
    span = without_brackets(span);
    if (span.length == 0 || !(is_digit(*span.text) || is_among(*span.text, "+-."))) return false;
    for (gb_text_span rest = span; rest.length > 0 && rest.text - span.text < 40; advance(&rest, 1)) {
        gb_text_span number = without_brackets((gb_text_span){span.text, rest.text - span.text});
        gb_text_span after = rest;
        bool is_joint = take_any(&after, joints) || (has(number, '.') && take(&after, "("));
        bool is_starred = has(number, '.') && *rest.text == '*';
        bool is_complex = is_among(*rest.text, "+-") && is_among(rest.text[rest.length - 1], "ij") &&
                          is_number((gb_text_span){rest.text, rest.length - 1});
        if ((is_starred || is_complex || (is_joint && is_number(without_brackets(after)))) && is_number(number))
            return true;
    }
    return false;
}

/* Every wrapping has one of these, and most labels have none. 0xb1 ends the bytes of ±. */
static const bool is_sign[256] = {
    ['='] = true, [':'] = true, ['('] = true, ['['] = true, [']'] = true, ['{'] = true,
    ['}'] = true, ['*'] = true, ['+'] = true, ['i'] = true, ['j'] = true, [0xb1] = true};

const char *gb_find_wrapping(gb_text_span span) {
    bool has_sign = false;
    for (int64_t i = 0; i < span.length; i++) has_sign |= is_sign[(unsigned char)span.text[i]];
    if (!has_sign) return NULL;
    if (is_pair(span)) return "a pair of the form index:value or name=value";
    if (is_bracketed(span)) return "a number or a list in brackets";
    return has_appendix(span) ? "a number with an uncertainty, stars or an imaginary part" : NULL;
}
