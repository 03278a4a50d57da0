/* probe.c: lets specs call the generator's pieces with words that no seed is known to give. */
#include <lauxlib.h>
#include <math.h>

#include "shared/random.h"

/* probe.transforms(word) -> uniform and normal draws, in float32 and float64, with every input word equal to it
 */
static int l_transforms(lua_State *L) {
    gb_u32 word = (gb_u32)luaL_checkinteger(L, 1);
    gb_u64 wide = gb_join(word, word);
    lua_pushnumber(L, gb_uniform_f32(word));
    lua_pushnumber(L, gb_uniform_f64(wide));
    lua_pushnumber(L, gb_normal_f32(word, word, 0));
    lua_pushnumber(L, gb_normal_f64(wide, wide, 0));
    return 4;
}

int luaopen_probe(lua_State *L) {
    luaL_newlib(L, ((luaL_Reg[]){{"transforms", l_transforms}, {0}}));
    return 1;
}
