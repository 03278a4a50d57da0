/* stream.c: the memory limit, and uploads that run beside a script. lua/gibbous/parallel/stream.lua puts them
 * together.
 */
#include "bind/bind.h"

/* gb.set_memory_limit(bytes or nil [, device]) */
static int l_set_memory_limit(lua_State *L) {
    int count = gb_check_arguments(L, 0, 2, NULL).count;
    gb_device *device = count == 2 ? gb_check_device(L, 2) : gb_option_device(L, 0, NULL);
    int64_t limit = lua_isnoneornil(L, 1) ? 0 : gb_check_integer(L, 1, "bytes");
    if (!lua_isnoneornil(L, 1) && limit < GB_LEAST_LIMIT)
        gb_raise_expected(L, 1, "bytes", "at least 2^20, or nil for no limit");
    gb_flush(L);
    gb_collect_fully(L);
    if (limit > 0 && device->pool.in_use > limit)
        gb_raise(L, "bytes must be at least the %lld in use on %s, got %lld; free tensors first",
                 (long long)device->pool.in_use, device->name, (long long)limit);
    device->pool.limit = limit;
    if (device->started) gb_trim_pool(device);
    return 0;
}

/* gb.memory_limit([device]) */
static int l_memory_limit(lua_State *L) { return lua_pushinteger(L, gb_capacity(gb_optional_device(L))), 1; }

/* core.is_mapped(x) */
static int l_is_mapped(lua_State *L) {
    return lua_pushboolean(L, gb_check_tensor(L, 1, "x")->storage->mapped), 1;
}

/* core.end_upload() */
static int l_end_upload(lua_State *L) {
    gb_storage **ends = gb_state(L)->uploading, *source = ends[0], *target = ends[1];
    if (!target) return 0;
    gb_device *device = target->device;
    gb_status status = device->started ? device->backend->end_upload(device) : GB_OK;
    gb_storage_release(source), gb_storage_release(target);
    ends[0] = ends[1] = NULL;
    gb_check(L, status);
    return 0;
}

/* core.begin_upload(from, to): contiguous and alike, on the host and on a GPU. It ends any earlier one. */
static int l_begin_upload(lua_State *L) {
    l_end_upload(L);
    gb_flush(L);
    const gb_tensor *from = gb_check_tensor(L, 1, "X"), *to = gb_check_tensor(L, 2, "a buffer");
    gb_device *device = gb_device_of(to);
    gb_check(L, device->backend->begin_upload(device, gb_data(to), gb_data(from),
                                              gb_numel(&from->shape) * gb_dtype_size(from->dtype)));
    device->context->uploading[0] = from->storage;
    device->context->uploading[1] = to->storage;
    from->storage->references++;
    to->storage->references++;
    return 0;
}

void gb_open_stream(lua_State *L) {
    gb_set_public(
        L, (luaL_Reg[]){{"set_memory_limit", l_set_memory_limit}, {"memory_limit", l_memory_limit}, {0}});
    gb_set_private(L, (luaL_Reg[]){{"is_mapped", l_is_mapped},
                                   {"begin_upload", l_begin_upload},
                                   {"end_upload", l_end_upload},
                                   {0}});
}
