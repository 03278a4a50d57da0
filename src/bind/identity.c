/* identity.c: what a script may ask of a handle itself: whether it is one, to free it, and to compare it. */
#include "bind/bind.h"

static int l_close(lua_State *L) {
    if (!gb_is_tensor(L, 1)) gb_raise_expected(L, 1, "x", "a tensor");
    gb_free_handle(L, 1);
    return 0;
}

static int l_free(lua_State *L) {
    gb_check_arguments(L, 1, 1, NULL);
    return l_close(L);
}

static int l_is_tensor(lua_State *L) {
    gb_check_arguments(L, 1, 1, NULL);
    lua_pushboolean(L, gb_is_tensor(L, 1));
    return 1;
}

/* core.is_freed(x) */
static int l_is_freed(lua_State *L) {
    lua_pushboolean(L, gb_is_freed(L, 1));
    return 1;
}

/* core.set_metamethod(name, f) */
static int l_set_metamethod(lua_State *L) {
    gb_set_metamethod(L, luaL_checkstring(L, 1));
    return 0;
}

static int l_compare(lua_State *L) {
    gb_raise(
        L,
        "Lua's comparison operators cannot give tensors; use x:lt(y), le, gt or ge, or x:item() for a number");
}

static int l_same(lua_State *L) {
    if (gb_is_tensor(L, 1) && gb_is_tensor(L, 2))
        gb_raise(L,
                 "== cannot give a tensor; use x:eq(y) for a mask, gb.equal(x, y) for a boolean, or rawequal");
    lua_pushboolean(L, false);
    return 1;
}

void gb_open_identity(lua_State *L) {
    const luaL_Reg metamethods[] = {
        {"__close", l_close}, {"__lt", l_compare}, {"__le", l_compare}, {"__eq", l_same}, {0}};
    lua_pushcfunction(L, l_compare);
    gb_name_function(L, -1, "gb.compare (<, <=, >, >=)");
    lua_pushcfunction(L, l_same);
    gb_name_function(L, -1, "gb.compare (==, ~=)");
    lua_pushcfunction(L, l_close);
    gb_name_function(L, -1, "gb.free (<close>)");
    lua_pop(L, 3);
    for (const luaL_Reg *m = metamethods; m->name; m++) {
        lua_pushcfunction(L, m->func);
        gb_set_metamethod(L, m->name);
    }
    gb_set_public(L, (luaL_Reg[]){{"free", l_free}, {"is_tensor", l_is_tensor}, {0}});
    gb_set_private(L, (luaL_Reg[]){{"is_freed", l_is_freed}, {"set_metamethod", l_set_metamethod}, {0}});
}
