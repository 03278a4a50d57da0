/* collector.c: paces Lua's collector, which sees a handle and not the gigabyte behind it. */
#include <omp.h>

#include "base/util.h"
#include "bind/bind.h"

/* Time is weighed against memory at about the rate at which a core writes it. */
#define BYTES_A_SECOND 8e9
#define TOLERATED_DEBT (512 * GB_MIB)

/* Below this, storing every temporary is cheaper than asking the collector which ones are dead. */
enum { WORTH_COLLECTING = 256 << 10 };

enum { PATIENCE = 4 };
enum { CACHED_GARBAGE = 256 << 10 }; /* which fits in a core's own cache */

static int64_t heap_bytes(lua_State *L) {
    return (int64_t)gb_max(lua_gc(L, LUA_GCCOUNT), 0) * 1024; /* a finaliser is told -1 */
}

/* A finaliser's operations are no part of a step that is being recorded. */
static void collect(lua_State *L, gb_context *context, int kind) {
    struct gb_program *recording = context->recording;
    context->recording = NULL;
    lua_gc(L, kind, 1 << 30);
    context->recording = recording;
}

void gb_collect_fully(lua_State *L) {
    gb_context *context = gb_state(L);
    gb_collector *pace = &context->collector;
    double start = omp_get_wtime();
    collect(L, context, LUA_GCCOLLECT);
    double end = omp_get_wtime();
    pace->next_full_time = end + 20 * (end - start);
    pace->live = context->counters.bytes_in_use;
    pace->most_kept = pace->live;
    pace->charged_at_young = context->counters.bytes_charged;
}

/* A step larger than any credit that the collector has is one young collection in generational mode, and the
 * rest of a cycle otherwise. Tensors that have lived through two are old, and only a full collection finds
 * them. That gets a twentieth of the time, or as much as it needs once the garbage may be large. */
void gb_collect_young(lua_State *L) {
    gb_context *context = gb_state(L);
    gb_collector *pace = &context->collector;
    double start = omp_get_wtime();
    collect(L, context, LUA_GCSTEP);
    double end = omp_get_wtime();
    pace->young_cost = (int64_t)((end - start) * BYTES_A_SECOND);
    pace->charged_at_young = context->counters.bytes_charged;
    pace->live = gb_min(pace->live, context->counters.bytes_in_use);
    bool has_grown = context->counters.bytes_in_use > pace->most_kept;
    pace->patience = has_grown ? PATIENCE : (int)gb_max(pace->patience - 1, 0);
    pace->most_kept = gb_max(pace->most_kept, context->counters.bytes_in_use);
    int64_t excess = context->counters.bytes_in_use - 2 * pace->live;
    if (excess > pace->live / 2 + 128 * GB_MIB || (excess > GB_MIB && end > pace->next_full_time))
        gb_collect_fully(L);
}

/* The bytes of new tensors after which a collection is due. On the CPU a result is written several times faster
 * to memory that is still in the cache, so garbage is reused as soon as collecting it is cheap beside that. But
 * not soon after what survives has grown: frequent collections would make passing tensors old, and keep them
 * longer. On a GPU a new block costs more than a collection, so one is due early if the pool has none. */
static int64_t allowance_on(const gb_device *device, int64_t upcoming_bytes) {
    const gb_collector *pace = &device->context->collector;
    int64_t most = gb_max(GB_MIB, pace->live / 2);
    if (gb_is_host(device))
        return pace->patience > 0 ? most : gb_clamp(2 * pace->young_cost, CACHED_GARBAGE, most);
    if (most == GB_MIB || gb_pool_has_block(device, upcoming_bytes)) return most;
    return gb_clamp(2 * pace->young_cost, GB_MIB, most);
}

/* A young collection is usually quick, but it reads the whole of any old table that has changed. Beside a list
 * that grows at each step, one for every MiB of tensors would make the loop quadratic. So a slow one is put off
 * until it is due as many bytes as it costs: after one of 5 ms, that is 40 MB. No more than the size of Lua's
 * heap is held back that way, whatever the clock said. */
void gb_pace_collector(lua_State *L, const gb_device *device, int64_t upcoming_bytes) {
    const gb_context *context = device->context;
    const gb_collector *pace = &context->collector;
    int64_t allowance = gb_max(allowance_on(device, upcoming_bytes), 2 * upcoming_bytes);
    int64_t due = context->counters.bytes_charged - pace->charged_at_young + upcoming_bytes;
    if (due <= allowance || context->recorder) return; /* a recording makes no garbage but handles */
    if (due > pace->young_cost || due > heap_bytes(L)) gb_collect_young(L);
}

/* A collection may spare `bytes` of stores. What it costs beyond that is a debt, which later calls pay off by
 * storing. Skipped stores decide which kernel runs, so the clock gets a say only once the debt is large, and
 * only beside a heap that is larger than the stores. */
void gb_collect_before_storing(lua_State *L, int64_t bytes) {
    if (bytes < WORTH_COLLECTING) return;
    gb_collector *pace = &gb_state(L)->collector;
    pace->debt = gb_max(pace->debt - 2 * bytes, 0); /* each is written, and read or evicted */
    if (heap_bytes(L) <= 4 * bytes) pace->debt = 0;
    if (pace->debt > TOLERATED_DEBT) return;
    gb_collect_young(L);
    pace->debt += pace->young_cost;
}
