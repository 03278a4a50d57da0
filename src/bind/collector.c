/* collector.c: paces Lua's collector, which sees a handle and not the gigabyte behind it. */
#include <omp.h>

#include "base/util.h"
#include "bind/bind.h"

void gb_collect_fully(lua_State *L) {
    gb_context *context = gb_state(L);
    gb_collector *pace = &context->collector;
    double start = omp_get_wtime();
    lua_gc(L, LUA_GCCOLLECT);
    double end = omp_get_wtime();
    pace->next_full_time = end + 20 * (end - start);
    pace->live = context->counters.bytes_in_use;
    pace->charged_at_young = context->counters.bytes_charged;
}

/* A step larger than any credit that the collector has is one young collection in generational mode, and the
 * rest of a cycle otherwise. Tensors that have lived through two are old, and only a full collection finds
 * them. That gets a twentieth of the time, or as much as it needs once the garbage may be large. */
void gb_collect_young(lua_State *L) {
    gb_context *context = gb_state(L);
    gb_collector *pace = &context->collector;
    lua_gc(L, LUA_GCSTEP, 1 << 30);
    pace->charged_at_young = context->counters.bytes_charged;
    pace->live = gb_min(pace->live, context->counters.bytes_in_use);
    int64_t excess = context->counters.bytes_in_use - 2 * pace->live;
    if (excess > pace->live / 2 + 128 * GB_MIB || (excess > GB_MIB && omp_get_wtime() > pace->next_full_time))
        gb_collect_fully(L);
}

void gb_pace_collector(lua_State *L, gb_context *context, int64_t upcoming_bytes) {
    const gb_collector *pace = &context->collector;
    int64_t allowance = gb_max(gb_max(GB_MIB, 2 * upcoming_bytes), pace->live / 2);
    if (context->counters.bytes_charged - pace->charged_at_young + upcoming_bytes > allowance)
        gb_collect_young(L);
}
