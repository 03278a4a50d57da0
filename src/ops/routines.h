/* routines.h: puts the back ends' routines on the tape. device.h says what each computes, and on which shapes.
 *
 * Inputs may have any strides, and are converted to the types that the routine takes. Outputs are contiguous.
 */
#ifndef GB_ROUTINES_H
#define GB_ROUTINES_H

#include "base/device.h"
#include "fusion/planner.h"

/* Any routine: `dtypes` has a type for each input. Its first output may be a view that moves with a scan. */
gb_status gb_record_call(gb_call *call, const gb_dtype *dtypes);

gb_status gb_record_argsort(const gb_tensor *x, bool descending, const gb_tensor *order);
gb_status gb_record_cumsum(const gb_tensor *x, bool exclusive, const gb_tensor *sums);
gb_status gb_record_scatter(const gb_tensor *indices, const gb_tensor *source, bool add,
                            const gb_tensor *target);
gb_status gb_record_searchsorted(const gb_tensor *sorted, const gb_tensor *values, bool right,
                                 const gb_tensor *positions);
gb_status gb_record_poisson(const gb_tensor *rates, const gb_tensor *counts); /* advances the generator */
gb_status gb_record_factoring(const gb_factoring *factoring);
gb_status gb_record_knn_build(const gb_tensor *points, const gb_tensor *frame, const gb_tensor *index);
gb_status gb_record_knn_search(const gb_knn_query *query);
gb_status gb_record_som_online(const gb_som_run *run);

enum { GB_MAX_USER_ARGUMENTS = 32 };

/* Tensors are contiguous, and numbers already have their parameters' types. */
gb_status gb_record_user_kernel(gb_device *device, const gb_user_launch *launch, const gb_value *arguments,
                                int count);

#endif
