/* nn.c: the primitives behind gb.nn. The Lua code that calls them has checked the arguments.
 *
 * `windows` is a list of two lists, for rows and columns, each of the fields of gb_window_axis in order. */
#include "routines/nn/nn.h"
#include "bind/bind.h"
#include "ops/kernels.h"

static const gb_tensor *argument(lua_State *L, int index) { return gb_check_tensor(L, index, "an argument"); }

static gb_window_axis to_axis(lua_State *L, int windows, int axis) {
    lua_rawgeti(L, windows, axis);
    gb_shape s = gb_check_sizes(L, lua_gettop(L), lua_gettop(L), 0);
    lua_pop(L, 1);
    return (gb_window_axis){s.size[0], s.size[1], s.size[2], s.size[3], s.size[4]};
}

static gb_windows to_windows(lua_State *L, int index) {
    return (gb_windows){to_axis(L, index, 1), to_axis(L, index, 2)};
}

static gb_dtype float_type(const gb_tensor *a, const gb_tensor *b) {
    return a->dtype == GB_F64 || b->dtype == GB_F64 ? GB_F64 : GB_F32;
}

/* core.convolve(result, a, b, shape, windows, {images, channels, filters, groups, workspace}, tf32, method),
 * where `result` is "x", "w" or "y", and a and b follow it in that cycle */
static int l_convolve(lua_State *L) {
    const gb_tensor *a = argument(L, 2), *b = argument(L, 3);
    gb_shape shape = gb_check_sizes(L, 4, 4, 0), sizes = gb_check_sizes(L, 6, 6, 0);
    gb_convolution c = {.windows = to_windows(L, 5),
                        .images = sizes.size[0],
                        .channels = sizes.size[1],
                        .filters = sizes.size[2],
                        .groups = sizes.size[3],
                        .workspace = sizes.size[4],
                        .tf32 = lua_toboolean(L, 7),
                        .result = luaL_checkoption(L, 1, NULL, (const char *[]){"x", "w", "y", NULL}),
                        .dtype = float_type(a, b)};
    gb_conv_method method = luaL_checkoption(L, 8, NULL, (const char *[]){"auto", "cudnn", "unfold", NULL});
    gb_check(L, gb_check_together(b, a));
    gb_commit(L, gb_record_convolution(&c, method, a, b, gb_push_result(L, gb_device_of(a), c.dtype, &shape)));
    return 1;
}

/* Pushes a tensor like `t`, but for the sizes of its last two axes, and counts the planes. */
static const gb_tensor *push_planes(lua_State *L, const gb_tensor *t, gb_dtype dtype, int64_t rows,
                                    int64_t columns, int64_t *planes) {
    gb_shape shape = t->shape;
    shape.ndim -= 2;
    *planes = gb_numel(&shape);
    shape.size[shape.ndim++] = rows, shape.size[shape.ndim++] = columns;
    return gb_push_result(L, gb_device_of(t), dtype, &shape);
}

/* core.pool(x, windows, divisor): sums; or with no divisor, maxima */
static int l_pool(lua_State *L) {
    const gb_tensor *x = argument(L, 1);
    bool maximum = lua_isnoneornil(L, 3);
    gb_pooling p = {to_windows(L, 2), .divisor = lua_tonumber(L, 3)};
    const gb_tensor *y = push_planes(L, x, float_type(x, x), p.windows.y.count, p.windows.x.count, &p.planes);
    gb_commit(L, gb_record_pool(&p, maximum, x, y));
    return 1;
}

/* core.unpool(delta, windows, divisor) for sums, and core.unpool(delta, windows, x) for maxima */
static int l_unpool(lua_State *L) {
    const gb_tensor *delta = argument(L, 1), *x = gb_to_tensor(L, 3);
    gb_pooling p = {to_windows(L, 2), .divisor = lua_tonumber(L, 3)};
    const gb_tensor *dx =
        push_planes(L, delta, float_type(delta, x ? x : delta), p.windows.y.size, p.windows.x.size, &p.planes);
    gb_commit(L, gb_record_unpool(&p, delta, x, dx));
    return 1;
}

/* core.has_cudnn(device) */
static int l_has_cudnn(lua_State *L) {
    lua_pushboolean(L, gb_check_device(L, 1)->backend->kernels->has_cudnn());
    return 1;
}

void gb_open_nn(lua_State *L) {
    gb_set_private(
        L,
        (luaL_Reg[]){
            {"convolve", l_convolve}, {"pool", l_pool}, {"unpool", l_unpool}, {"has_cudnn", l_has_cudnn}, {0}});
}
