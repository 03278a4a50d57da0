/* memory.h: a pool of blocks for each device, and the storage that tensors view. */
#ifndef GB_MEMORY_H
#define GB_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"

typedef struct gb_device gb_device;

enum { GB_SIZE_CLASSES = 512, GB_RESERVED_BLOCKS = 256 };

/* Released blocks wait here by size class. A device runs its work in order, so a block can be handed out
 * again while the kernel that last used it is still queued. */
typedef struct {
    struct gb_bin {
        void **blocks;
        int count, capacity;
    } bins[GB_SIZE_CLASSES];
    int64_t in_use, peak, cached;
    int64_t limit, total; /* the user's, or 0; the device's memory, once it has been asked for */
    bool held;            /* a graph may point into the cached blocks, so they must stay */

    /* Set aside by gb_allocate_reserved, oldest first. Those that are not busy count as cached. */
    struct gb_reserved_block {
        void *data;
        int64_t bytes;
        bool busy;
    } reserved[GB_RESERVED_BLOCKS];
    int reserved_count, reserved_busy;
    int64_t reserved_bytes;
} gb_pool;

gb_status gb_allocate(gb_device *device, int64_t bytes, void **block);
void gb_deallocate(gb_device *device, void *block, int64_t bytes);

/* For a scan's temporaries; while the pool is held, gb_allocate does the same. On a GPU the block is then set
 * aside for scans, so that the same requests get the same addresses next time, whatever tensors have been made
 * meanwhile. A graph that is tied to those addresses can then be used again. */
gb_status gb_allocate_reserved(gb_device *device, int64_t bytes, void **block);

/* The most that a started device's tensors and scratch may take: its limit, or all its memory. */
int64_t gb_capacity(gb_device *device);
enum { GB_LEAST_LIMIT = 1 << 20 };

/* GIBBOUS_POOL=0 gives every block its own exact allocation, so that memory checkers see its ends. */
bool gb_is_pooling(void);

/* Whether so many bytes can be had without asking the system. */
bool gb_pool_has_block(const gb_device *device, int64_t bytes);

/* Gives the cached blocks back to the system, with whatever the back end keeps to save time. */
void gb_trim_pool(gb_device *device);
void gb_close_pool(gb_device *device); /* and the lists that held them */

typedef enum {
    GB_INTERNAL,  /* made by the core; no script ever sees it */
    GB_REACHABLE, /* a script may still read it */
    GB_FREED,     /* a script holds a handle, but released the contents */
    GB_LOST,      /* a script holds a handle, but the operation that fills it failed */
    GB_COLLECTED, /* the handle is gone */
} gb_ownership;

typedef struct {
    gb_device *device;
    void *data; /* NULL until something is stored: a fused temporary may never be */
    int64_t bytes;
    int references; /* from the tape and from C code; the handle is counted in `ownership` */
    int epoch;      /* the device's, when this was made; a shutdown starts a new one */
    bool filled;    /* it has contents, or an operation on the tape will give it some */
    bool mapped;    /* `data` is in a private mapping of a file, not in the pool */
    gb_ownership ownership;
    uint64_t serial;       /* tells it from every other in its context, past and future */
    struct gb_hold *holds; /* the values in it that a gradient will need: see gradient/holds.h */
} gb_storage;

/* Internal storage starts with one reference, the caller's. */
gb_status gb_storage_new(gb_device *device, int64_t bytes, gb_ownership ownership, gb_storage **storage);
gb_status gb_storage_allocate(gb_storage *storage); /* before each write */

/* In place of allocating: the host's storage shows the file's bytes from `offset` on, which the file must have.
 * A page that is written becomes the process's own copy. */
gb_status gb_storage_map(gb_storage *storage, int descriptor, int64_t offset);

void gb_storage_release(gb_storage *storage); /* accepts NULL */
void gb_storage_disown(gb_storage *storage, gb_ownership ownership);
gb_status gb_storage_check(const gb_storage *storage);

/* The collector is told that a smaller block has this size. */
enum { GB_LEAST_CHARGE = 4096 };

#endif
