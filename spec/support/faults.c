/* faults.c: makes allocations fail on request, counts the blocks that stay, and names the call that hangs.
 *
 * The module's calls to the C allocator are diverted by rewriting its table of imports, so the product has no
 * hooks, and a sanitizer's allocator stays underneath. */
#include <errno.h>
#include <lauxlib.h>
#include <link.h>
#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/util.h"
#include "bind/bind.h"

enum { NONE, TENSOR, C, LUA };

static struct {
    int kind;
    int64_t first, last; /* the requests that fail, from 1 */
    _Atomic int64_t requests;
} plan;

static bool refuses(int kind) {
    if (plan.kind != kind) return false;
    int64_t request = ++plan.requests;
    if (request < plan.first || request > plan.last) return false;
    errno = ENOMEM;
    return true;
}

static _Atomic int64_t blocks; /* that the module has taken, less those it has freed */

static void *counted(void *block) {
    blocks += block != NULL;
    return block;
}

static void *failing_malloc(size_t bytes) { return refuses(C) ? NULL : counted(malloc(bytes)); }
static void *failing_calloc(size_t count, size_t bytes) {
    return refuses(C) ? NULL : counted(calloc(count, bytes));
}

static void *failing_realloc(void *block, size_t bytes) {
    return !block ? failing_malloc(bytes) : refuses(C) ? NULL : realloc(block, bytes);
}

static int counting_memalign(void **block, size_t alignment, size_t bytes) {
    int error = posix_memalign(block, alignment, bytes);
    blocks += !error;
    return error;
}

static void *failing_mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset) {
    return refuses(C) ? MAP_FAILED : mmap(address, bytes, protection, flags, file, offset);
}

static void counting_free(void *block) {
    blocks -= block != NULL;
    free(block);
}

static const struct {
    const char *name;
    void *function;
} diversions[] = {{"malloc", failing_malloc},   {"calloc", failing_calloc},
                  {"realloc", failing_realloc}, {"mmap", failing_mmap},
                  {"free", counting_free},      {"posix_memalign", counting_memalign}};

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as integers
static bool divert_import(const char *name, uintptr_t slot) {
    uintptr_t page = sysconf(_SC_PAGESIZE);
    for (int i = 0; i < GB_COUNT(diversions); i++) {
        if (strcmp(name, diversions[i].name) != 0) continue;
        if (mprotect((void *)(slot - slot % page), page, PROT_READ | PROT_WRITE) != 0) return false;
        *(void **)slot = diversions[i].function;
    }
    return true;
}

/* The libraries behind the file formats allocate for the module, so they are diverted with it. libzip is not,
 * since it leaks when its own allocations fail. */
static bool divert_library(const char *name) {
    struct link_map *map;
    void *library = dlopen(name, RTLD_NOW);
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0) return false;
    uintptr_t entries[DT_NUM] = {0};
    for (const ElfW(Dyn) *d = map->l_ld; d->d_tag != DT_NULL; d++)
        if (d->d_tag < DT_NUM) entries[d->d_tag] = d->d_un.d_ptr;
    const ElfW(Sym) *symbols = (void *)entries[DT_SYMTAB];
    const int tables[2][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    for (int t = 0; t < 2; t++) {
        const ElfW(Rela) *imports = (void *)entries[tables[t][0]];
        for (size_t i = 0; i < entries[tables[t][1]] / sizeof *imports; i++)
            if (!divert_import((char *)entries[DT_STRTAB] + symbols[ELF64_R_SYM(imports[i].r_info)].st_name,
                               map->l_addr + imports[i].r_offset))
                return false;
    }
    return true;
}
// NOLINTEND(performance-no-int-to-ptr)

static const gb_backend *real_backend;

static gb_status failing_allocate(gb_device *device, int64_t bytes, void **block) {
    return refuses(TENSOR) ? GB_NO_MEMORY : real_backend->allocate(device, bytes, block);
}

static lua_Alloc real_lua_allocator;
static int64_t lua_growth, most_lua_growth = INT64_MAX;

static void *failing_lua_allocator(void *context, void *block, size_t before, size_t after) {
    int64_t growth = (int64_t)after - (block ? (int64_t)before : 0);
    if (growth > 0 && (refuses(LUA) || growth > most_lua_growth - gb_max(lua_growth, 0))) return NULL;
    lua_growth += growth;
    return real_lua_allocator(context, block, before, after);
}

/* faults.starve(kind, first, count, f) -> requests, ok, result: `count` requests fail, from the `first` that f
 * makes */
static int l_starve(lua_State *L) {
    int kind = luaL_checkoption(L, 1, NULL, (const char *[]){"none", "tensor", "c", "lua", NULL});
    plan.first = luaL_checkinteger(L, 2), plan.last = plan.first + luaL_checkinteger(L, 3) - 1;
    lua_settop(L, 4);
    gb_device *device;
    if (gb_default_device(gb_state(L), &device) != GB_OK) return luaL_error(L, "%s", gb_message());
    gb_trim_pool(device);
    static gb_backend failing;
    real_backend = device->backend, failing = *real_backend, failing.allocate = failing_allocate;
    device->backend = &failing;
    plan.requests = 0;
    plan.kind = kind;
    int status = lua_pcall(L, 0, 1, 0);
    device->backend = real_backend, plan.kind = NONE;
    gb_trim_pool(device);
    lua_pushinteger(L, plan.requests), lua_pushboolean(L, status == LUA_OK), lua_pushvalue(L, 4);
    return 3;
}

/* faults.blocks() -> a count that rises with each block that is kept, but for the CPU's plans and the pool's
 * lists */
static int l_blocks(lua_State *L) {
    int64_t count = blocks - 2 * gb_state(L)->counters.kernels_compiled;
    for (int i = 0; i < GB_SIZE_CLASSES; i++) count -= gb_host(L)->pool.bins[i].blocks != NULL;
    return lua_pushinteger(L, count), 1;
}

static char watched[512];

static void report_watched(int signal) {
    (void)!write(STDERR_FILENO, watched, strlen(watched));
    raise(signal);
}

/* faults.watch(label): until the next call, Lua's heap may grow by 256 MiB, and a crash or a hang prints the
 * label. faults.watch() ends that. */
static int l_watch(lua_State *L) {
    const char *label = luaL_optstring(L, 1, NULL);
    snprintf(watched, sizeof watched, "not ok - the process ended in %s\n", label ? label : "");
    if (!label) *watched = 0;
    lua_growth = 0, most_lua_growth = label ? 256 * GB_MIB : INT64_MAX;
    alarm(label ? 60 : 0);
    return 0;
}

/* Called by the sanitizers before their report. */
extern void __sanitizer_set_death_callback(void (*)(void)) __attribute__((weak)); // NOLINT
static void print_watched(void) { report_watched(0); }

int luaopen_faults(lua_State *L) {
    if (!(divert_library("gibbous.so") && divert_library("libcsv.so.3") && divert_library("libstb.so.0") &&
          divert_library("libz.so.1")))
        return luaL_error(L, "cannot divert the allocations of the module and its libraries");
    void *context;
    if (!real_lua_allocator)
        real_lua_allocator = lua_getallocf(L, &context), lua_setallocf(L, failing_lua_allocator, context);

    const struct sigaction once = {.sa_handler = report_watched, .sa_flags = SA_RESETHAND};
    const int signals[] = {SIGALRM, SIGABRT, SIGSEGV, SIGBUS, SIGFPE};
    if (__sanitizer_set_death_callback) __sanitizer_set_death_callback(print_watched);
    for (int i = 0; i < (__sanitizer_set_death_callback ? 1 : GB_COUNT(signals)); i++)
        sigaction(signals[i], &once, NULL);
    luaL_newlib(L, ((luaL_Reg[]){{"starve", l_starve}, {"blocks", l_blocks}, {"watch", l_watch}, {0}}));
    return 1;
}
