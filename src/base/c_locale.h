/* c_locale.h: lets a thread write and read numbers as 1.5, whatever locale the program has set.
 *
 *     locale_t before = gb_enter_c_locale();
 *     snprintf(text, sizeof text, "%g", x);
 *     gb_leave_c_locale(before);
 *
 * Other threads are not affected. Nothing between the two calls may raise a Lua error. */
#ifndef GB_C_LOCALE_H
#define GB_C_LOCALE_H

#include <locale.h>

/* The C library has this locale built in, so making it allocates nothing and cannot fail. */
static inline locale_t gb_enter_c_locale(void) { return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0)); }

static inline void gb_leave_c_locale(locale_t before) { freelocale(uselocale(before)); }

#endif
