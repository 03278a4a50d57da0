/* ranks.c: the primitives behind gb.distributed. Their tensors are contiguous, on the host, and the caller's
 * own. */
#include <dlfcn.h>

#include "base/launcher.h"
#include "base/library.h"
#include "bind/bind.h"
#include "mpi/ranks.h"

/* A process is one rank, however many Lua states it has. */
static const gb_mpi_exports *mpi;
static int rank, size = 1;
static _Thread_local bool started_here; /* MPI may be called only from the thread that started it */

static gb_status start_mpi(void) {
    if (!gb_find_launcher().suits_open_mpi) return GB_OK;
    mpi = gb_open_sibling("libgibbous-mpi.so", "gb_mpi", true); /* Open MPI's plug-ins need its symbols */
    if (!mpi)
        return GB_FAIL("the MPI module is missing; install Open MPI (libopenmpi-dev) and build again (%s)",
                       dlerror());
    mpi->start(&rank, &size);
    started_here = true;
    return GB_OK;
}

/* Under a launcher that Open MPI cannot talk to, every process would take itself for the whole job. */
static gb_status join_job(void) {
    static bool tried;
    if (!tried) GB_TRY(start_mpi());
    tried = true;
    gb_launcher launcher = gb_find_launcher();
    if (size > 1 || launcher.ranks <= 1) return GB_OK;
    return GB_FAIL(
        "this process is one of %ld (%s), but cannot reach the others through its launcher; start the "
        "job with Open MPI's mpirun, or with srun --mpi=pmix",
        launcher.ranks, launcher.variable);
}

/* core.start_ranks() -> rank from 1, size */
static int l_start_ranks(lua_State *L) {
    static _Atomic bool joined;
    gb_check(L, gb_open_once(&joined, join_job));
    if (mpi && !started_here)
        gb_raise(L, "only the thread that made the first distributed call can make others");
    lua_pushinteger(L, rank + 1);
    lua_pushinteger(L, size);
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
