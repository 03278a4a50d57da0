#include "base/number_text.h"

#include <float.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LUA_DIGITS = 14 };

gb_number_text gb_describe_number(double x) {
    gb_number_text number;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t previous = uselocale(plain);
    for (int digits = LUA_DIGITS; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(number.text, sizeof number.text, "%.*g", digits, x);
        if (strtod(number.text, NULL) == x) break;
    }
    uselocale(previous);
    if (plain) freelocale(plain);
    size_t whole = strspn(number.text, "-0123456789");
    if (number.text[whole] == '\0') snprintf(number.text + whole, sizeof number.text - whole, ".0");
    return number;
}
