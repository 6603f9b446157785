/**
 * @file
 * Devices. They are numbered from 0 as OpenMP numbers them, and the host is #FERRY_HOST.
 *
 * There is no current device, and nothing to initialise or finalise. Ferry uses the first 64
 * devices. After a GPU's driver has failed a transfer and takes no more work, every call that names
 * that device gives #FERRY_ERR_RUNTIME; frees still succeed.
 */
#ifndef FERRY_DEVICE_H
#define FERRY_DEVICE_H

#include "base.h"

#define FERRY_KIND_HOST    0 /**< The host itself. */
#define FERRY_KIND_CPU     1 /**< An offload device that runs on the host's processors. */
#define FERRY_KIND_NVIDIA  2 /**< An NVIDIA GPU. */
#define FERRY_KIND_AMD     3 /**< An AMD GPU. */
#define FERRY_KIND_UNKNOWN 4 /**< A device whose make neither the build nor the runtime tells. */

#define FERRY_SHAPE_PLAIN 0 /**< Kernels in standard OpenMP loops, for any device. */
#define FERRY_SHAPE_CPU   1 /**< Kernels tuned for caches and vector registers. */
#define FERRY_SHAPE_GPU   2 /**< Kernels tuned for GPUs. */

#define FERRY_OPENMP_STANDARD 0 /**< Ferry uses only what OpenMP specifies. */
#define FERRY_OPENMP_LLVM     1 /**< It also uses the extensions of LLVM's runtime. */
#define FERRY_OPENMP_GNU      2 /**< It also uses the extensions of GCC's runtime. */

#define FERRY_DEVICE_KIND        1 /**< Key: a `FERRY_KIND_` value. */
#define FERRY_DEVICE_HAS_PINNED  2 /**< Key: 1 if #FERRY_MEM_PINNED is really page-locked. */
#define FERRY_DEVICE_HAS_UNIFIED 3 /**< Key: 1 if #FERRY_MEM_UNIFIED can be allocated. */
/** Key: the bytes in a vector of its kernels, or 0 in the plain shape. */
#define FERRY_DEVICE_VECTOR_BYTES 5
#define FERRY_DEVICE_SHAPE        6 /**< Key: a `FERRY_SHAPE_` value. */
#define FERRY_DEVICE_RUNTIME      7 /**< Key: a `FERRY_OPENMP_` value. */

/** OpenMP's default device, or #FERRY_HOST if there is no device. */
FERRY_API int ferry_default_device(void);

/**
 * Counts the devices, which do not include the host.
 *
 * A count of 0 is no error, except in two cases: `OMP_TARGET_OFFLOAD=mandatory` is set, or a build
 * for GCC's CPU devices was loaded after libgomp had looked for devices. The call then gives
 * #FERRY_ERR_DEVICE. ferry_default_device() gives 0, and any call on that device fails likewise.
 */
FERRY_API ferry_status ferry_device_count(int *count);

/** Reads the property that a `FERRY_DEVICE_` key names. */
FERRY_API ferry_status ferry_device_get(int device, int key, int64_t *value);

/** A few words for a device's kind, such as "NVIDIA GPU" or "host". Never null. */
FERRY_API const char *ferry_device_name(int device);

/**
 * Waits for all shared streams of the device, and for the caller's task streams on it.
 *
 * Returns the first failure that those streams hold, and clears them all.
 */
FERRY_API ferry_status ferry_device_sync(int device);

/**
 * Waits for all queued work, then releases Ferry's streams and memory on the device.
 *
 * Afterwards the device's streams, pools, blocks of every kind and Ferry's mappings are gone. Its
 * default stream stays. Managed arrays are written back, and stay valid. If a stream held a
 * failure, the reset is still done, and returns that failure. No other thread may be using the
 * device.
 *
 * The call does nothing, and gives #FERRY_ERR_BUSY, if something else depends on one of the
 * device's blocks: a managed array that adopted it, a mapping of the user's, or a mapping on
 * another device.
 */
FERRY_API ferry_status ferry_device_reset(int device);

/**
 * Picks this MPI rank's device: its rank within the node, modulo the number of devices.
 *
 * The rank comes from `FERRY_LOCAL_RANK` or else the launcher's environment, which each call reads,
 * so this works before `MPI_Init`. Outside a launcher it gives the default device, and with no
 * device #FERRY_HOST. It fails where ferry_device_count() does. If there are several devices and
 * the launcher gives only the rank within the job, every rank but 0 gets #FERRY_ERR_SETTING.
 * docs/mpi.md lists the launchers.
 */
FERRY_API ferry_status ferry_device_for_rank(int *device);

#endif
