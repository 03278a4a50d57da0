#include "base/number_text.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/c_locale.h"

enum { LUA_DIGITS = 14 };

gb_number_text gb_describe_number(double x) {
    gb_number_text number;
    locale_t before = gb_enter_c_locale();
    for (int digits = LUA_DIGITS; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(number.text, sizeof number.text, "%.*g", digits, x);
        if (strtod(number.text, NULL) == x) break;
    }
    gb_leave_c_locale(before);
    size_t whole = strspn(number.text, "-0123456789");
    if (number.text[whole] == '\0') snprintf(number.text + whole, sizeof number.text - whole, ".0");
    return number;
}
