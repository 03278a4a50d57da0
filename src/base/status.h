/* status.h: how everything below the bindings reports failure. Nothing here raises or exits. */
#ifndef GB_STATUS_H
#define GB_STATUS_H

#define GB_VERSION "0.1.0"

typedef enum {
    GB_OK,
    GB_ERROR,
    GB_NO_MEMORY,   /* the caller may release memory and try again */
    GB_INTERRUPTED, /* see interrupt.h */
} gb_status;

/* The text of this thread's latest failure: what was needed, and what was given. */
const char *gb_message(void);
void gb_set_message(const char *format, ...) __attribute__((format(printf, 1, 2)));
void gb_set_constant_message(const char *text);

#define GB_FAIL(...) (gb_set_message(__VA_ARGS__), GB_ERROR)
#define GB_FAIL_MEMORY(...) (gb_set_message(__VA_ARGS__), GB_NO_MEMORY)

#define GB_TRY(call)                                                                                           \
    do {                                                                                                       \
        gb_status status_ = (call);                                                                            \
        if (status_ != GB_OK) return status_;                                                                  \
    } while (0)

#endif
