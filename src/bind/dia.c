#include "bind/bind.h"

void gb_open_dia(lua_State *L) {}
