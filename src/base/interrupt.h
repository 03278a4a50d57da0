/* interrupt.h: lets Ctrl-C stop a long loop in C. Any thread, and a signal handler, may call these. */
#ifndef GB_INTERRUPT_H
#define GB_INTERRUPT_H

#include <stdbool.h>

#include "base/status.h"

/* GB_INTERRUPTED from a request until it is cleared, so every thread of a parallel loop sees it, and so does a
 * check after the loop. Otherwise it costs one load. Poll where stopping leaves the inputs usable. */
gb_status gb_check_interrupt(void);

void gb_request_interrupt(void);

/* Whoever turns the request into a Lua error clears it, so that cleaning up is not interrupted in its turn.
 * Returns whether there was one. */
bool gb_clear_interrupt(void);

#endif
