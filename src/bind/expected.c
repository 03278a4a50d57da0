/* expected.c: messages that describe the value that was given. */
#include "base/number_text.h"
#include "bind/bind.h"

/* As tostring, but with every digit that tells the number from its neighbours. */
static const char *push_number(lua_State *L, int index) {
    if (lua_isinteger(L, index)) return luaL_tolstring(L, index, NULL);
    return lua_pushstring(L, gb_describe_number(lua_tonumber(L, index)).text);
}

static const char *push_description(lua_State *L, int index) {
    const gb_tensor *t = gb_to_tensor(L, index);
    if (t)
        return lua_pushfstring(L, "%s %s tensor of shape %s",
                               t->dtype == GB_I32 || t->dtype == GB_I64 ? "an" : "a", gb_dtypes[t->dtype].name,
                               gb_describe(&t->shape).text);
    switch (lua_type(L, index)) {
    case LUA_TNONE:
    case LUA_TNIL: return lua_pushliteral(L, "nil");
    case LUA_TSTRING:
        return lua_pushfstring(L, lua_rawlen(L, index) > 60 ? "a long string" : "\"%s\"",
                               lua_tostring(L, index));
    case LUA_TNUMBER: return push_number(L, index);
    case LUA_TBOOLEAN: return luaL_tolstring(L, index, NULL);
    default: return lua_pushfstring(L, "a %s", luaL_typename(L, index));
    }
}

void gb_raise_expected(lua_State *L, int index, const char *what, const char *expected) {
    gb_raise(L, "%s must be %s, got %s", what, expected, push_description(L, lua_absindex(L, index)));
}

gb_tensor *gb_check_tensor(lua_State *L, int index, const char *what) {
    gb_tensor *t = gb_to_tensor(L, index);
    if (!t) gb_raise_expected(L, index, what, "a tensor");
    return t;
}

/* core.expected(value, what, expected) */
static int l_expected(lua_State *L) { gb_raise_expected(L, 1, luaL_checkstring(L, 2), luaL_checkstring(L, 3)); }

/* core.describe_number(number) */
static int l_describe_number(lua_State *L) {
    luaL_checktype(L, 1, LUA_TNUMBER);
    push_number(L, 1);
    return 1;
}

void gb_open_expected(lua_State *L) {
    gb_set_private(L, (luaL_Reg[]){{"expected", l_expected}, {"describe_number", l_describe_number}, {0}});
}
