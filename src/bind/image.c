#include "bind/bind.h"

void gb_open_image(lua_State *L) {}
