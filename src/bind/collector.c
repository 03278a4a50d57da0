/* collector.c: paces Lua's collector, which sees a handle and not the gigabyte behind it. */
#include <omp.h>

#include "base/util.h"
#include "bind/bind.h"

static int64_t charged_at_young; /* gb_counters.bytes_charged at the last collection */
static int64_t live;             /* bytes in use after the last full one, or the least after any since */
static double next_full_time;

void gb_collect_fully(lua_State *L) {
    double start = omp_get_wtime();
    lua_gc(L, LUA_GCCOLLECT);
    double end = omp_get_wtime();
    next_full_time = end + 20 * (end - start);
    live = gb_counters.bytes_in_use;
    charged_at_young = gb_counters.bytes_charged;
}

/* A step larger than any credit that the collector has is one young collection in generational mode, and the
 * rest of a cycle otherwise. Tensors that have lived through two are old, and only a full collection finds
 * them. That gets a twentieth of the time, or as much as it needs once the garbage may be large. */
void gb_collect_young(lua_State *L) {
    lua_gc(L, LUA_GCSTEP, 1 << 30);
    charged_at_young = gb_counters.bytes_charged;
    live = gb_min(live, gb_counters.bytes_in_use);
    int64_t excess = gb_counters.bytes_in_use - 2 * live;
    if (excess > live / 2 + 128 * GB_MIB || (excess > GB_MIB && omp_get_wtime() > next_full_time))
        gb_collect_fully(L);
}

void gb_pace_collector(lua_State *L, int64_t upcoming_bytes) {
    int64_t allowance = gb_max(gb_max(GB_MIB, 2 * upcoming_bytes), live / 2);
    if (gb_counters.bytes_charged - charged_at_young + upcoming_bytes > allowance) gb_collect_young(L);
}

void gb_push_weak_table(lua_State *L, const char *mode) {
    lua_newtable(L);
    lua_createtable(L, 0, 1);
    lua_pushstring(L, mode);
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
}
