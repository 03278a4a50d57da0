/* devices.c: choosing, asking about and waiting for devices. */
#include <omp.h>
#include <unistd.h>

#include "base/util.h"
#include "bind/bind.h"

static int count_arguments(lua_State *L, int most) { return gb_check_arguments(L, 0, most, NULL).count; }

static void set_integer(lua_State *L, const char *key, int64_t value) {
    lua_pushinteger(L, value), lua_setfield(L, -2, key);
}

/* gb.device() and x:device() */
static int l_device(lua_State *L) {
    count_arguments(L, 1);
    lua_pushstring(L, lua_gettop(L) ? gb_device_of(gb_check_tensor(L, 1, "x"))->name
                                    : gb_option_device(L, 0, NULL)->name);
    return 1;
}

static int l_current_device(lua_State *L) {
    count_arguments(L, 0);
    lua_pushstring(L, gb_option_device(L, 0, NULL)->name);
    return 1;
}

static int l_devices(lua_State *L) {
    count_arguments(L, 0);
    lua_newtable(L);
    lua_pushliteral(L, "cpu"), lua_rawseti(L, -2, 1);
    gb_context *context = gb_state(L);
    for (int i = 0; i < gb_gpu_count(context); i++) {
        lua_pushstring(L, context->gpus[i].name);
        lua_rawseti(L, -2, i + 2);
    }
    return 1;
}

static int l_device_count(lua_State *L) {
    count_arguments(L, 0);
    lua_pushinteger(L, gb_gpu_count(gb_state(L)));
    return 1;
}

static int l_device_description(lua_State *L) {
    return lua_pushstring(L, gb_optional_device(L)->description), 1;
}

static int l_set_device(lua_State *L) {
    gb_check_arguments(L, 1, 1, NULL);
    gb_state(L)->default_device = gb_check_device(L, 1);
    return 0;
}

/* gb.init([name, or CUDA's number]) */
static int l_init(lua_State *L) {
    if (lua_type(L, 1) == LUA_TNUMBER) {
        lua_pushfstring(L, "cuda:%I", (lua_Integer)gb_max(gb_check_integer(L, 1, "device"), 0));
        lua_replace(L, 1);
    }
    gb_state(L)->default_device = gb_optional_device(L);
    return 0;
}

static int l_synchronize(lua_State *L) {
    count_arguments(L, 0);
    gb_flush(L);
    gb_check(L, gb_wait_all(gb_state(L)));
    return 0;
}

static int l_shutdown(lua_State *L) {
    count_arguments(L, 0);
    gb_flush(L);
    gb_stop_gpus(gb_state(L));
    gb_state(L)->generator = (gb_generator){0};
    return 0;
}

static int l_empty_cache(lua_State *L) {
    count_arguments(L, 0);
    gb_flush(L);
    gb_collect_fully(L);
    gb_trim_pools(gb_state(L));
    return 0;
}

static int l_memory_info(lua_State *L) {
    gb_device *device = gb_optional_device(L);
    int64_t free_bytes, total_bytes;
    gb_check(L, device->backend->memory_info(device, &free_bytes, &total_bytes));
    lua_createtable(L, 0, 4);
    set_integer(L, "free", gb_min(free_bytes + device->pool.cached, total_bytes));
    set_integer(L, "total", total_bytes);
    set_integer(L, "in_use", device->pool.in_use);
    set_integer(L, "cached", device->pool.cached);
    return 1;
}

static int l_counters(lua_State *L) {
    count_arguments(L, 0);
    lua_createtable(L, 0, 5);
    set_integer(L, "kernels_compiled", gb_state(L)->counters.kernels_compiled);
    set_integer(L, "kernels_launched", gb_state(L)->counters.kernels_launched);
    set_integer(L, "graphs_captured", gb_state(L)->counters.graphs_captured);
    set_integer(L, "bytes_in_use", gb_state(L)->counters.bytes_in_use);
    set_integer(L, "bytes_peak", gb_state(L)->counters.bytes_peak);
    return 1;
}

static int l_reset_peak(lua_State *L) {
    count_arguments(L, 0);
    gb_state(L)->counters.bytes_peak = gb_state(L)->counters.bytes_in_use;
    return 0;
}

/* core.device_name(name) -> in full */
static int l_device_name(lua_State *L) { return lua_pushstring(L, gb_check_device(L, 1)->name), 1; }

/* core.together(a, b): refuses tensors on different devices */
static int l_together(lua_State *L) {
    gb_check(L, gb_check_together(gb_check_tensor(L, 2, "an argument"), gb_check_tensor(L, 1, "an argument")));
    return 0;
}

/* core.clock() -> wall seconds */
static int l_clock(lua_State *L) { return lua_pushnumber(L, omp_get_wtime()), 1; }

/* core.stderr_is_terminal() */
static int l_stderr_is_terminal(lua_State *L) { return lua_pushboolean(L, isatty(STDERR_FILENO)), 1; }

/* core.why_no_gpu() -> a reason, or nil */
static int l_why_no_gpu(lua_State *L) { return lua_pushstring(L, gb_why_no_gpu(gb_state(L))), 1; }

void gb_open_devices(lua_State *L) {
    gb_set_public(L, (luaL_Reg[]){{"device", l_device},
                                  {"current_device", l_current_device},
                                  {"devices", l_devices},
                                  {"device_count", l_device_count},
                                  {"device_description", l_device_description},
                                  {"set_device", l_set_device},
                                  {"init", l_init},
                                  {"synchronize", l_synchronize},
                                  {"shutdown", l_shutdown},
                                  {"empty_cache", l_empty_cache},
                                  {"memory_info", l_memory_info},
                                  {"counters", l_counters},
                                  {"reset_peak", l_reset_peak},
                                  {0}});
    gb_set_private(L, (luaL_Reg[]){{"device_name", l_device_name},
                                   {"together", l_together},
                                   {"clock", l_clock},
                                   {"stderr_is_terminal", l_stderr_is_terminal},
                                   {"why_no_gpu", l_why_no_gpu},
                                   {0}});
}
