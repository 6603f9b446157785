/* What the tests of memory and of managed arrays share. */
#ifndef FERRY_TESTS_MEMORY_HELPERS_H
#define FERRY_TESTS_MEMORY_HELPERS_H

#include "support/streams.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KIB ((size_t)1024)

/* Holds back a shared stream until `*open` is set. */
static inline void close_gate(ferry_stream *stream, atomic_int *open)
{
    *open = false;
    queue_gate(stream, open);
}

/* For a call that must wait for the stream, and so cannot open a gate. */
static inline void keep_busy(ferry_stream *stream)
{
    queue_sleep(stream, 20);
}

static inline ferry_view bytes_view(void *data, int device, size_t bytes)
{
    ferry_view view;
    assert_ok(ferry_view_init(&view, data, device, FERRY_I8, 1, &(int64_t){(int64_t)bytes}, NULL));
    return view;
}

static inline void fill_bytes(void *data, int device, size_t bytes, char value,
                              ferry_stream *stream)
{
    const ferry_view view = bytes_view(data, device, bytes);
    assert_ok(ferry_fill(&view, &value, stream));
}

static inline void assert_all_bytes(const void *host, size_t bytes, char value)
{
    size_t same = 0;
    while (same < bytes && ((const char *)host)[same] == value)
        same++;
    assert_int_equal(same, bytes);
}

/* The value of one of Ferry's getters, from its leading arguments. */
#define GET(getter, ...)                                                                           \
    __extension__({                                                                                \
        int64_t got = -1;                                                                          \
        assert_ok(getter(__VA_ARGS__, &got));                                                      \
        got;                                                                                       \
    })

/* Lasts until the next call. */
static inline const char *memory_report(void)
{
    static char text[4096];
    assert_ok(ferry_memory_report(text, sizeof text, NULL));
    return text;
}

/* Empties the pools, so that the next case starts from nothing too. */
static inline void assert_nothing_is_held(void)
{
    int devices;
    assert_ok(ferry_device_count(&devices));
    for (int device = FERRY_HOST; device < devices; device++) {
        for (int kind = FERRY_MEM_DEVICE; kind <= FERRY_MEM_PINNED; kind++) {
            assert_ok(ferry_pool_trim(device, kind, 0));
            assert_int_equal(GET(ferry_pool_get, device, kind, FERRY_POOL_IN_USE), 0);
            assert_int_equal(GET(ferry_pool_get, device, kind, FERRY_POOL_CACHED), 0);
        }
        assert_int_equal(GET(ferry_budget_get, device, FERRY_BUDGET_RESIDENT), 0);
    }
    assert_string_equal(memory_report(), "");
    if (strict_present()) {
        assert_int_equal(strict_count(STRICT_LIVE_BLOCKS), 0);
        assert_int_equal(strict_count(STRICT_LIVE_HOST_BLOCKS), 0);
    }
}

#endif
