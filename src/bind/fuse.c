/* fuse.c: gb.fuse, whose result is a callable object that remembers the kernels of its latest call. */
#include "bind/bind.h"
#include "core/trace.h"
#include "core/util.h"

#define FUSED "gibbous.Fused"

enum { REMEMBERED = 32 };

/* Its user value is the function. */
typedef struct {
    int64_t count; /* of kernels; -1 before any call has finished */
    gb_trace traces[REMEMBERED];
} fused;

static int finish_call(lua_State *L, int status, lua_KContext first) {
    fused *f = lua_touserdata(L, 1);
    f->count = gb_counters.kernels_launched - first;
    int64_t from = gb_max(first, gb_counters.kernels_launched - GB_TRACED);
    for (int64_t i = 0; i < gb_min(f->count, REMEMBERED); i++) f->traces[i] = gb_traces[(from + i) % GB_TRACED];
    return lua_gettop(L) - 1;
}

/* The object stays at index 1, below the call. */
static int l_call(lua_State *L) {
    luaL_checkudata(L, 1, FUSED);
    lua_KContext first = gb_counters.kernels_launched;
    bool nested = gb_is_fusing(L); /* then a plain call will do, and spares the C stack in a recursion */
    if (!nested) lua_pushcfunction(L, gb_call_fused);
    lua_getiuservalue(L, 1, 1);
    lua_rotate(L, 2, nested ? 1 : 2);
    lua_callk(L, lua_gettop(L) - 2, LUA_MULTRET, first, finish_call);
    return finish_call(L, LUA_OK, first);
}

static int l_explain(lua_State *L) {
    const fused *f = luaL_testudata(L, 1, FUSED);
    if (!f) gb_raise_expected(L, 1, "self", "a function from gb.fuse (call it with a colon)");
    gb_check_arguments(L, 1, 1, NULL);
    if (f->count < 0) return lua_pushliteral(L, "no kernels yet: call the function first"), 1;
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    lua_pushfstring(L, "%I kernel%s in the latest call%s\n", (lua_Integer)f->count, f->count == 1 ? "" : "s",
                    f->count == 0           ? " (inside gb.fuse or gb.scan, its operations join the caller's)"
                    : f->count > REMEMBERED ? "; some follow"
                                            : "");
    luaL_addvalue(&text);
    for (int i = 0; i < gb_min(f->count, REMEMBERED); i++) {
        const gb_trace *t = &f->traces[i];
        if (t->source)
            lua_pushfstring(L, "\n-- %d: %s, %I x %I\n%s", i + 1, t->kind, (lua_Integer)t->rows,
                            (lua_Integer)t->row_length, t->source);
        else
            lua_pushfstring(L, "\n-- %d: %s\n", i + 1, t->kind);
        luaL_addvalue(&text);
    }
    luaL_pushresult(&text);
    return 1;
}

static int l_fuse(lua_State *L) {
    gb_check_arguments(L, 1, 1, NULL);
    gb_check_callable(L, 1, "fn");
    fused *f = lua_newuserdatauv(L, sizeof *f, 1);
    f->count = -1;
    luaL_setmetatable(L, FUSED);
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, 1);
    return 1;
}

/* core.unfused(value) -> the function inside a result of gb.fuse, or nil */
static int l_unfused(lua_State *L) { return luaL_testudata(L, 1, FUSED) ? (lua_getiuservalue(L, 1, 1), 1) : 0; }

void gb_open_fuse(lua_State *L) {
    luaL_newmetatable(L, FUSED);
    lua_pushcfunction(L, l_call);
    gb_name_function(L, -1, "gb.fuse");
    lua_setfield(L, -2, "__call");
    lua_newtable(L);
    gb_set_public(L, (luaL_Reg[]){{"explain", l_explain}, {0}});
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);
    gb_set_public(L, (luaL_Reg[]){{"fuse", l_fuse}, {0}});
    gb_set_private(L, (luaL_Reg[]){{"unfused", l_unfused}, {0}});
}
