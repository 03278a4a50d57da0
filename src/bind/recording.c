/* recording.c: what every binding needs to know while a scan's step is being recorded. */
#include "bind/bind.h"

bool gb_is_recording(lua_State *L) { return gb_state(L)->recording != NULL; }

void gb_refuse_in_scan(lua_State *L, const char *action, const char *fix) {
    if (gb_is_recording(L))
        gb_raise(L, "cannot %s inside gb.scan, whose step is recorded once and replayed without Lua; %s",
                 action, fix);
}

void gb_note_made(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, gb_state(L)->recorder);
    lua_pushlightuserdata(L, lua_touserdata(L, -2));
    lua_pushvalue(L, -3);
    lua_rawset(L, -3);
    lua_pop(L, 1);
}
