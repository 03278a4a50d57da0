/* files.c: hands the readers and writers of io/ to lua/gibbous/files.lua, which picks one by the file's name.
 */
#include <string.h>

#include "bind/bind.h"
#include "io/io.h"

static gb_status read_file(const char *path, gb_reader *read, gb_tensor *t) {
    gb_input input;
    GB_TRY(gb_open_input(&input, path));
    gb_status status = read(&input, t);
    gb_close_input(&input);
    return status;
}

static int push_file(lua_State *L, gb_reader *read) {
    const char *path = gb_check_string(L, 1, "path");
    gb_refuse_in_scan(L, "load a file", "load it before the scan");
    gb_pace_collector(L, 0);
    gb_status status = read_file(path, read, gb_push_unset(L));
    if (status == GB_NO_MEMORY) {
        gb_collect_fully(L);
        status = read_file(path, read, gb_push_unset(L));
    }
    if (status != GB_OK) gb_raise(L, "cannot read %s: %s", path, gb_message());
    return 1;
}

static int write_file(lua_State *L, gb_writer *write) {
    const char *path = gb_check_string(L, 1, "path");
    if (gb_write_file(path, write, gb_push_on_host(L, 2)) != GB_OK)
        gb_raise(L, "cannot write %s: %s", path, gb_message());
    return 0;
}

static int l_read_npy(lua_State *L) { return push_file(L, gb_read_npy); }
static int l_read_idx(lua_State *L) { return push_file(L, gb_read_idx); }
static int l_write_npy(lua_State *L) { return write_file(L, gb_write_npy); }
static int l_write_png(lua_State *L) { return write_file(L, gb_write_png); }

static gb_status write_raw(FILE *file, const gb_tensor *t) {
    return fwrite(gb_data(t), 1, gb_numel(&t->shape), file), GB_OK;
}

/* core.from_bytes(string, dtype) -> a vector on the CPU */
static int l_from_bytes(lua_State *L) {
    size_t length;
    const char *bytes = luaL_checklstring(L, 1, &length);
    gb_dtype dtype = GB_U8;
    gb_to_dtype(L, 2, &dtype);
    const gb_tensor *t =
        gb_push_allocated(L, gb_host(), dtype, &(gb_shape){1, {(int64_t)length / gb_dtype_size(dtype)}});
    memcpy(gb_data(t), bytes, t->storage->bytes);
    return 1;
}

/* core.to_bytes(x) -> its elements, in order */
static int l_to_bytes(lua_State *L) {
    const gb_tensor *t = gb_push_on_host(L, 1);
    lua_pushlstring(L, gb_data(t), gb_numel(&t->shape) * gb_dtype_size(t->dtype));
    return 1;
}

/* core.write_bytes(path, string) */
static int l_write_bytes(lua_State *L) {
    lua_settop(L, 2);
    lua_pushcfunction(L, l_from_bytes);
    lua_insert(L, 2);
    lua_call(L, 1, 1);
    return write_file(L, write_raw);
}

void gb_open_files(lua_State *L) {
    gb_set_private(L, (luaL_Reg[]){{"read_npy", l_read_npy},
                                   {"read_idx", l_read_idx},
                                   {"write_npy", l_write_npy},
                                   {"write_png", l_write_png},
                                   {"from_bytes", l_from_bytes},
                                   {"to_bytes", l_to_bytes},
                                   {"write_bytes", l_write_bytes},
                                   {0}});
}
