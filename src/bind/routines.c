/* routines.c: the primitives behind selection, sorting, factorisations, neighbours and maps. The Lua code that
 * calls them has checked the arguments and brought them to the shapes in base/device.h. */
#include "ops/routines.h"
#include "bind/bind.h"

static const gb_tensor *argument(lua_State *L, int index) { return gb_check_tensor(L, index, "an argument"); }

static const gb_tensor *push_like(lua_State *L, const gb_tensor *t, gb_dtype dtype) {
    return gb_push_result(L, gb_device_of(t), dtype, &t->shape);
}

/* core.gather(x, axis, indices, allow_negative): x and indices have as many axes, and broadcast off `axis` */
static int l_gather(lua_State *L) {
    const gb_tensor *x = argument(L, 1), *indices = argument(L, 3);
    int axis = gb_check_axis(L, 2, x->shape.ndim);
    bool allow_negative = lua_toboolean(L, 4);
    gb_shape shape = x->shape;
    shape.size[axis] = 1;
    gb_check(L, gb_broadcast(&shape, &indices->shape));
    gb_commit(L, gb_record_gather(x, axis, indices, allow_negative,
                                  gb_push_result(L, gb_device_of(x), x->dtype, &shape)));
    return 1;
}

/* core.scatter(target, indices, source, add) */
static int l_scatter(lua_State *L) {
    gb_commit(L, gb_record_scatter(argument(L, 2), argument(L, 3), lua_toboolean(L, 4), argument(L, 1)));
    return 0;
}

/* core.argsort(x, descending) */
static int l_argsort(lua_State *L) {
    const gb_tensor *x = argument(L, 1);
    bool descending = lua_toboolean(L, 2);
    gb_commit(L, gb_record_argsort(x, descending, push_like(L, x, GB_I64)));
    return 1;
}

/* core.cumsum(x, exclusive) */
static int l_cumsum(lua_State *L) {
    const gb_tensor *x = argument(L, 1);
    bool exclusive = lua_toboolean(L, 2);
    gb_commit(L, gb_record_cumsum(x, exclusive, push_like(L, x, gb_is_float(x->dtype) ? x->dtype : GB_I64)));
    return 1;
}

/* core.searchsorted(sorted, values, right) */
static int l_searchsorted(lua_State *L) {
    const gb_tensor *sorted = argument(L, 1), *values = argument(L, 2);
    bool right = lua_toboolean(L, 3);
    gb_commit(L, gb_record_searchsorted(sorted, values, right, push_like(L, values, GB_I64)));
    return 1;
}

/* core.factorize(kind, a, b, values) -> LAPACK's info */
static int l_factorize(lua_State *L) {
    static const char *const kinds[] = {"solve", "cholesky", "eigh", "svd", NULL};
    gb_factoring f = {luaL_checkoption(L, 1, NULL, kinds), argument(L, 2), argument(L, 3), argument(L, 4)};
    f.info = gb_push_result(L, gb_device_of(f.a), GB_I32, &(gb_shape){0});
    gb_commit(L, gb_record_factoring(&f));
    gb_push_element(L, f.info);
    return 1;
}

/* core.knn_build(points, frame) -> index */
static int l_knn_build(lua_State *L) {
    const gb_tensor *points = argument(L, 1), *frame = argument(L, 2);
    gb_device *device = gb_device_of(points);
    gb_shape bytes = {1, {device->backend->knn_index_bytes(points->shape.size[0], points->shape.size[1])}};
    gb_commit(L, gb_record_knn_build(points, frame, gb_push_result(L, device, GB_U8, &bytes)));
    return 1;
}

/* core.knn_search(points, frame, index, queries, k, exclude_self, metric) -> squares, neighbors */
static int l_knn_search(lua_State *L) {
    gb_knn_query q = {argument(L, 1), argument(L, 2), argument(L, 3), argument(L, 4),
                      .exclude_self = lua_toboolean(L, 6)};
    q.metric =
        luaL_checkoption(L, 7, "euclidean", (const char *[]){"euclidean", "manhattan", "chebyshev", NULL});
    gb_shape shape = {2, {q.queries->shape.size[0], luaL_checkinteger(L, 5)}};
    q.squares = gb_push_result(L, gb_device_of(q.points), GB_F64, &shape);
    q.neighbors = gb_push_result(L, gb_device_of(q.points), GB_I64, &shape);
    gb_commit(L, gb_record_knn_search(&q));
    return 2;
}

/* core.som_online(weights, grid, samples, order, rate, sigma, radius, gaps, neighborhood, height, width) */
static int l_som_online(lua_State *L) {
    gb_som_run run = {argument(L, 1), argument(L, 2), argument(L, 3), argument(L, 4),
                      argument(L, 5), argument(L, 6), argument(L, 7)};
    static const char *const neighborhoods[] = {"gaussian", "bubble", "triangle", "mexican_hat", NULL};
    run.gaps = lua_toboolean(L, 8);
    run.form = (gb_som_form){luaL_checkoption(L, 9, NULL, neighborhoods), isfinite(luaL_checknumber(L, 10)),
                             luaL_checknumber(L, 10), luaL_checknumber(L, 11)};
    gb_commit(L, gb_record_som_online(&run));
    return 0;
}

/* core.together(a, b): refuses tensors on different devices */
static int l_together(lua_State *L) {
    gb_check(L, gb_check_together(argument(L, 2), argument(L, 1)));
    return 0;
}

void gb_open_routines(lua_State *L) {
    gb_set_private(L, (luaL_Reg[]){{"gather", l_gather},
                                   {"scatter", l_scatter},
                                   {"argsort", l_argsort},
                                   {"cumsum", l_cumsum},
                                   {"searchsorted", l_searchsorted},
                                   {"factorize", l_factorize},
                                   {"knn_build", l_knn_build},
                                   {"knn_search", l_knn_search},
                                   {"som_online", l_som_online},
                                   {"together", l_together},
                                   {0}});
}
