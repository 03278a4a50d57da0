#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static char message[4096];
static const char *_Atomic latest = message;

const char *gb_message(void) { return latest; }

void gb_set_constant_message(const char *text) { latest = text; }

void gb_set_message(const char *format, ...) {
    char text[sizeof message]; /* an argument may be the previous message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
    latest = message;
}
