/* states.c: further Lua states in this process, as a program that embeds gibbous would make them.
 *
 *   local state <close> = states.open()
 *   state:start "return tostring(require('gibbous').ones(3):sum())"   -- on a thread of its own
 *   print(state:finish())                                             --> 3.0
 *
 * state:run(code) does both, on this thread. A chunk's result must be a string or nil, and its error is raised.
 */
#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <stdbool.h>

#define STATE "states.state"

int luaopen_gibbous(lua_State *L);

typedef struct {
    lua_State *lua; /* NULL once it is closed */
    pthread_t thread;
    bool running;
    int status; /* of the last chunk */
} state;

static void *call_chunk(void *argument) {
    state *s = argument;
    if (s->status == LUA_OK) s->status = lua_pcall(s->lua, 0, 1, 0);
    return NULL;
}

static state *load_chunk(lua_State *L) {
    state *s = luaL_checkudata(L, 1, STATE);
    luaL_argcheck(L, s->lua && !s->running, 1, "it is closed or running");
    lua_settop(s->lua, 0);
    s->status = luaL_loadstring(s->lua, luaL_checkstring(L, 2));
    return s;
}

static void join(state *s) {
    if (s->running) pthread_join(s->thread, NULL);
    s->running = false;
}

static int return_result(lua_State *L, const state *s) {
    lua_pushstring(L, lua_tostring(s->lua, -1));
    return s->status == LUA_OK ? 1 : lua_error(L);
}

static int l_run(lua_State *L) {
    state *s = load_chunk(L);
    call_chunk(s);
    return return_result(L, s);
}

static int l_start(lua_State *L) {
    state *s = load_chunk(L);
    s->running = pthread_create(&s->thread, NULL, call_chunk, s) == 0;
    return s->running ? 0 : luaL_error(L, "cannot start a thread");
}

static int l_finish(lua_State *L) {
    state *s = luaL_checkudata(L, 1, STATE);
    luaL_argcheck(L, s->running, 1, "it is not running");
    join(s);
    return return_result(L, s);
}

static int l_close(lua_State *L) {
    state *s = luaL_checkudata(L, 1, STATE);
    join(s);
    if (s->lua) lua_close(s->lua);
    s->lua = NULL;
    return 0;
}

static int l_open(lua_State *L) {
    state *s = lua_newuserdatauv(L, sizeof *s, 0);
    *s = (state){.lua = luaL_newstate()};
    luaL_setmetatable(L, STATE);
    if (!s->lua) return luaL_error(L, "not enough memory");
    luaL_openlibs(s->lua);
    luaL_getsubtable(s->lua, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_pushcfunction(s->lua, luaopen_gibbous);
    lua_setfield(s->lua, -2, "gibbous");
    return 1;
}

int luaopen_states(lua_State *L) {
    static const luaL_Reg methods[] = {{"run", l_run},
                                       {"start", l_start},
                                       {"finish", l_finish},
                                       {"close", l_close},
                                       {"__close", l_close},
                                       {"__gc", l_close},
                                       {0}};
    luaL_newmetatable(L, STATE);
    luaL_setfuncs(L, methods, 0);
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, "__index");
    luaL_newlib(L, ((luaL_Reg[]){{"open", l_open}, {0}}));
    return 1;
}
