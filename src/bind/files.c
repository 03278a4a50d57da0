/* files.c: hands the readers and writers of io/ to lua/gibbous/files.lua, which picks one by the file's name.
 */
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

void gb_open_files(lua_State *L) {
    gb_set_private(L, (luaL_Reg[]){{"read_npy", l_read_npy},
                                   {"read_idx", l_read_idx},
                                   {"write_npy", l_write_npy},
                                   {"write_png", l_write_png},
                                   {0}});
}
