/* fields.c: the loops of lua/gibbous/rules/snapshot.lua that may run over every field of a large table. */
#include <math.h>

#include "base/util.h"
#include "bind/bind.h"

/* core.copy_fields(t, most) -> a copy of at most so many fields, their count, whether that is all of them, and
 * a list of the keys that are tables or hold one */
static int l_copy_fields(lua_State *L) {
    enum { TABLE = 1, MOST, COPY, BRANCHES, KEY, VALUE };
    luaL_checktype(L, TABLE, LUA_TTABLE);
    lua_Integer most = luaL_checkinteger(L, MOST);
    lua_Integer count = 0;
    lua_Integer branches = 0;
    lua_settop(L, MOST);
    lua_createtable(L, (int)gb_min((int64_t)lua_rawlen(L, TABLE), most), 0);
    lua_newtable(L);
    lua_pushnil(L);
    bool whole = !lua_next(L, TABLE);
    for (; !whole && count < most; count++) {
        if (lua_istable(L, KEY) || lua_istable(L, VALUE)) {
            lua_pushvalue(L, KEY);
            lua_rawseti(L, BRANCHES, ++branches);
        }
        lua_pushvalue(L, KEY);
        lua_insert(L, VALUE);
        lua_rawset(L, COPY);
        whole = !lua_next(L, TABLE);
    }
    lua_pushvalue(L, COPY);
    lua_pushinteger(L, count);
    lua_pushboolean(L, whole);
    lua_pushvalue(L, BRANCHES);
    return 4;
}

static bool is_nan(lua_State *L, int index) {
    return lua_type(L, index) == LUA_TNUMBER && isnan(lua_tonumber(L, index));
}

static bool pop_same_pair(lua_State *L) {
    bool same = lua_rawequal(L, -1, -2) || (is_nan(L, -1) && is_nan(L, -2));
    lua_pop(L, 2);
    return same;
}

/* How many fields one table has, if the other has the same value in each of them; else -1. */
static lua_Integer count_same_fields(lua_State *L, int table, int other) {
    lua_Integer count = 0;
    for (lua_pushnil(L); lua_next(L, table); count++) {
        lua_pushvalue(L, -2);
        lua_rawget(L, other);
        if (!pop_same_pair(L)) return -1;
    }
    return count;
}

static lua_Integer count_same_upvalues(lua_State *L, int function, int values) {
    int count = 0;
    for (; lua_getupvalue(L, function, count + 1); count++) {
        lua_rawgeti(L, values, count + 1);
        if (!pop_same_pair(L)) return -1;
    }
    return count;
}

/* core.matches_copy(object, values, count, whole) -> whether a table's fields, or a function's upvalues, are
 * still as they were copied */
static int l_matches_copy(lua_State *L) {
    enum { OBJECT = 1, VALUES, COUNT, WHOLE };
    luaL_checktype(L, VALUES, LUA_TTABLE);
    lua_Integer count = luaL_checkinteger(L, COUNT);
    lua_Integer same;
    if (!lua_istable(L, OBJECT))
        same = count_same_upvalues(L, OBJECT, VALUES);
    else if (lua_toboolean(L, WHOLE))
        same = count_same_fields(L, OBJECT, VALUES);
    else
        same = count_same_fields(L, VALUES, OBJECT);
    lua_pushboolean(L, same == count);
    return 1;
}

void gb_open_fields(lua_State *L) {
    gb_set_private(L, (luaL_Reg[]){{"copy_fields", l_copy_fields}, {"matches_copy", l_matches_copy}, {0}});
}
