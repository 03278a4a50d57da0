/* state.c: gives a Lua state its context, and closes that with the state. */
#include "bind/bind.h"
#include "cpu/cpu.h"
#include "fusion/tape.h"

static const char context_key; /* its address is a key of the registry */

gb_context *gb_state(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &context_key);
    gb_context *context = lua_touserdata(L, -1);
    lua_pop(L, 1);
    if (!context->tape) gb_raise(L, "the Lua state is closing, and its devices have been released");
    return context;
}

/* Lua finalises the newest objects first, so every tensor has gone by now. */
static int l_close(lua_State *L) {
    gb_context *context = lua_touserdata(L, 1);
    gb_tape_free(context->tape);
    context->tape = NULL;
    gb_close_context(context);
    return 0;
}

void gb_open_state(lua_State *L) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &context_key) == LUA_TNIL) {
        lua_pop(L, 1);
        gb_context *context = lua_newuserdatauv(L, sizeof *context, 0);
        gb_open_context(context, &gb_cpu_backend);
        lua_createtable(L, 0, 1);
        lua_pushcfunction(L, l_close);
        lua_setfield(L, -2, "__gc");
        lua_setmetatable(L, -2);
        context->tape = gb_tape_new();
        if (!context->tape) luaL_error(L, "not enough memory");
        lua_pushvalue(L, -1);
        lua_rawsetp(L, LUA_REGISTRYINDEX, &context_key);
    }
    lua_pop(L, 1);
}
