/* dia.c: the primitives behind gb.dia. The Lua code that calls them has checked the arguments and brought them
 * to the shapes in routines/dia/dia.h. A destination is contiguous, and gives the type to compute in. */
#include "routines/dia/dia.h"

#include <zlib.h>

#include "bind/bind.h"
#include "ops/routines.h"

enum { ROW_FACTOR, ALPHA, BETA, TRANSPOSE }; /* a call's parameters */

/* (offsets, first, second, out, row_factor, options, transpose). `options` may have out, alpha and beta. */
static int record(lua_State *L, const char *name, gb_status (*run)(gb_device *, const gb_call *)) {
    gb_call call = {name, run, 3, 4};
    for (int i = 0; i < call.count; i++) call.tensors[i] = *gb_check_tensor(L, i + 1, "an argument");
    call.parameters[ROW_FACTOR].i64 = luaL_checkinteger(L, 5);
    call.parameters[TRANSPOSE].i64 = lua_toboolean(L, 7);
    gb_blend blend = gb_option_blend(L, 6, gb_push_option(L, 6, "out"));
    call.parameters[ALPHA].f64 = blend.alpha, call.parameters[BETA].f64 = blend.beta;
    gb_dtype dtype = call.tensors[3].dtype;
    gb_commit(L, gb_record_call(&call, (gb_dtype[]){GB_I64, dtype, dtype}));
    return 0;
}

static gb_status run_multiply(gb_device *device, const gb_call *c) {
    const gb_tensor *x = &c->tensors[2], *out = &c->tensors[3];
    bool transpose = c->parameters[TRANSPOSE].i64;
    gb_dia matrix = {&c->tensors[1], &c->tensors[0], (transpose ? x : out)->shape.size[1],
                     (transpose ? out : x)->shape.size[1], c->parameters[ROW_FACTOR].i64};
    return device->backend->dia->multiply(device, &matrix, transpose, x, c->parameters[ALPHA].f64,
                                          c->parameters[BETA].f64, out);
}

/* core.dia_multiply(offsets, values, x, out, row_factor, options, transpose) */
static int l_multiply(lua_State *L) { return record(L, "dia_multiply", run_multiply); }

static gb_status run_sample_product(gb_device *device, const gb_call *c) {
    const gb_tensor *a = &c->tensors[1], *b = &c->tensors[2];
    gb_dia out = {&c->tensors[3], &c->tensors[0], a->shape.size[1], b->shape.size[1],
                  c->parameters[ROW_FACTOR].i64};
    return device->backend->dia->sample_product(device, a, b, c->parameters[ALPHA].f64, c->parameters[BETA].f64,
                                                &out);
}

/* core.dia_sample_product(offsets, a, b, values, row_factor, options) */
static int l_sample_product(lua_State *L) { return record(L, "dia_sample_product", run_sample_product); }

/* core.dia_checksum(strings...) -> the CRC-32 of them all, one after another */
static int l_checksum(lua_State *L) {
    uLong sum = 0;
    for (int i = 1; i <= lua_gettop(L); i++) {
        size_t length;
        const char *bytes = luaL_checklstring(L, i, &length);
        sum = crc32_z(sum, (const Bytef *)bytes, length);
    }
    lua_pushinteger(L, (lua_Integer)sum);
    return 1;
}

void gb_open_dia(lua_State *L) {
    gb_set_private(L, (luaL_Reg[]){{"dia_multiply", l_multiply},
                                   {"dia_sample_product", l_sample_product},
                                   {"dia_checksum", l_checksum},
                                   {0}});
}
