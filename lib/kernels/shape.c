#include "kernels/shape.h"

#include "runtime/device.h"

const struct shape *shape_of(int device)
{
    static const struct shape *const shapes[] = {
        [SHAPE_PLAIN] = &plain_shape,
        [SHAPE_CPU] = &cpu_shape,
#if FERRY_GPU_SHAPE
        [SHAPE_GPU] = &gpu_shape,
#endif
    };
    return shapes[device_shape(device)];
}
