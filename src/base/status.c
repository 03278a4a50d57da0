#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/c_locale.h"

static _Thread_local char message[4096];
static _Thread_local const char *constant; /* which stands for the message, if it is set */

const char *gb_message(void) { return constant ? constant : message; }

void gb_set_constant_message(const char *text) { constant = text; }

void gb_set_message(const char *format, ...) {
    char text[sizeof message]; /* an argument may be the previous message */
    va_list arguments;
    va_start(arguments, format);
    locale_t before = gb_enter_c_locale();
    vsnprintf(text, sizeof text, format, arguments);
    gb_leave_c_locale(before);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
    constant = NULL;
}
