/* wrappers.c: makes functions written in Lua behave like those written in C. */
#include <string.h>

#include "base/c_locale.h"
#include "bind/bind.h"

enum { FUNCTION = 1, PARAMETERS, HAS_OPTIONS, FUSED };

static const char surplus_guard; /* its address is a key of the registry */

/* core.set_surplus_guard(guard): before a call of f is refused for its surplus arguments, guard(f, ...) may
 * give a value to be closed with that error. This is how the other ranks of a distributed call hear of it. */
static int l_set_surplus_guard(lua_State *L) {
    lua_settop(L, 1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &surplus_guard);
    return 0;
}

static _Noreturn void refuse_surplus(lua_State *L, int most, int count) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &surplus_guard) == LUA_TFUNCTION) {
        lua_pushvalue(L, lua_upvalueindex(FUNCTION));
        lua_rotate(L, 1, 2);
        lua_call(L, lua_gettop(L) - 1, 1);
        lua_toclose(L, -1);
    }
    gb_raise(L, "takes at most %d argument%s, got %d", most, most == 1 ? "" : "s", count);
}

static int return_all(lua_State *L, int status, lua_KContext context) { return lua_gettop(L); }

/* Being a C function, this keeps a frame with the public name on the stack whatever tail calls follow. */
static int l_call_public(lua_State *L) {
    int most = (int)lua_tointeger(L, lua_upvalueindex(PARAMETERS)), count = lua_gettop(L);
    while (count > 0 && lua_isnil(L, count)) count--;
    if (most >= 0 && count > most) refuse_surplus(L, most, count);
    if (lua_gettop(L) < most) lua_settop(L, most);
    if (lua_toboolean(L, lua_upvalueindex(HAS_OPTIONS)) && count > 1 && count < most &&
        gb_is_options(L, count)) {
        lua_settop(L, most);
        lua_rotate(L, count, -1); /* the options skip the optional arguments that were left out */
    }
    lua_pushvalue(L, lua_upvalueindex(FUNCTION));
    lua_insert(L, 1);
    if (lua_toboolean(L, lua_upvalueindex(FUSED))) return gb_call_fused(L);
    lua_callk(L, lua_gettop(L) - 1, LUA_MULTRET, 0, return_all);
    return lua_gettop(L);
}

/* core.public(name, f, fused): errors carry `name`, surplus arguments are refused, and a trailing table of
 * options reaches a last parameter called `options`. */
static int l_public(lua_State *L) {
    lua_Debug info;
    luaL_checktype(L, 2, LUA_TFUNCTION);
    lua_settop(L, 3);
    lua_pushvalue(L, 2);
    lua_getinfo(L, ">u", &info);
    lua_pushvalue(L, 2);
    const char *last = lua_getlocal(L, NULL, info.nparams);
    lua_pushinteger(L, info.isvararg ? -1 : info.nparams);
    lua_pushboolean(L, last && strcmp(last, "options") == 0);
    lua_pushvalue(L, 3);
    lua_pushcclosure(L, l_call_public, FUSED);
    if (!lua_isnil(L, 1)) gb_name_function(L, -1, luaL_checkstring(L, 1));
    return 1;
}

/* core.fused(f, ...) */
static int l_fused(lua_State *L) { return gb_call_fused(L); }

/* core.in_c_locale(f, ...): while f runs, Lua writes 1.5 with a point, and sorts and lowers text as ASCII. */
static int l_in_c_locale(lua_State *L) {
    locale_t before = gb_enter_c_locale();
    int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
    gb_leave_c_locale(before);
    return status == LUA_OK ? lua_gettop(L) : lua_error(L);
}

void gb_open_wrappers(lua_State *L) {
    gb_set_private(L, (luaL_Reg[]){{"public", l_public},
                                   {"set_surplus_guard", l_set_surplus_guard},
                                   {"fused", l_fused},
                                   {"in_c_locale", l_in_c_locale},
                                   {0}});
}
