#include "cpu/worker.h"

#include <pthread.h>
#include <sys/mman.h>

static _Thread_local gb_worker *this_worker;
static pthread_key_t exit_key; /* its destructor runs in each thread that has given it a value */
static bool has_exit_key;

static void unmap_worker(void *worker) {
    munmap(worker, sizeof(gb_worker));
    this_worker = NULL;
}

static void make_exit_key(void) { has_exit_key = pthread_key_create(&exit_key, unmap_worker) == 0; }

/* Only the pages that a thread touches become real memory. */
static gb_worker *map_worker(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_exit_key);
    gb_worker *worker = mmap(NULL, sizeof *worker, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (worker == MAP_FAILED) return NULL;
    madvise(worker, sizeof *worker, MADV_NOHUGEPAGE);
    if (has_exit_key) pthread_setspecific(exit_key, worker);
    worker->loops = gb_cpu_loops();
    return worker;
}

gb_worker *gb_this_worker(void) {
    if (!this_worker) this_worker = map_worker();
    return this_worker;
}
