/* create.c: new tensors, from a shape or from nested tables. */
#include <inttypes.h>
#include <string.h>

#include "bind/bind.h"

#define PLACEMENT "dtype, device"

static int push_filled(lua_State *L, const gb_shape *shape, gb_dtype dtype, gb_device *device, gb_value value) {
    gb_commit(L, gb_record_copy(value, gb_push_result(L, device, dtype, shape)));
    return 1;
}

const gb_tensor *gb_push_empty(lua_State *L, gb_device *device, gb_dtype dtype, const gb_shape *shape) {
    if (dtype != GB_BOOL)
        return (gb_is_recording(L) ? gb_push_result : gb_push_allocated)(L, device, dtype, shape);
    push_filled(L, shape, dtype, device, gb_integer(0)); /* a bool is always 0 or 1 */
    return gb_to_tensor(L, -1);
}

static int l_empty(lua_State *L) {
    gb_arguments a = gb_check_arguments(L, 0, INT32_MAX, PLACEMENT);
    gb_shape shape = gb_check_sizes(L, 1, a.count, 0);
    gb_dtype dtype = gb_option_dtype(L, a.options, GB_F32);
    gb_device *device = gb_option_device(L, a.options, NULL);
    gb_push_empty(L, device, dtype, &shape);
    return 1;
}

static int push_constant(lua_State *L, int value) {
    gb_arguments a = gb_check_arguments(L, 0, INT32_MAX, PLACEMENT);
    gb_shape shape = gb_check_sizes(L, 1, a.count, 0);
    return push_filled(L, &shape, gb_option_dtype(L, a.options, GB_F32), gb_option_device(L, a.options, NULL),
                       gb_integer(value));
}

static int push_constant_like(lua_State *L, int value) {
    gb_arguments a = gb_check_arguments(L, 1, 1, PLACEMENT);
    const gb_tensor *x = gb_check_tensor(L, 1, "x");
    return push_filled(L, &x->shape, gb_option_dtype(L, a.options, x->dtype),
                       gb_option_device(L, a.options, gb_device_of(x)), gb_integer(value));
}

static int l_zeros(lua_State *L) { return push_constant(L, 0); }
static int l_ones(lua_State *L) { return push_constant(L, 1); }
static int l_zeros_like(lua_State *L) { return push_constant_like(L, 0); }
static int l_ones_like(lua_State *L) { return push_constant_like(L, 1); }

/* gb.full(shape, value, options) */
static int l_full(lua_State *L) {
    gb_arguments a = gb_check_arguments(L, 2, 2, PLACEMENT);
    gb_shape shape = gb_check_sizes(L, 1, 1, 0);
    gb_value value = gb_check_value(L, 2, "value");
    gb_dtype dtype = value.tensor || value.dtype == GB_BOOL ? value.dtype : GB_F32;
    gb_device *device = gb_option_device(L, a.options, value.tensor ? gb_device_of(value.tensor) : NULL);
    return push_filled(L, &shape, gb_option_dtype(L, a.options, dtype), device, value);
}

/* core.positions(shape, device, axis) -> each element's position from 0: along the axis, or else flat */
static int l_positions(lua_State *L) {
    gb_shape shape = gb_check_sizes(L, 1, 1, 0);
    gb_device *device = lua_isnoneornil(L, 2) ? gb_option_device(L, 0, NULL) : gb_check_device(L, 2);
    gb_tensor along_axis = {.shape = shape};
    bool is_flat = lua_isnoneornil(L, 3);
    if (!is_flat) along_axis.stride[gb_check_axis(L, 3, shape.ndim)] = 1;
    const gb_tensor *out = gb_push_result(L, device, GB_I64, &shape);
    gb_commit(L, gb_record_copy(gb_positions(is_flat ? out : &along_axis), out));
    return 1;
}

/* Reading nested tables. `at` is the path to the value on top of the stack. */
typedef struct {
    const gb_tensor *out;
    char *next;
    gb_shape at;
} reader;

static const char *push_path(lua_State *L, const reader *r) {
    lua_pushliteral(L, "data");
    for (int i = 0; i < r->at.ndim; i++)
        lua_pushfstring(L, "[%I]", (lua_Integer)r->at.size[i]), lua_concat(L, 2);
    return lua_tostring(L, -1);
}

static void read_element(lua_State *L, reader *r) {
    int index = lua_gettop(L);
    if (lua_type(L, index) != LUA_TNUMBER && !lua_isboolean(L, index))
        gb_raise_expected(L, index, push_path(L, r),
                          gb_is_tensor(L, index) ? "a number (gb.stack joins tensors)" : "a number");
    gb_value x = gb_check_value(L, index, "data");
    if (!gb_fits(x.number, x.dtype, r->out->dtype))
        gb_raise_expected(L, index, push_path(L, r),
                          lua_pushfstring(L, "in the range of %s", gb_dtypes[r->out->dtype].name));
    gb_scalar element = gb_convert(x.number, x.dtype, r->out->dtype);
    memcpy(r->next, &element, gb_dtype_size(r->out->dtype));
    r->next += gb_dtype_size(r->out->dtype);
}

/* One table may stand in many places, so a few can nest to more than could ever be visited. */
static void check_table_count(lua_State *L, const gb_shape *shape) {
    double tables = 1;
    for (int axis = 0; axis + 1 < shape->ndim; axis++) tables *= (double)shape->size[axis];
    if (tables > INT32_MAX)
        gb_raise(L, "data must have at most %d innermost tables, got shape %s", INT32_MAX,
                 gb_describe(shape).text);
}

static void read_nested(lua_State *L, reader *r) {
    int axis = r->at.ndim, index = lua_gettop(L);
    if (axis == r->out->shape.ndim) {
        read_element(L, r);
        return;
    }
    int64_t size = r->out->shape.size[axis];
    if (!lua_istable(L, index))
        gb_raise_expected(L, index, push_path(L, r), "a table, as the first at its depth is");
    if ((int64_t)lua_rawlen(L, index) != size)
        gb_raise(L, "%s must have %" PRId64 " entries, as the first at its depth has, got %" PRId64,
                 push_path(L, r), size, (int64_t)lua_rawlen(L, index));
    if (size == 0 && (lua_pushnil(L), lua_next(L, index)))
        gb_raise(L, "%s must be a list, got a table with other keys", push_path(L, r));
    if (axis == 0) check_table_count(L, &r->out->shape);
    r->at.ndim++;
    for (r->at.size[axis] = 1; r->at.size[axis] <= size; r->at.size[axis]++, lua_pop(L, 1)) {
        lua_rawgeti(L, index, r->at.size[axis]);
        read_nested(L, r);
    }
    r->at.ndim--;
}

/* Follows the first entries down. Booleans there make the tensor bool. */
static gb_shape measure_nested(lua_State *L, gb_dtype *dtype) {
    gb_shape shape = {0};
    for (lua_pushvalue(L, 1); lua_istable(L, -1); lua_rawgeti(L, -1, 1), lua_remove(L, -2)) {
        if (shape.ndim == GB_MAX_AXES)
            gb_raise(L, "a tensor has at most %d axes, and data nests deeper", GB_MAX_AXES);
        shape.size[shape.ndim++] = (int64_t)lua_rawlen(L, -1);
    }
    *dtype = lua_isboolean(L, -1) ? GB_BOOL : GB_F32;
    lua_pop(L, 1);
    return shape;
}

/* gb.tensor(data, options) */
static int l_tensor(lua_State *L) {
    gb_arguments a = gb_check_arguments(L, 1, 1, PLACEMENT);
    if (gb_is_recording(L) &&
        !gb_is_tensor(L, 1)) { /* made once, and copied at each step in case the step changes it */
        lua_pushcfunction(L, l_tensor);
        lua_insert(L, 1);
        gb_call_unrecorded(L);
        const gb_tensor *constant = gb_to_tensor(L, -1);
        gb_push_converted(L, constant, gb_device_of(constant), constant->dtype);
        return 1;
    }
    const gb_tensor *source = gb_to_tensor(L, 1);
    if (source) {
        gb_push_converted(L, source, gb_option_device(L, a.options, gb_device_of(source)),
                          gb_option_dtype(L, a.options, source->dtype));
        return 1;
    }
    gb_dtype dtype;
    gb_shape shape = measure_nested(L, &dtype);
    gb_device *device = gb_option_device(L, a.options, NULL);
    const gb_tensor *out = gb_push_allocated(L, gb_host(L), gb_option_dtype(L, a.options, dtype), &shape);
    luaL_checkstack(L, GB_MAX_AXES + LUA_MINSTACK, "reading nested tables");
    lua_pushvalue(L, 1);
    read_nested(L, &(reader){.out = out, .next = gb_data(out)});
    lua_pop(L, 1);
    if (!gb_is_host(device)) gb_push_converted(L, out, device, out->dtype);
    return 1;
}

void gb_open_create(lua_State *L) {
    gb_set_public(L, (luaL_Reg[]){{"tensor", l_tensor},
                                  {"empty", l_empty},
                                  {"zeros", l_zeros},
                                  {"ones", l_ones},
                                  {"full", l_full},
                                  {"zeros_like", l_zeros_like},
                                  {"ones_like", l_ones_like},
                                  {0}});
    gb_set_private(L, (luaL_Reg[]){{"positions", l_positions}, {0}});
}
