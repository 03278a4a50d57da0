/* scan.c: calls a step once while its operations are recorded, and then replays them.
 * lua/gibbous/rules/scan.lua has checked the arguments, and watches the step's Lua state. */
#include "program/scan.h"
#include "base/interrupt.h"
#include "base/util.h"
#include "bind/bind.h"

#define DONE "gibbous.done" /* the steps that the latest scan ran, if it was interrupted */

static bool any_made_survives(lua_State *L) {
    int top = lua_gettop(L);
    gb_push_made(L);
    lua_pushnil(L);
    bool found = lua_next(L, -2);
    lua_settop(L, top);
    return found;
}

/* Functions whose result would be frozen, found before the step runs. */
static _Thread_local struct {
    const char *library, *name, *fix;
    lua_CFunction function;
} impure[] = {
    {"math", "random", "use gb.rand or gb.randint, which draw afresh at each step"},
    {"os", "clock", "time the whole scan with gb.time"},
    {"os", "time", "time the whole scan with gb.time"},
    {"io", "read", "load the data first, and pass it as an input"},
};

static void find_impure_functions(lua_State *L) {
    for (int i = 0, top = lua_gettop(L); i < GB_COUNT(impure); i++, lua_settop(L, top)) {
        luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
        if (lua_getfield(L, -1, impure[i].library) == LUA_TTABLE) lua_getfield(L, -1, impure[i].name);
        impure[i].function = lua_tocfunction(L, -1);
    }
}

static void on_call(lua_State *L, lua_Debug *event) {
    lua_getinfo(L, "f", event);
    lua_CFunction called = lua_tocfunction(L, -1);
    for (int i = 0; i < GB_COUNT(impure) && called; i++)
        if (called == impure[i].function)
            gb_refuse_in_scan(L, lua_pushfstring(L, "call %s.%s", impure[i].library, impure[i].name),
                              impure[i].fix);
    lua_pop(L, 1);
}

/* Makes a view of a tensor's first row that moves down a row at the given pace. */
static void follow_rows(gb_tensor *view, gb_pace pace) {
    view->advance = view->stride[0], view->pace = view->advance ? pace : GB_FIXED;
    gb_drop_axis(view, 0);
}

/* Replaces the tensor at `index` with the stack of its values over the kept steps. */
static void stack_result(lua_State *L, int index) {
    const gb_tensor *result = gb_to_tensor(L, index);
    if (!result)
        gb_raise_expected(L, index, "what the step returns",
                          "a tensor, since a Lua value would be the same at every step");
    if (result->shape.ndim == GB_MAX_AXES)
        gb_raise(L, "a result must have fewer than %d axes, to be stacked", GB_MAX_AXES);
    gb_recording *scan = gb_state(L)->recording;
    gb_tensor layout = *result;
    gb_insert_axis(&layout, 0);
    layout.shape.size[0] = scan->steps / scan->every;
    scan->context->recording = NULL; /* this one is meant to be kept */
    gb_tensor slot = *gb_push_allocated(L, gb_device_of(result), result->dtype, &layout.shape);
    scan->context->recording = scan;
    follow_rows(&slot, scan->every == 1 ? GB_EACH_STEP : GB_EACH_KEPT_STEP);
    gb_commit(L, gb_record_copy(gb_elements(result), &slot));
    lua_replace(L, index);
}

/* (step, inputs...) -> the stacks */
static int l_record(lua_State *L) {
    for (int i = 2; i <= lua_gettop(L); i++) {
        follow_rows(gb_push_view(L, i), GB_EACH_STEP);
        gb_note_made(L);
        lua_replace(L, i);
    }
    gb_check(L, gb_check_interrupt()); /* on_call has displaced the hook that would have raised it */
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    luaL_checkstack(L, LUA_MINSTACK, "stacking a step's results");
    for (int i = 1; i <= lua_gettop(L); i++)
        if (!lua_isnil(L, i)) stack_result(L, i);
    gb_check(L, gb_scan_keep(gb_state(L)->recording));
    return lua_gettop(L);
}

static int l_replay(lua_State *L) {
    gb_recording *scan = lua_touserdata(L, 1);
    gb_collect_young(L);
    if (any_made_survives(L)) gb_collect_fully(L);
    if (any_made_survives(L))
        gb_raise(L, "the step kept a tensor that it made or was given, which would hold one step's value only; "
                    "make the state "
                    "before the scan and update it in place, or return the tensor");
    if (gb_scan_allocate(scan) != GB_OK) {
        gb_collect_fully(L);
        gb_check(L, gb_scan_allocate(scan));
    }
    int64_t done = 0;
    gb_status status = gb_scan_replay(scan, &done);
    lua_pushinteger(L, done);
    lua_setfield(L, LUA_REGISTRYINDEX, DONE);
    gb_check(L, status);
    return 0;
}

static void forget_made(lua_State *L) {
    gb_push_made(L);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
        if (gb_is_moving_view(L, -1)) gb_free_handle(L, -1);
    lua_pop(L, 1);
    lua_pushnil(L);
    lua_setfield(L, LUA_REGISTRYINDEX, "gibbous.made");
}

/* core.scan(steps, every, step, inputs...) -> the stacks */
static int l_scan(lua_State *L) {
    gb_refuse_in_scan(L, "start another scan", "write the inner loop in Lua, which unrolls it");
    gb_flush(L);
    luaL_checkstack(L, LUA_MINSTACK, "starting a scan");
    find_impure_functions(L);
    gb_context *context = gb_state(L);
    gb_recording scan;
    gb_scan_begin(&scan, context, luaL_checkinteger(L, 1), luaL_checkinteger(L, 2));
    lua_remove(L, 1);
    lua_pushcfunction(L, l_record);
    lua_replace(L, 1);

    lua_Hook hook = lua_gethook(L);
    int mask = lua_gethookmask(L), count = lua_gethookcount(L);
    context->recording = &scan;
    lua_sethook(L, on_call, LUA_MASKCALL, 0);
    int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
    context->recording = NULL;
    if (lua_gethook(L) == on_call) lua_sethook(L, hook, mask, count); /* unless Ctrl-C has set its own */
    lua_checkstack(L, LUA_MINSTACK);
    if (status == LUA_OK) {
        lua_pushcfunction(L, l_replay);
        lua_pushlightuserdata(L, &scan);
        status = lua_pcall(L, 1, 0, 0);
    }
    gb_scan_end(&scan);
    forget_made(L);
    return status == LUA_OK ? lua_gettop(L) : lua_error(L);
}

/* core.take_interrupted_steps() -> how many steps the scan that has just failed ran, if it was interrupted */
static int l_take_interrupted_steps(lua_State *L) {
    lua_getfield(L, LUA_REGISTRYINDEX, DONE);
    lua_pushinteger(L, lua_tointeger(L, -1));
    lua_pushinteger(L, 0);
    lua_setfield(L, LUA_REGISTRYINDEX, DONE);
    return 1;
}

/* core.scan_clock(device) -> the step from 0 as a tensor, how many steps, and a value that only this scan has;
 * or nothing */
static int l_scan_clock(lua_State *L) {
    const gb_recording *scan = gb_state(L)->recording;
    if (!scan) return 0;
    gb_value step = gb_integer(0);
    step.counts_steps = true;
    gb_commit(L, gb_record_copy(step, gb_push_result(L, gb_check_device(L, 1), GB_I64, &(gb_shape){0})));
    lua_pushinteger(L, scan->steps);
    gb_push_made(L);
    return 3;
}

void gb_open_scan(lua_State *L) {
    gb_set_private(L, (luaL_Reg[]){{"scan", l_scan},
                                   {"scan_clock", l_scan_clock},
                                   {"take_interrupted_steps", l_take_interrupted_steps},
                                   {"unrecorded", gb_call_unrecorded},
                                   {0}});
}
