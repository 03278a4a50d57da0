/* clusters.c: the parts of clustering that the host runs or directs. The Lua code has checked the arguments and
 * converted their types. */
#include "bind/bind.h"
#include "routines/clusters/leiden.h"
#include "routines/clusters/linkage.h"
#include "routines/clusters/lloyd.h"

static void *push_host_array(lua_State *L, gb_dtype dtype, gb_shape shape) {
    return gb_data(gb_push_allocated(L, gb_host(L), dtype, &shape));
}

/* core.leiden(starts, targets, weights, resolution, iterations, seed) -> communities from 0, on the host */
static int l_leiden(lua_State *L) {
    gb_leiden_settings settings = {luaL_checknumber(L, 4), luaL_checkinteger(L, 5), luaL_checkinteger(L, 6)};
    const gb_tensor *starts = gb_push_on_host(L, 1);
    const gb_tensor *targets = gb_push_on_host(L, 2);
    const gb_tensor *weights = gb_push_on_host(L, 3);
    int64_t vertices = starts->shape.size[0] - 1;
    int64_t *communities = push_host_array(L, GB_I64, (gb_shape){1, {vertices}});
    gb_triangle graph = {vertices, gb_data(starts), gb_data(targets), gb_data(weights)};
    gb_check(L, gb_leiden(&graph, settings, communities));
    return 1;
}

/* core.linkage(points, rows, method, keeps_distances) -> merges, heights, sizes, order, on the host */
static int l_linkage(lua_State *L) {
    static const char *const methods[] = {"single", "complete", "average", "ward", NULL};
    gb_flush(L);
    const gb_tensor *points = gb_check_tensor(L, 1, "points");
    int64_t n = luaL_checkinteger(L, 2);
    gb_linkage_method method = luaL_checkoption(L, 3, NULL, methods);
    double *distances = NULL;
    if (lua_toboolean(L, 4)) {
        distances = gb_data(gb_push_allocated(L, gb_device_of(points), GB_F64, &(gb_shape){2, {n, n}}));
        lua_toclose(L, -1);
    }
    gb_tree tree;
    tree.merges = push_host_array(L, GB_I64, (gb_shape){2, {n - 1, 2}});
    tree.heights = push_host_array(L, GB_F64, (gb_shape){1, {n - 1}});
    tree.sizes = push_host_array(L, GB_I64, (gb_shape){1, {n - 1}});
    tree.order = push_host_array(L, GB_I64, (gb_shape){1, {n}});
    gb_check(L, gb_link_rows(method, points, n, distances, tree));
    return 4;
}

static int l_linkage_slot_block(lua_State *L) {
    lua_pushinteger(L, GB_SLOT_BLOCK);
    return 1;
}

/* Collects garbage if a call lacked memory, and says whether to call it again. */
static bool made_room(lua_State *L, gb_status status) {
    if (status == GB_NO_MEMORY) gb_collect_fully(L);
    return status == GB_NO_MEMORY;
}

/* core.nearest_centers(rows, centers) -> labels, squares, for tensors on the host */
static int l_nearest_centers(lua_State *L) {
    const gb_tensor *rows = gb_push_on_host(L, 1);
    const gb_tensor *centers = gb_push_on_host(L, 2);
    gb_shape shape = {1, {rows->shape.size[0]}};
    int64_t *labels = push_host_array(L, GB_I64, shape);
    double *squares = push_host_array(L, GB_F64, shape);
    gb_status status = gb_nearest_centers(rows, centers, labels, squares);
    if (made_room(L, status)) status = gb_nearest_centers(rows, centers, labels, squares);
    gb_check(L, status);
    return 2;
}

/* core.total_by_label(rows, labels, k) -> totals, for tensors on the host */
static int l_total_by_label(lua_State *L) {
    int64_t k = luaL_checkinteger(L, 3);
    const gb_tensor *rows = gb_push_on_host(L, 1);
    const gb_tensor *labels = gb_push_on_host(L, 2);
    double *totals = push_host_array(L, GB_F64, (gb_shape){2, {k, rows->shape.size[1] + 1}});
    gb_status status = gb_total_by_label(rows, gb_data(labels), k, totals);
    if (made_room(L, status)) status = gb_total_by_label(rows, gb_data(labels), k, totals);
    gb_check(L, status);
    return 1;
}

void gb_open_clusters(lua_State *L) {
    gb_set_private(L, (luaL_Reg[]){{"leiden", l_leiden},
                                   {"linkage", l_linkage},
                                   {"nearest_centers", l_nearest_centers},
                                   {"total_by_label", l_total_by_label},
                                   {"linkage_slot_block", l_linkage_slot_block},
                                   {0}});
}
