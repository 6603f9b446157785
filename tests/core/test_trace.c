/* The trace and the counters. */
#include "stream/fixtures.h"
#include "support/child.h"

#include <ctype.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A strict JSON reader. Each function gives the end of what it read, or null. */
static const char *skip_space(const char *at)
{
    return at + strspn(at, " \t\r\n");
}

static const char *read_string(const char *at)
{
    if (*at != '"')
        return NULL;
    for (at++; *at != '"'; at++) {
        if ((unsigned char)*at < ' ')
            return NULL;
        if (*at != '\\')
            continue;
        at++;
        if (*at == 'u' ? strspn(at + 1, "0123456789abcdefABCDEF") < 4
                       : !*at || !strchr("\"\\/bfnrt", *at))
            return NULL;
    }
    return at + 1;
}

static const char *read_number(const char *at)
{
    at += *at == '-';
    const size_t digits = strspn(at, "0123456789");
    if (digits == 0 || (digits > 1 && *at == '0'))
        return NULL;
    at += digits;
    return *at == '.' && isdigit((unsigned char)at[1]) ? at + 1 + strspn(at + 1, "0123456789") : at;
}

static const char *read_value(const char *at)
{
    at = skip_space(at);
    if (*at != '{' && *at != '[')
        return *at == '"' ? read_string(at) : read_number(at);
    const bool is_object = *at == '{';
    do {
        at++;
        if (is_object) {
            const char *const key_end = read_string(skip_space(at));
            if (!key_end || *skip_space(key_end) != ':')
                return NULL;
            at = skip_space(key_end) + 1;
        }
        at = read_value(at);
    } while (at && *(at = skip_space(at)) == ',');
    return at && *at == (is_object ? '}' : ']') ? at + 1 : NULL;
}

static bool is_json(const char *text)
{
    const char *const end = read_value(text);
    const bool can_decode = setlocale(LC_CTYPE, "C.UTF-8");
    return end && !*skip_space(end) && (!can_decode || mbstowcs(NULL, text, 0) != (size_t)-1);
}

static void the_json_reader_refuses_what_it_should(void **state)
{
    (void)state;
    assert_true(is_json("{\"a\": [1.5, \"\\u00e9\\\"\", {\"b\": -2}]}\n"));
    const char *const bad[] = {"[1,]",      "[1",    "[\"a\"b\"]", "[\"\n\"]",
                               "[\"\\x\"]", "[inf]", "[01]",       "[1]]"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(is_json(bad[i]));
}

static int occurrences(const char *text, const char *words)
{
    int count = 0;
    for (; (text = strstr(text, words)); text++)
        count++;
    return count;
}

/* The track of the first entry that has these words. */
static long track_of(const char *text, const char *words)
{
    const char *line = strstr(text, words);
    assert_non_null(line);
    while (line[-1] != '\n')
        line--;
    return strtol(strstr(line, "\"tid\":") + strlen("\"tid\":"), NULL, 10);
}

static void make_a_trace(void)
{
    char long_name[400] = "";
    for (size_t i = 0; i < 100; i++)
        memcpy(long_name + 3 * i, "\xE2\x82\xAC", 4); /* 127 bytes end inside a euro sign */
    const char *const names[] = {
        "say \"hi\"\\", "\"}},{\"ph\":\"X\n\t\x01", "%s%n", "\xFF\xC3(\xED\xA0\x80", long_name, ""};
    const int device = test_device();
    static char host[777];
    char *const there = device_alloc(device, 4321);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        ferry_stream *const stream =
            new_stream(device, i % 2 ? FERRY_STREAM_TASKS : FERRY_STREAM_SHARED);
        assert_ok(ferry_stream_set_name(stream, names[i]));
        queue_failure(stream, 1);
    }
    FOR_EACH_KIND(kind)
    {
        ferry_stream *const stream = new_stream(device, kind);
        assert_ok(
            ferry_stream_set_name(stream, kind == FERRY_STREAM_TASKS ? "fills" : "copi\xC3\xA9s"));
        for (int i = 0; i < 50; i++) /* left pending at exit */
            assert_ok(kind == FERRY_STREAM_TASKS
                          ? FERRY_FILL(there + 777, device, 3210, 1, stream)
                          : ferry_memcpy(there, device, host, FERRY_HOST, sizeof host, stream));
    }
}

static void a_trace_is_json_with_a_track_for_each_stream(void **state)
{
    (void)state;
    if (is_child()) {
        make_a_trace();
        return;
    }
    test_device();
    char setting[] = "FERRY_TRACE=trace with spaces.XXXXXX", *const path = strchr(setting, '=') + 1;
    const int file = mkstemp(path);
    assert_true(file >= 0);
    assert_int_equal(ftruncate(file, 1 << 20), 0); /* an older, longer trace */
    RUN_CHILD(setting);
    static char text[1 << 20];
    const ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    unlink(path);

    assert_int_equal(length, strlen(text));
    assert_true(is_json(text));
    assert_int_equal(occurrences(text, "\"traceEvents\""), 1);
    assert_int_equal(occurrences(text, "\"ph\":\"X\""), 106);
    assert_int_equal(occurrences(text, "\"GB/s\""), 106);
    assert_int_equal(occurrences(text, "\"ferry_fill\""), 50);
    assert_int_equal(occurrences(text, "\"bytes\":3210,"), 50);
    assert_int_equal(occurrences(text, "FERRY_ERR_CALLBACK"), 6);
    assert_int_equal(occurrences(text, "\"%s%n\""), 1);
    assert_int_equal(track_of(text, "\"ferry_fill\""), track_of(text, "\"fills\""));
    assert_int_equal(track_of(text, "\"ferry_memcpy\""), track_of(text, "\"copi\xC3\xA9s\""));
    assert_int_not_equal(track_of(text, "\"ferry_fill\""), track_of(text, "\"ferry_memcpy\""));
}

enum { KEYS = FERRY_COUNT_ALLOCATIONS + 1 };

/* Gives each count less what `counts` held. */
static void count_since(int device, int64_t *counts)
{
    for (int key = 1; key < KEYS; key++) {
        int64_t now;
        assert_ok(ferry_counter_get(device, key, &now));
        counts[key] = now - counts[key];
    }
}

static void counters_count_each_devices_own_work(void **state)
{
    (void)state;
    const int device = test_device();
    const int64_t offloaded = device != FERRY_HOST;
    static char host[1000];
    FOR_EACH_KIND(kind)
    {
        int64_t counts[KEYS] = {0}, host_counts[KEYS] = {0};
        count_since(device, counts);
        count_since(FERRY_HOST, host_counts);
        strict_reset();
        ferry_stream *const stream = new_stream(device, kind);
        char *const there = device_alloc(device, sizeof host);
        assert_ok(FERRY_COPY(there, device, host, FERRY_HOST, 1000, stream));
        assert_ok(FERRY_FILL(there, device, 10, 1, stream));
        assert_ok(FERRY_COPY(host, FERRY_HOST, there, device, 30, stream));
        assert_ok(FERRY_FILL(host, FERRY_HOST, 10, 1, stream));
        assert_ok(ferry_stream_destroy(stream));
        assert_ok(ferry_free(there));
        count_since(device, counts);
        count_since(FERRY_HOST, host_counts);

        const int64_t expected[KEYS] = {
            [FERRY_COUNT_LAUNCHES] = 1,   [FERRY_COUNT_TRANSFERS] = 2,
            [FERRY_COUNT_BYTES] = 1030,   [FERRY_COUNT_BYTES_IN] = 1000,
            [FERRY_COUNT_BYTES_OUT] = 30, [FERRY_COUNT_ALLOCATIONS] = 1};
        for (int key = 1; key < KEYS; key++) {
            assert_int_equal(counts[key], offloaded * expected[key]);
            assert_int_equal(host_counts[key], 0);
        }
        if (strict_present()) {
            assert_int_equal(counts[FERRY_COUNT_LAUNCHES], strict_count(STRICT_LAUNCHES));
            assert_int_equal(counts[FERRY_COUNT_BYTES], strict_count(STRICT_TRANSFER_BYTES));
        }
    }
    int64_t value;
    assert_fails(ferry_counter_get(device, 0, &value), FERRY_ERR_ARGUMENT, "key");
    assert_fails(ferry_counter_get(device, FERRY_COUNT_BYTES, NULL), FERRY_ERR_ARGUMENT, "value");
}

int main(int argc, char **argv)
{
    (void)argc;
    child_program = argv[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_json_reader_refuses_what_it_should),
        cmocka_unit_test(a_trace_is_json_with_a_track_for_each_stream),
        cmocka_unit_test(counters_count_each_devices_own_work),
    };
    return RUN_TESTS(tests);
}
