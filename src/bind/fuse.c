/* fuse.c: gb.fuse, whose result remembers the kernels of its latest call. */
#include <string.h>

#include "base/util.h"
#include "bind/recorder.h"

enum { RECORD = 1, FUNCTION, CONTEXT }; /* a fused function's upvalues */

static int finish_call(lua_State *L, int status, lua_KContext first) {
    luaL_checkstack(L, 1, "returning from a fused call");
    const gb_context *context = lua_touserdata(L, lua_upvalueindex(CONTEXT));
    gb_explanation *e = lua_touserdata(L, lua_upvalueindex(RECORD));
    e->count = context->counters.kernels_launched - first;
    int64_t from = gb_max(first, context->counters.kernels_launched - GB_TRACED);
    for (int64_t i = 0; i < gb_min(e->count, GB_EXPLAINED_KERNELS); i++)
        e->kernels[i] = context->traces[(from + i) % GB_TRACED];
    if (context->fusing != L) gb_set_latest_explanation(L, lua_upvalueindex(RECORD));
    return lua_gettop(L);
}

static int l_call(lua_State *L) {
    const gb_context *context = lua_touserdata(L, lua_upvalueindex(CONTEXT));
    lua_KContext first = context->counters.kernels_launched;
    bool nested = context->fusing == L; /* then a plain call will do, and spares the C stack in a recursion */
    if (!nested) lua_pushcfunction(L, gb_call_fused);
    lua_pushvalue(L, lua_upvalueindex(FUNCTION));
    lua_rotate(L, 1, nested ? 1 : 2);
    lua_callk(L, lua_gettop(L) - 1, LUA_MULTRET, first, finish_call);
    return finish_call(L, LUA_OK, first);
}

static bool is_fused(lua_State *L, int index) { return lua_tocfunction(L, index) == l_call; }

static int l_explain(lua_State *L) {
    if (!is_fused(L, 1)) gb_raise_expected(L, 1, "self", "a function from gb.fuse (call it with a colon)");
    gb_check_arguments(L, 1, 1, NULL);
    lua_getupvalue(L, 1, RECORD);
    gb_push_explained(L, lua_touserdata(L, -1));
    return 1;
}

/* Indexing any other function goes to the __index that was there before, or fails as it would have. */
static int l_index_function(lua_State *L) {
    if (is_fused(L, 1) && lua_type(L, 2) == LUA_TSTRING && strcmp(lua_tostring(L, 2), "explain") == 0) {
        lua_pushcfunction(L, l_explain);
        gb_name_function(L, -1, "gb.fuse:explain");
        return 1;
    }
    if (lua_isnil(L, lua_upvalueindex(1))) return luaL_error(L, "attempt to index a function value");
    if (lua_istable(L, lua_upvalueindex(1))) return lua_gettable(L, lua_upvalueindex(1)), 1;
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    lua_call(L, 2, 1);
    return 1;
}

/* The result must be a real function, or coroutine.wrap and the like would refuse it. Functions share one
 * metatable, so that is where f:explain() has to be found. */
static void give_functions_explain(lua_State *L, int function) {
    if (!lua_getmetatable(L, function)) lua_newtable(L);
    lua_getfield(L, -1, "__index");
    if (lua_tocfunction(L, -1) != l_index_function) lua_pushcclosure(L, l_index_function, 1);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, function);
}

static int l_fuse(lua_State *L) {
    gb_check_arguments(L, 1, 1, NULL);
    gb_check_callable(L, 1, "fn");
    gb_push_explanation(L);
    lua_pushvalue(L, 1);
    lua_pushlightuserdata(L, gb_state(L));
    lua_pushcclosure(L, l_call, CONTEXT);
    gb_name_function(L, -1, "gb.fuse");
    give_functions_explain(L, lua_gettop(L));
    return 1;
}

/* core.unfused(value) -> the function inside a result of gb.fuse, or nil */
static int l_unfused(lua_State *L) { return is_fused(L, 1) && lua_getupvalue(L, 1, FUNCTION); }

void gb_open_fuse(lua_State *L) {
    gb_set_public(L, (luaL_Reg[]){{"fuse", l_fuse}, {0}});
    gb_set_private(L, (luaL_Reg[]){{"unfused", l_unfused}, {0}});
}
