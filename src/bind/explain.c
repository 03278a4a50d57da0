/* explain.c: gb.explain, and the text that it shares with a fused function's method. */
#include "base/util.h"
#include "bind/recorder.h"

static const char latest; /* its address is a key of the registry */

gb_explanation *gb_push_explanation(lua_State *L) {
    gb_explanation *e = lua_newuserdatauv(L, sizeof *e, 0);
    e->count = -1;
    e->how[0] = '\0';
    return e;
}

void gb_set_latest_explanation(lua_State *L, int index) {
    lua_pushvalue(L, index);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &latest);
}

static void push_heading(lua_State *L, const gb_explanation *e) {
    const char *plural = e->count == 1 ? "" : "s";
    const char *more = e->count > GB_EXPLAINED_KERNELS ? "; some follow" : "";
    if (*e->how)
        lua_pushfstring(L, "%I kernel%s in the latest scan's step: %s%s\n", (lua_Integer)e->count, plural,
                        e->how, more);
    else
        lua_pushfstring(L, "%I kernel%s in the latest call%s\n", (lua_Integer)e->count, plural,
                        e->count == 0 ? " (inside gb.fuse or gb.scan, its operations join the caller's)"
                                      : more);
}

void gb_push_explained(lua_State *L, const gb_explanation *explanation) {
    const gb_explanation e = *explanation; /* a finaliser may call the function again meanwhile */
    if (e.count < 0) {
        lua_pushliteral(L, "no kernels yet: call the function first");
        return;
    }
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    push_heading(L, &e);
    luaL_addvalue(&text);
    for (int i = 0; i < gb_min(e.count, GB_EXPLAINED_KERNELS); i++) {
        const gb_trace *t = &e.kernels[i];
        if (t->source)
            lua_pushfstring(L, "\n-- %d: %s, %I x %I\n%s", i + 1, t->kind, (lua_Integer)t->rows,
                            (lua_Integer)t->row_length, t->source);
        else
            lua_pushfstring(L, "\n-- %d: %s\n", i + 1, t->kind);
        luaL_addvalue(&text);
    }
    luaL_pushresult(&text);
}

static int l_explain(lua_State *L) {
    gb_check_arguments(L, 0, 0, NULL);
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &latest) == LUA_TUSERDATA)
        gb_push_explained(L, lua_touserdata(L, -1));
    else
        lua_pushliteral(L, "no kernels yet: run gb.scan, or a function from gb.fuse, first");
    return 1;
}

void gb_open_explain(lua_State *L) {
    lua_pushboolean(L, false); /* so that setting it never needs memory */
    lua_rawsetp(L, LUA_REGISTRYINDEX, &latest);
    gb_set_public(L, (luaL_Reg[]){{"explain", l_explain}, {0}});
}
