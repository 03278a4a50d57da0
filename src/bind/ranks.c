/* ranks.c: the primitives behind gb.distributed. Their tensors are contiguous, on the host, and the caller's
 * own. */
#include <dlfcn.h>
#include <stdlib.h>

#include "base/library.h"
#include "bind/bind.h"
#include "mpi/ranks.h"

static const gb_mpi_exports *mpi;
static int rank, size = 1;

/* core.start_ranks() -> rank from 1, size */
static int l_start_ranks(lua_State *L) {
    if (!mpi && (getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK"))) {
        mpi = gb_open_sibling("libgibbous-mpi.so", "gb_mpi", true); /* Open MPI's plug-ins need its symbols */
        if (!mpi)
            gb_raise(L, "the MPI module is missing; install Open MPI (libopenmpi-dev) and build again (%s)",
                     dlerror());
        mpi->start(&rank, &size);
    }
    lua_pushinteger(L, rank + 1), lua_pushinteger(L, size);
    return 2;
}

/* core.exchange(note) -> every rank's */
static int l_exchange(lua_State *L) {
    const char *note = luaL_checkstring(L, 1), *notes = mpi ? mpi->exchange(note) : note;
    lua_createtable(L, size, 0);
    for (int64_t i = 0; i < size; i++) lua_pushstring(L, notes + i * GB_NOTE_BYTES), lua_rawseti(L, -2, i + 1);
    return 1;
}

static const gb_tensor *buffer(lua_State *L, int index) {
    gb_flush(L);
    return gb_check_tensor(L, index, "x");
}

static int64_t bytes_of(const gb_tensor *t) { return gb_numel(&t->shape) * gb_dtype_size(t->dtype); }

/* core.all_reduce(x, operation) */
static int l_all_reduce(lua_State *L) {
    const gb_tensor *x = buffer(L, 1);
    int operation = luaL_checkoption(L, 2, NULL, (const char *[]){"sum", "prod", "min", "max", NULL});
    if (mpi) mpi->all_reduce(gb_data(x), gb_numel(&x->shape), x->dtype, operation);
    return 0;
}

/* core.broadcast(x, root) */
static int l_broadcast(lua_State *L) {
    const gb_tensor *x = buffer(L, 1);
    if (mpi) mpi->broadcast(gb_data(x), bytes_of(x), (int)luaL_checkinteger(L, 2) - 1);
    return 0;
}

/* core.collect(x, all, root): on the root, `all` has a row for each rank's x, which is under 2 GiB */
static int l_collect(lua_State *L) {
    const gb_tensor *x = buffer(L, 1), *all = buffer(L, 2);
    if (mpi) mpi->gather(gb_data(x), (int)bytes_of(x), gb_data(all), (int)luaL_checkinteger(L, 3) - 1);
    return 0;
}

void gb_open_ranks(lua_State *L) {
    gb_set_private(L, (luaL_Reg[]){{"start_ranks", l_start_ranks},
                                   {"exchange", l_exchange},
                                   {"all_reduce", l_all_reduce},
                                   {"broadcast", l_broadcast},
                                   {"collect", l_collect},
                                   {0}});
}
