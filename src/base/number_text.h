/* number_text.h: floats as messages show them. */
#ifndef GB_NUMBER_TEXT_H
#define GB_NUMBER_TEXT_H

typedef struct {
    char text[40];
} gb_number_text;

/* As Lua writes a float, but with as many digits as reading it back needs, and a point in any locale:
 * 0.1, 7.0, 6.999999999999999, 1e+300. */
gb_number_text gb_describe_number(double x);

#endif
