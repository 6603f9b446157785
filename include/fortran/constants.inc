! The constants of the C headers, which describe them. tests/fortran/constants.test compares the two.

  integer(c_int), parameter, public :: FERRY_OK = 0
  integer(c_int), parameter, public :: FERRY_ERR_ARGUMENT = 1
  integer(c_int), parameter, public :: FERRY_ERR_DEVICE = 2
  integer(c_int), parameter, public :: FERRY_ERR_MEMORY = 3
  integer(c_int), parameter, public :: FERRY_ERR_OVERLAP = 4
  integer(c_int), parameter, public :: FERRY_ERR_UNSUPPORTED = 5
  integer(c_int), parameter, public :: FERRY_ERR_NOT_MAPPED = 6
  integer(c_int), parameter, public :: FERRY_ERR_THREAD = 7
  integer(c_int), parameter, public :: FERRY_ERR_DEADLOCK = 8
  integer(c_int), parameter, public :: FERRY_ERR_RUNTIME = 9
  integer(c_int), parameter, public :: FERRY_ERR_CALLBACK = 10
  integer(c_int), parameter, public :: FERRY_ERR_INDEX = 11
  integer(c_int), parameter, public :: FERRY_ERR_BUSY = 12
  integer(c_int), parameter, public :: FERRY_ERR_SETTING = 13
  integer(c_int), parameter, public :: FERRY_ERR_FORKED = 14
  integer(c_int), parameter, public :: FERRY_HOST = -1

  integer(c_int), parameter, public :: FERRY_KIND_HOST = 0
  integer(c_int), parameter, public :: FERRY_KIND_CPU = 1
  integer(c_int), parameter, public :: FERRY_KIND_NVIDIA = 2
  integer(c_int), parameter, public :: FERRY_KIND_AMD = 3
  integer(c_int), parameter, public :: FERRY_DEVICE_KIND = 1
  integer(c_int), parameter, public :: FERRY_DEVICE_HAS_PINNED = 2
  integer(c_int), parameter, public :: FERRY_DEVICE_HAS_UNIFIED = 3
  integer(c_int), parameter, public :: FERRY_DEVICE_GPU_SHAPE = 4
  integer(c_int), parameter, public :: FERRY_DEVICE_VECTOR_BYTES = 5

  integer(c_int), parameter, public :: FERRY_MEM_DEVICE = 1
  integer(c_int), parameter, public :: FERRY_MEM_PINNED = 2
  integer(c_int), parameter, public :: FERRY_MEM_UNIFIED = 3
  integer(c_int), parameter, public :: FERRY_POINTER_KIND = 1
  integer(c_int), parameter, public :: FERRY_POINTER_DEVICE = 2
  integer(c_int), parameter, public :: FERRY_POINTER_BYTES = 3
  integer(c_int), parameter, public :: FERRY_POINTER_OFFSET = 4
  integer(c_int), parameter, public :: FERRY_POINTER_PINNED = 5

  integer(c_int), parameter, public :: FERRY_POOL_IN_USE = 1
  integer(c_int), parameter, public :: FERRY_POOL_CACHED = 2
  integer(c_int), parameter, public :: FERRY_POOL_PEAK = 3
  integer(c_int), parameter, public :: FERRY_POOL_HITS = 4
  integer(c_int), parameter, public :: FERRY_POOL_MISSES = 5
  integer(c_int), parameter, public :: FERRY_POOL_LIMIT = 6

  integer(c_int), parameter, public :: FERRY_NO_COPY = 0
  integer(c_int), parameter, public :: FERRY_TO_DEVICE = 1
  integer(c_int), parameter, public :: FERRY_TO_HOST = 2

  integer(c_int), parameter, public :: FERRY_STREAM_TASKS = 1
  integer(c_int), parameter, public :: FERRY_STREAM_SHARED = 2
  integer(c_int), parameter, public :: FERRY_STREAM_INDEPENDENT = 4
  integer(c_int), parameter, public :: FERRY_STREAM_DEVICE = 1
  integer(c_int), parameter, public :: FERRY_STREAM_FLAGS = 2
  integer(c_int), parameter, public :: FERRY_STREAM_DEFERRED = 3

  integer(c_int), parameter, public :: FERRY_COUNT_LAUNCHES = 1
  integer(c_int), parameter, public :: FERRY_COUNT_TRANSFERS = 2
  integer(c_int), parameter, public :: FERRY_COUNT_BYTES = 3
  integer(c_int), parameter, public :: FERRY_COUNT_BYTES_IN = 4
  integer(c_int), parameter, public :: FERRY_COUNT_BYTES_OUT = 5
  integer(c_int), parameter, public :: FERRY_COUNT_ALLOCATIONS = 6

  integer(c_int), parameter, public :: FERRY_CONJ_X = 1
  integer(c_int), parameter, public :: FERRY_CONJ_Y = 2
