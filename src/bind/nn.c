#include "bind/bind.h"

void gb_open_nn(lua_State *L) {}
