#include "base/interrupt.h"

#include <stdatomic.h>

static atomic_bool requested;

gb_status gb_check_interrupt(void) {
    if (!atomic_load_explicit(&requested, memory_order_relaxed)) return GB_OK;
    gb_set_constant_message("interrupted!");
    return GB_INTERRUPTED;
}

void gb_request_interrupt(void) { requested = true; }

bool gb_clear_interrupt(void) { return atomic_exchange(&requested, false); }
