/* image.c: the primitives behind gb.image. The Lua code that calls them has checked the arguments and brought
 * them to the shapes in routines/image/image.h. */
#include "routines/image/image.h"
#include "bind/bind.h"
#include "ops/routines.h"
#include "base/util.h"

static const gb_tensor *argument(lua_State *L, int index) { return gb_check_tensor(L, index, "an argument"); }

static gb_dtype check_dtype(lua_State *L, int index) {
    gb_dtype dtype;
    if (!gb_to_dtype(L, index, &dtype)) gb_raise_expected(L, index, "dtype", "a type");
    return dtype;
}

static gb_status run_convolve(gb_device *device, const gb_call *c) {
    return device->backend->image->convolve(device, &c->tensors[0], &c->tensors[1], &c->tensors[2]);
}

static gb_status run_stencil(gb_device *device, const gb_call *c) {
    return device->backend->image->stencil(device, &c->tensors[0], &c->tensors[1], &c->tensors[2]);
}

/* (x, taps, dtype) -> x filtered, in that type */
static int push_filtered(lua_State *L, const char *name, gb_status (*run)(gb_device *, const gb_call *)) {
    const gb_tensor *x = argument(L, 1), *taps = argument(L, 2);
    gb_dtype dtype = check_dtype(L, 3);
    const gb_tensor *out = gb_push_result(L, gb_device_of(x), dtype, &x->shape);
    gb_commit(L, gb_record_call(&(gb_call){name, run, 2, 3, {*x, *taps, *out}},
                                (gb_dtype[]){dtype, gb_max(dtype, GB_F32)}));
    return 1;
}

static int l_convolve(lua_State *L) { return push_filtered(L, "convolve", run_convolve); }
static int l_stencil(lua_State *L) { return push_filtered(L, "stencil", run_stencil); }

static gb_status run_blur5(gb_device *device, const gb_call *c) {
    return device->backend->image->blur5(device, &c->tensors[0], (int)c->parameters[0].i64, &c->tensors[1]);
}

/* core.image_blur5(x, step, dtype) */
static int l_blur5(lua_State *L) {
    const gb_tensor *x = argument(L, 1);
    int64_t step = luaL_checkinteger(L, 2);
    gb_dtype dtype = check_dtype(L, 3);
    gb_shape shape = x->shape;
    for (int axis = 1; axis <= 2; axis++) shape.size[axis] = gb_ceil_div(shape.size[axis], step);
    const gb_tensor *out = gb_push_result(L, gb_device_of(x), dtype, &shape);
    gb_commit(L, gb_record_call(&(gb_call){"blur5", run_blur5, 1, 2, {*x, *out}, {{step}}}, &dtype));
    return 1;
}

static gb_status run_resample(gb_device *device, const gb_call *c) {
    const gb_tensor *t = c->tensors;
    return device->backend->image->resample(device, &t[0], (gb_places){&t[1], &t[2]}, (gb_places){&t[3], &t[4]},
                                            c->parameters[0].f64, &t[5]);
}

/* core.image_resample(x, rows, their weights, columns, their weights, fill, dtype) */
static int l_resample(lua_State *L) {
    gb_call call = {"resample", run_resample, 5, 6, .parameters = {{.f64 = luaL_checknumber(L, 6)}}};
    for (int i = 0; i < call.inputs; i++) call.tensors[i] = *argument(L, i + 1);
    gb_dtype dtype = check_dtype(L, 7), real = gb_max(dtype, GB_F32);
    gb_shape shape = call.tensors[0].shape;
    shape.size[1] = call.tensors[1].shape.size[1], shape.size[2] = call.tensors[3].shape.size[1];
    call.tensors[5] = *gb_push_result(L, gb_device_of(&call.tensors[0]), dtype, &shape);
    gb_commit(L, gb_record_call(&call, (gb_dtype[]){dtype, GB_I64, real, GB_I64, real}));
    return 1;
}

static gb_status run_integral(gb_device *device, const gb_call *c) {
    return device->backend->image->integral(device, &c->tensors[0], &c->tensors[1], &c->tensors[2]);
}

/* core.image_integral(planes, above) */
static int l_integral(lua_State *L) {
    const gb_tensor *x = argument(L, 1), *above = argument(L, 2);
    gb_shape shape = x->shape;
    shape.size[1]++, shape.size[2]++;
    const gb_tensor *out = gb_push_result(L, gb_device_of(x), GB_F64, &shape);
    gb_dtype dtype = x->dtype == GB_U8 || x->dtype == GB_F32 ? x->dtype : GB_F64;
    gb_commit(L, gb_record_call(&(gb_call){"integral", run_integral, 2, 3, {*x, *above, *out}},
                                (gb_dtype[]){dtype, GB_F64}));
    return 1;
}

/* core.image_limits() -> the widest stencil's radius, and the rows in a band of an integral image */
static int l_limits(lua_State *L) {
    lua_pushinteger(L, GB_STENCIL_RADIUS), lua_pushinteger(L, GB_INTEGRAL_BAND);
    return 2;
}

void gb_open_image(lua_State *L) {
    gb_set_private(L, (luaL_Reg[]){{"image_convolve", l_convolve},
                                   {"image_stencil", l_stencil},
                                   {"image_blur5", l_blur5},
                                   {"image_resample", l_resample},
                                   {"image_integral", l_integral},
                                   {"image_limits", l_limits},
                                   {0}});
}
