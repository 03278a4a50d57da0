/* routine_table.c: turns each entry of routines.def into a descriptor, and a function that unpacks a call:
 *
 *   static gb_status run_cumsum(gb_device *device, const gb_call *packed) {
 *       const gb_tensor *x = next_tensor++;
 *       const gb_tensor *sums = next_tensor++;
 *       bool exclusive = next_parameter++->i64;
 *       return device->backend->kernels->cumsum(device, x, sums, exclusive);
 *   } */
#include <string.h>

#include "base/util.h"
#include "ops/kernels.h"
#include "ops/routines.h"

// NOLINTBEGIN(bugprone-macro-parentheses,clang-analyzer-deadcode.DeadStores)

/* Each argument is read twice, so it becomes (its declaration, its name), and the two walks below take turns at
 * such a list, each keeping one half. */
#define READS(name, type) (const gb_tensor *name = next_tensor++;, name)
#define WRITES READS
#define UPDATES READS
#define WHOLE(name) (int64_t name = next_parameter++->i64;, name)
#define REAL(name) (double name = next_parameter++->f64;, name)
#define FLAG(name) (bool name = next_parameter++->i64;, name)
#define CHOICE(type, name, ...) (type name = next_parameter++->i64;, name)
#define DATA(type, name) (type name; next_parameter = unpack(&name, sizeof name, next_parameter);, &name)

#define DECLARE_A(declaration, name) declaration DECLARE_B
#define DECLARE_B(declaration, name) declaration DECLARE_A
#define DECLARE_A_END
#define DECLARE_B_END
#define PASS_A(declaration, name) , name PASS_B
#define PASS_B(declaration, name) , name PASS_A
#define PASS_A_END
#define PASS_B_END
#define PASTE_END(...) __VA_ARGS__##_END
#define WALK(...) PASTE_END(__VA_ARGS__)

static const gb_scalar *unpack(void *structure, size_t bytes, const gb_scalar *parameters) {
    memcpy(structure, parameters, bytes);
    return parameters + gb_ceil_div((int64_t)bytes, sizeof *parameters);
}

#define SERVICE(...)
#define ROUTINE(name, manner, arguments)                                                                       \
    static gb_status run_##name(gb_device *device, const gb_call *packed) {                                    \
        const gb_tensor *next_tensor = packed->tensors;                                                        \
        const gb_scalar *next_parameter __attribute__((unused)) = packed->parameters;                          \
        WALK(DECLARE_A arguments)                                                                              \
        return device->backend->kernels->name(device WALK(PASS_A arguments));                                  \
    }
#include "ops/routines.def"
#include "ops/routines_undef.h"

#define READS(name, type) {#name, GB_READS, GB_##type},
#define WRITES(name, type) {#name, GB_WRITES, GB_##type},
#define UPDATES(name, type) {#name, GB_UPDATES, GB_##type},
#define WHOLE(name) {#name, GB_WHOLE},
#define REAL(name) {#name, GB_REAL},
#define FLAG(name) {#name, GB_FLAG},
#define CHOICE(type, name, ...) {#name, GB_CHOICE, 0, (const char *const[]){__VA_ARGS__, NULL}},
#define DATA(type, name) {#name, GB_DATA},
#define SERVICE(...)
#define ROUTINE(name, manner, arguments) {#name, GB_##manner, run_##name, {arguments}},

const gb_routine gb_routines[GB_ROUTINES] = {
#include "ops/routines.def"
};
// NOLINTEND(bugprone-macro-parentheses,clang-analyzer-deadcode.DeadStores)
