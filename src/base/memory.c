#include "base/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/context.h"
#include "base/util.h"

#define MOST_RESERVED_BYTES (256 * GB_MIB)

bool gb_is_pooling(void) {
    static _Atomic int on = -1;
    if (on < 0) {
        const char *setting = getenv("GIBBOUS_POOL");
        on = !setting || *setting != '0';
    }
    return on;
}

/* Rounds `bytes` up to one of eight sizes in each doubling, and returns that size's number. */
static int size_class(int64_t *bytes) {
    int shift = gb_bits_for(gb_max(*bytes, 512)) - 4;
    int64_t steps = ((gb_max(*bytes, 512) - 1) >> shift) + 1; /* 9 to 16 */
    *bytes = gb_is_pooling() ? steps << shift : gb_max(*bytes, 1);
    return 8 * shift + (int)steps - 9;
}

bool gb_pool_has_block(const gb_device *device, int64_t bytes) {
    return device->pool.bins[size_class(&bytes)].count > 0;
}

static bool make_room(struct gb_bin *bin) {
    if (bin->count < bin->capacity) return true;
    int capacity = 2 * bin->capacity + 16;
    void **blocks = realloc(bin->blocks, capacity * sizeof *blocks);
    if (blocks) bin->blocks = blocks, bin->capacity = capacity;
    return blocks != NULL;
}

/* Puts a block that is not in use into its bin, or failing that frees it. */
static void shelve(gb_device *device, void *block, int64_t bytes) {
    struct gb_bin *bin = &device->pool.bins[size_class(&bytes)];
    if (!gb_is_pooling() || !make_room(bin)) {
        device->backend->deallocate(device, block);
        return;
    }
    bin->blocks[bin->count++] = block;
    device->pool.cached += bytes;
}

/* Moves idle blocks from the reserve to the bins, oldest first, until it is within both limits if it can be. */
static void shrink_reserve(gb_device *device, int most_blocks, int64_t most_bytes) {
    gb_pool *pool = &device->pool;
    int kept = 0;
    for (int i = 0, count = pool->reserved_count; i < count; i++) {
        struct gb_reserved_block block = pool->reserved[i];
        if (block.busy || (pool->reserved_count <= most_blocks && pool->reserved_bytes <= most_bytes)) {
            pool->reserved[kept++] = block;
            continue;
        }
        pool->reserved_count--;
        pool->reserved_bytes -= block.bytes;
        pool->cached -= block.bytes;
        shelve(device, block.data, block.bytes);
    }
}

static void add_to_reserve(gb_device *device, void *block, int64_t size) {
    gb_pool *pool = &device->pool;
    int64_t room = MOST_RESERVED_BYTES - size;
    if (room < 0) return;
    shrink_reserve(device, GB_RESERVED_BLOCKS - 1, room);
    if (pool->reserved_count == GB_RESERVED_BLOCKS || pool->reserved_bytes > room) return;
    pool->reserved[pool->reserved_count++] = (struct gb_reserved_block){block, size, true};
    pool->reserved_bytes += size;
    pool->reserved_busy++;
}

/* The oldest idle block of that size, or NULL. */
static void *take_from_reserve(gb_pool *pool, int64_t size) {
    for (struct gb_reserved_block *b = pool->reserved; b < pool->reserved + pool->reserved_count; b++) {
        if (b->busy || b->bytes != size) continue;
        b->busy = true;
        pool->reserved_busy++;
        pool->cached -= size;
        return b->data;
    }
    return NULL;
}

/* Returns false if the block is not one of the reserve's. */
static bool return_to_reserve(gb_pool *pool, const void *block) {
    for (int i = 0; pool->reserved_busy > 0 && i < pool->reserved_count; i++) {
        if (pool->reserved[i].data != block) continue;
        pool->reserved[i].busy = false;
        pool->reserved_busy--;
        pool->cached += pool->reserved[i].bytes;
        return true;
    }
    return false;
}

void gb_trim_pool(gb_device *device) {
    if (device->started && device->backend->trim) device->backend->trim(device);
    shrink_reserve(device, 0, 0);
    for (int i = 0; i < GB_SIZE_CLASSES; i++) {
        struct gb_bin *bin = &device->pool.bins[i];
        while (bin->count > 0) device->backend->deallocate(device, bin->blocks[--bin->count]);
    }
    device->pool.cached = 0;
}

void gb_close_pool(gb_device *device) {
    gb_trim_pool(device);
    for (int i = 0; i < GB_SIZE_CLASSES; i++) {
        free(device->pool.bins[i].blocks);
        device->pool.bins[i] = (struct gb_bin){0};
    }
}

int64_t gb_capacity(gb_device *device) {
    gb_pool *pool = &device->pool;
    if (!pool->total && device->backend->memory_info(device, &(int64_t){0}, &pool->total) != GB_OK)
        return GB_LEAST_LIMIT; /* the device is lost, as the next operation will say */
    return pool->limit ? gb_min(pool->limit, pool->total) : pool->total;
}

static gb_status allocate_within_limit(gb_device *device, int64_t bytes, void **block) {
    const gb_pool *pool = &device->pool;
    if (pool->limit && bytes > pool->limit - pool->in_use - pool->cached) return GB_NO_MEMORY;
    return device->backend->allocate(device, bytes, block);
}

static gb_status allocate_fresh(gb_device *device, int64_t bytes, void **block) {
    gb_pool *pool = &device->pool;
    /* Blocks of sizes that nobody asks for any more must not lift the footprint far past its peak. */
    if (!pool->held && pool->cached > 64 * GB_MIB && pool->in_use + pool->cached + bytes > 2 * pool->peak)
        gb_trim_pool(device);
    gb_status status = allocate_within_limit(device, bytes, block);
    if (status == GB_NO_MEMORY && (pool->cached > 0 || device->backend->trim)) {
        gb_trim_pool(device);
        status = allocate_within_limit(device, bytes, block);
    }
    return status;
}

static gb_status take_from_bins(gb_device *device, int64_t bytes, void **block) {
    gb_pool *pool = &device->pool;
    int64_t size = bytes;
    struct gb_bin *bin = &pool->bins[size_class(&size)];
    if (bin->count > 0) {
        *block = bin->blocks[--bin->count];
        pool->cached -= size;
        return GB_OK;
    }
    gb_status status = allocate_fresh(device, size, block);
    if (status == GB_NO_MEMORY)
        gb_set_message("out of memory on %s: needs %.1f MiB more, with %.1f MiB in use; free tensors%s or "
                       "work in smaller pieces",
                       device->name, (double)bytes / GB_MIB, (double)pool->in_use / GB_MIB,
                       pool->limit ? ", raise gb.set_memory_limit" : "");
    return status;
}

static gb_status allocate(gb_device *device, int64_t bytes, bool for_scan, void **block) {
    gb_pool *pool = &device->pool;
    int64_t size = bytes;
    size_class(&size);
    bool reserves = for_scan && !gb_is_host(device) && gb_is_pooling();
    void *taken = reserves ? take_from_reserve(pool, size) : NULL;
    if (!taken) {
        GB_TRY(take_from_bins(device, bytes, &taken));
        if (reserves) add_to_reserve(device, taken, size);
    }
    *block = taken;
    if (device->note_fixed) device->note_fixed(device, (int64_t[]){(intptr_t)taken, bytes}, 2 * sizeof bytes);
    pool->in_use += size;
    pool->peak = gb_max(pool->peak, pool->in_use);
    gb_counter_set *counters = &device->context->counters;
    counters->bytes_in_use += size;
    counters->bytes_peak = gb_max(counters->bytes_peak, counters->bytes_in_use);
    return GB_OK;
}

gb_status gb_allocate(gb_device *device, int64_t bytes, void **block) {
    return allocate(device, bytes, device->pool.held, block);
}

gb_status gb_allocate_reserved(gb_device *device, int64_t bytes, void **block) {
    return allocate(device, bytes, true, block);
}

void gb_deallocate(gb_device *device, void *block, int64_t bytes) {
    if (!block) return;
    gb_pool *pool = &device->pool;
    size_class(&bytes);
    pool->in_use -= bytes;
    device->context->counters.bytes_in_use -= bytes;
    if (!return_to_reserve(pool, block)) shelve(device, block, bytes);
    /* Other programs want the host's memory too. A GPU keeps its blocks, since releasing one waits. */
    if (gb_is_host(device) && pool->cached > 512 * GB_MIB + 2 * pool->in_use) gb_trim_pool(device);
}

gb_status gb_storage_new(gb_device *device, int64_t bytes, gb_ownership ownership, gb_storage **storage) {
    GB_TRY(gb_start_device(device));
    *storage = malloc(sizeof **storage);
    if (!*storage) return GB_FAIL_MEMORY("out of memory");
    **storage = (gb_storage){.device = device,
                             .bytes = bytes,
                             .references = ownership == GB_INTERNAL,
                             .epoch = device->epoch,
                             .ownership = ownership,
                             .serial = ++device->context->storages_made};
    return GB_OK;
}

gb_status gb_storage_map(gb_storage *storage, int descriptor, int64_t offset) {
    if (storage->bytes == 0) return gb_storage_allocate(storage);
    int64_t lead = offset % sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, lead + storage->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                       descriptor, offset - lead);
    if (pages == MAP_FAILED)
        return errno == ENOMEM
                   ? GB_FAIL_MEMORY("the system refuses to map %.1f MiB more", (double)storage->bytes / GB_MIB)
                   : GB_FAIL("the system cannot map it: %s", strerror(errno));
    storage->data = pages + lead;
    storage->filled = storage->mapped = true;
    storage->device->context->counters.bytes_charged += GB_LEAST_CHARGE;
    return GB_OK;
}

static void unmap(const gb_storage *storage) {
    uintptr_t lead = (uintptr_t)storage->data % sysconf(_SC_PAGESIZE);
    munmap((char *)storage->data - lead, lead + storage->bytes);
}

/* Copies of written pages cannot be evicted, and Linux would kill the process for having too many. */
static gb_status check_mapping_writable(const gb_storage *storage) {
    int64_t free_bytes, total;
    GB_TRY(storage->device->backend->memory_info(storage->device, &free_bytes, &total));
    if (storage->bytes <= total / 2) return GB_OK;
    return GB_FAIL(
        "a mapped file can be changed only if it fits in half of the memory (%.1f MiB), got %.1f MiB; "
        ":clone() the part to change",
        (double)total / 2 / GB_MIB, (double)storage->bytes / GB_MIB);
}

gb_status gb_storage_allocate(gb_storage *storage) {
    if (storage->data) return storage->mapped ? check_mapping_writable(storage) : GB_OK;
    GB_TRY(gb_allocate(storage->device, storage->bytes, &storage->data));
    storage->filled = true;
    if (storage->ownership == GB_REACHABLE)
        storage->device->context->counters.bytes_charged += gb_max(storage->bytes, GB_LEAST_CHARGE);
    return GB_OK;
}

static void drop_if_unused(gb_storage *storage) {
    if (storage->references > 0 || storage->ownership == GB_REACHABLE) return;
    if (storage->mapped)
        unmap(storage);
    else if (storage->epoch == storage->device->epoch)
        gb_deallocate(storage->device, storage->data, storage->bytes);
    storage->data = NULL, storage->mapped = false;
    if (storage->ownership == GB_INTERNAL || storage->ownership == GB_COLLECTED) free(storage);
}

void gb_storage_release(gb_storage *storage) {
    if (!storage) return;
    storage->references--;
    drop_if_unused(storage);
}

void gb_storage_disown(gb_storage *storage, gb_ownership ownership) {
    storage->ownership = ownership;
    drop_if_unused(storage);
}

gb_status gb_storage_check(const gb_storage *storage) {
    if (!storage || (storage->ownership == GB_FREED && !storage->holds))
        return GB_FAIL("the tensor has been freed");
    if (storage->ownership == GB_LOST) return GB_FAIL("the tensor has no contents: computing it failed");
    if (storage->epoch != storage->device->epoch) return GB_FAIL("the tensor has been freed by gb.shutdown");
    return GB_OK;
}
