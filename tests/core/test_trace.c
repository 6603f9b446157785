/* The trace and the counters. */
#include "support/child.h"
#include "support/streams.h"

#include <ctype.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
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

/* A number of the first entry that has these words. */
static double number_of(const char *text, const char *words, const char *key)
{
    const char *line = strstr(text, words);
    assert_non_null(line);
    while (line > text && line[-1] != '\n')
        line--;
    return strtod(strstr(line, key) + strlen(key), NULL);
}

static long track_of(const char *text, const char *words)
{
    return (long)number_of(text, words, "\"tid\":");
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
    assert_int_equal(occurrences(text, "\"cat\":\"operation\""), 106);
    assert_int_equal(occurrences(text, "\"GB/s\""), 106);
    assert_int_equal(occurrences(text, "\"ferry_fill\""), 50);
    assert_int_equal(occurrences(text, "\"ferry_memcpy\""), 50); /* a wait at exit is not its */
    assert_int_equal(occurrences(text, "\"bytes\":3210,"), 50);
    assert_int_equal(occurrences(text, "FERRY_ERR_CALLBACK"), 6);
    assert_int_equal(occurrences(text, "\"%s%n\""), 1);
    assert_int_equal(track_of(text, "\"ferry_fill\""), track_of(text, "\"fills\""));
    assert_int_equal(track_of(text, "\"ferry_memcpy\""), track_of(text, "\"copi\xC3\xA9s\""));
    assert_int_not_equal(track_of(text, "\"ferry_fill\""), track_of(text, "\"ferry_memcpy\""));
}

/* Valid until the next call. */
static const char *read_json(int file)
{
    static char text[1 << 23];
    size_t length = 0;
    assert_true(file >= 0);
    for (ssize_t got; (got = read(file, text + length, sizeof text - 1 - length)) > 0;)
        length += (size_t)got;
    close(file);
    text[length] = '\0';
    assert_int_equal(strlen(text), length);
    assert_true(is_json(text));
    return text;
}

static const char *take_trace(const char *name)
{
    const char *const text = read_json(open(name, O_RDONLY));
    assert_int_equal(unlink(name), 0);
    return text;
}

static char folder[32];

/* Before Ferry's first call. */
static void enter_folder(void)
{
    const char *const temporary = getenv("TMPDIR"); /* NFS would keep a file that is still open */
    assert_int_equal(chdir(temporary ? temporary : P_tmpdir), 0);
    (void)snprintf(folder, sizeof folder, "./traces.XXXXXX");
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    setenv("FERRY_TRACE", "t.json", 1);
}

/* This fails if there is a file that the test has not taken. */
static void leave_folder(void)
{
    assert_int_equal(chdir(".."), 0);
    assert_int_equal(rmdir(folder), 0);
}

static void assert_slices_nest(const char *text)
{
    static struct {
        double track, start, end;
    } slices[1000];
    size_t count = 0;
    for (; (text = strstr(text, "\n{\"ph\":\"X\"")) && count < COUNT_OF(slices); count++) {
        slices[count].track = number_of(++text, "{", "\"tid\":");
        slices[count].start = number_of(text, "{", "\"ts\":");
        slices[count].end = slices[count].start + number_of(text, "{", "\"dur\":");
    }
    assert_in_range(count, 10, COUNT_OF(slices) - 1);
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++)
            assert_false(slices[a].track == slices[b].track && slices[a].start < slices[b].start &&
                         slices[b].start < slices[a].end && slices[a].end < slices[b].end);
}

/* It cannot end its caller's range, and leaves one of its own open. */
static int misuse_ranges(void *name)
{
    return ferry_range_end() != FERRY_ERR_ARGUMENT || ferry_range_begin(name);
}

static int fail_with_seven(void *unused)
{
    (void)unused;
    return 7;
}

static void use_names_and_ranges(ferry_stream *stream)
{
    char name[] = "my \"kernel\"\n\xFF";
    assert_fails(ferry_range_end(), FERRY_ERR_ARGUMENT, "no range is open");
    assert_fails(ferry_range_begin(NULL), FERRY_ERR_ARGUMENT, "name");
    assert_fails(ferry_stream_call_named(NULL, misuse_ranges, name, 0, stream), FERRY_ERR_ARGUMENT,
                 "name");
    assert_ok(ferry_range_begin("outer\\"));
    assert_ok(ferry_stream_call_named(name, misuse_ranges, "queued range", 0, stream));
    name[0] = '?';
    assert_ok(ferry_stream_call_named("at once", misuse_ranges, "inner range", 0, FERRY_NOW));
    assert_ok(ferry_stream_sync(stream));
    assert_ok(ferry_stream_call_named("smoother", fail_with_seven, NULL, 0, stream));
    assert_fails(ferry_stream_sync(stream), FERRY_ERR_CALLBACK, "smoother: function returned 7");
    assert_ok(ferry_range_end());
    assert_fails(ferry_range_end(), FERRY_ERR_ARGUMENT, "no range is open");
}

static void names_and_ranges_work_with_no_trace(void **state)
{
    (void)state;
    FOR_EACH_KIND(kind)
    {
        ferry_stream *const stream = new_stream(test_device(), kind);
        use_names_and_ranges(stream);
        assert_ok(ferry_stream_destroy(stream));
    }
}

static void names_beyond_the_limit_are_not_kept(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    char name[32];
    for (int i = 0; i <= 65536; i++) {
        (void)snprintf(name, sizeof name, "step %d", i);
        assert_fails(ferry_stream_call_named(name, NULL, NULL, 0, FERRY_NOW), FERRY_ERR_ARGUMENT,
                     i < 65536 ? name : "ferry_stream_call_named");
    }
    assert_fails(ferry_stream_call_named("step 5", fail_with_seven, NULL, 0, FERRY_NOW),
                 FERRY_ERR_CALLBACK, "step 5:");
}

static void a_trace_shows_names_formulas_directions_memory_and_waits(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    enter_folder();
    const int device = test_device();
    ferry_stream *const stream = new_stream(device, FERRY_STREAM_SHARED);
    assert_ok(ferry_stream_set_name(stream, "the stream"));
    use_names_and_ranges(stream);

    static float host[64];
    char long_formula[600];
    (void)snprintf(long_formula, sizeof long_formula, "x = %590s", "2");
    float *const there = device_alloc(device, sizeof host);
    ferry_view view;
    assert_ok(ferry_view_init(&view, there, device, FERRY_F32, 1, (int64_t[]){64}, NULL));
    assert_ok(FERRY_COPY(there, device, host, FERRY_HOST, 64, stream));
    assert_ok(ferry_eval("x += 1\nx *= x", 1, &(ferry_operand){.view = &view}, stream));
    assert_ok(ferry_eval(long_formula, 1, &(ferry_operand){.view = &view}, stream));
    assert_ok(FERRY_COPY(there, device, there + 32, device, 8, stream));
    assert_ok(FERRY_COPY(host, FERRY_HOST, there, device, 16, stream));
    assert_ok(ferry_free(there));
    /* A thread that comes late to a sync has nothing to wait for. */
    const char *const wait = "\"ferry_device_sync\",\"cat\":\"wait\"";
    for (int i = 1; i < 50 && !strstr(read_json(open("t.json", O_RDONLY)), wait); i++) {
        queue_sleep(stream, 10 * i);
        assert_ok(ferry_device_sync(device));
    }

    const char *const text = take_trace("t.json");
    assert_slices_nest(text);
    const long thread = track_of(text, "\"host thread 1\""), queue = track_of(text, "the stream");
    assert_int_equal(track_of(text, "\"outer\\u005c\""), thread);
    assert_int_equal(track_of(text, "\"at once\""), thread);
    assert_int_equal(track_of(text, "\"inner range\""), thread);
    assert_int_equal(track_of(text, wait), thread);
    assert_int_equal(track_of(text, "\"allocates\":256,"), thread);
    assert_int_equal(track_of(text, "\"ferry_free\",\"cat\":\"free\""), thread);
    assert_int_equal(track_of(text, "\"my \\u0022kernel\\u0022\\u000a\\ufffd\""), queue);
    assert_int_equal(track_of(text, "\"queued range\""), queue);
    assert_int_equal(track_of(text, "\"formula\":\"x += 1\\u000ax *= x\""), queue);
    assert_int_equal(occurrences(text, "   ...\""), 1);
    if (device == FERRY_HOST) {
        assert_int_equal(occurrences(text, "\"within host\""), 3);
    } else {
        assert_int_equal(occurrences(text, "\"host to device 0\",\"bytes\":256,"), 1);
        assert_int_equal(occurrences(text, "\"within device 0\""), 1);
        assert_int_equal(occurrences(text, "\"device 0 to host\",\"bytes\":64,"), 1);
    }
    leave_folder();
}

/* The cases below fork before Ferry's first call, and so each fork starts Ferry afresh. */
static void mark(int count)
{
    for (int i = 0; i < count; i++)
        if (ferry_range_begin("mark") || ferry_range_end())
            _exit(2);
}

static pid_t start_fork(void (*run)(int), int argument)
{
    (void)fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        run(argument);
        exit(0);
    }
    return child;
}

static int status_of(pid_t child)
{
    int status = -1;
    (void)waitpid(child, &status, 0);
    return status;
}

static void in_fork(void (*run)(int), int argument)
{
    assert_int_equal(status_of(start_fork(run, argument)), 0);
}

static int marks_in(const char *name)
{
    return occurrences(take_trace(name), "\"mark\"");
}

static void a_switch_is_not_the_name_of_a_file(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    enter_folder();
    const char *const off[] = {"0", " Off ", "NO", "false", "", " \t"};
    const char *const on[] = {"1", "ON", " yes", "True", "2"};
    for (size_t i = 0; i < COUNT_OF(off); i++) {
        setenv("FERRY_TRACE", off[i], 1);
        in_fork(mark, 1);
        assert_int_equal(access("ferry-trace.json", F_OK), -1);
    }
    for (size_t i = 0; i < COUNT_OF(on); i++) {
        setenv("FERRY_TRACE", on[i], 1);
        in_fork(mark, 1);
        assert_int_equal(marks_in("ferry-trace.json"), 1);
    }
    setenv("FERRY_TRACE", "0.json", 1);
    in_fork(mark, 1);
    assert_int_equal(marks_in("0.json"), 1);
    leave_folder();
}

static void limit_and_mark(int bytes)
{
    if (setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)bytes, (rlim_t)bytes}))
        _exit(3);
    mark(1500);
}

static void mark_and_limit(int bytes)
{
    mark(100);
    limit_and_mark(bytes);
}

static void fill_and_die(int bytes)
{
    limit_and_mark(bytes);
    (void)raise(SIGKILL);
}

static void mark_and_die(int count)
{
    mark(count);
    (void)raise(SIGKILL);
}

static void a_file_that_cannot_grow_or_a_kill_leaves_json(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    enter_folder();
    const int limits[] = {1001, 65536, 65538, 70001};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        if (i % 2)
            assert_true(WIFSIGNALED(status_of(start_fork(fill_and_die, limits[i]))));
        else
            in_fork(limit_and_mark, limits[i]);
        const char *const text = take_trace("t.json");
        assert_in_range(strlen(text), limits[i] - 500, limits[i]);
        assert_int_equal(occurrences(text, "cut short"), 1);
    }
    for (int limit = 1001; limit < 30000; limit += 20000) {
        in_fork(mark_and_limit, limit);
        assert_in_range(marks_in("t.json"), 100, 300);
    }
    assert_true(WIFSIGNALED(status_of(start_fork(mark_and_die, 3000))));
    assert_int_equal(marks_in("t.json"), 3000);
    leave_folder();
}

static int ends[2];

/* If the pipe is its own, it loses its only reader. */
static void open_pipe_and_mark(int count)
{
    char name[32];
    if (ends[1] == 0 && pipe(ends))
        _exit(3);
    (void)snprintf(name, sizeof name, "/dev/fd/%d", ends[1]);
    setenv("FERRY_TRACE", name, 1);
    mark(1);
    close(ends[0]);
    mark(count);
}

static void a_pipe_gets_json_and_may_close(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD("PMI_RANK=1");
    in_fork(open_pipe_and_mark, 10);
    assert_int_equal(pipe(ends), 0);
    const pid_t writer = start_fork(open_pipe_and_mark, 2000);
    close(ends[1]);
    assert_int_equal(occurrences(read_json(ends[0]), "\"mark\""), 2001);
    assert_int_equal(status_of(writer), 0);
}

static void *mark_for_ever(void *started)
{
    mark(1);
    ++*(atomic_int *)started;
    for (;;) {
        mark(10);
        sleep_ms(1);
    }
    return NULL;
}

static void exit_among_threads(int count)
{
    static atomic_int started;
    for (int i = 0; i < count; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, mark_for_ever, &started) || pthread_detach(thread))
            _exit(3);
    }
    if (!await(&started, count) || ferry_range_begin("open at exit"))
        _exit(4);
}

static void do_nothing(int unused)
{
    (void)unused;
}

static void mark_around_a_fork(int count)
{
    if (ferry_range_begin("mark") || status_of(start_fork(do_nothing, 0)))
        _exit(3);
    mark(count - 1);
}

static void mark_once_told(int count)
{
    char signal;
    if (read(ends[0], &signal, 1) != 1)
        _exit(3);
    mark(count);
}

static void threads_and_other_processes_leave_the_trace_whole(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    enter_folder();
    in_fork(exit_among_threads, 3);
    assert_int_equal(occurrences(take_trace("t.json"), "open at exit"), 1);
    in_fork(mark_around_a_fork, 5);
    assert_int_equal(marks_in("t.json"), 5);

    assert_int_equal(pipe(ends), 0);
    const pid_t second = start_fork(mark_once_told, 2);
    mark(3);
    assert_int_equal(write(ends[1], "", 1), 1);
    assert_int_equal(status_of(second), 0);
    char name[32];
    (void)snprintf(name, sizeof name, "t.pid%ld.json", (long)second);
    assert_int_equal(marks_in(name), 2);
    assert_int_equal(marks_in("t.json"), 3);
    leave_folder();
}

static void mark_as_rank(int rank)
{
    char text[32];
    (void)snprintf(text, sizeof text, "%d", rank);
    setenv("PMIX_RANK", text, 1);
    (void)snprintf(text, sizeof text, "\"pid\":5, by %d", rank);
    if (ferry_range_begin(text))
        _exit(2);
    sleep_ms(2);
}

static void merge(int unused)
{
    (void)unused;
    unsetenv("LD_PRELOAD");
    execlp("sh", "sh", "-c",
           "\"$top_srcdir/programs/ferry-trace-merge\" t.1.json t.json r2 old >all", NULL);
    _exit(3);
}

static void ranks_have_a_file_each_and_merge_on_one_clock(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    enter_folder();
    in_fork(mark_as_rank, 0);
    in_fork(mark_as_rank, 1);
    setenv("FERRY_TRACE", "r%r", 1);
    in_fork(mark_as_rank, 2);
    const int old = open("old", O_WRONLY | O_CREAT, 0600);
    assert_true(old >= 0);
    const double origin = number_of(read_json(open("t.json", O_RDONLY)), "{", "\"origin\":");
    (void)dprintf(old,
                  "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"origin\":%.0f},\"traceEvents\":[\n"
                  "{\"ph\":\"X\",\"name\":\"old\",\"pid\":9,\"ts\":1.000}\n]}\n",
                  origin - 1e6);
    close(old);
    in_fork(merge, 0);
    const double unmerged = number_of(take_trace("t.json"), "by 0", "\"ts\":");
    assert_int_equal(unlink("t.1.json") | unlink("r2") | unlink("old"), 0);

    const char *const text = take_trace("all");
    const double shift = number_of(text, "by 0", "\"ts\":") - unmerged;
    assert_true(shift > 1e12 - 0.01 && shift < 1e12 + 0.01);
    assert_true(number_of(text, "\"old\"", "\"ts\":") == 1);
    assert_true(number_of(text, "by 1", "\"ts\":") > number_of(text, "by 0", "\"ts\":") + 2000);
    assert_true(number_of(text, "by 2", "\"ts\":") > number_of(text, "by 1", "\"ts\":") + 2000);
    assert_int_equal(occurrences(text, "\\u0022pid\\u0022:5,"), 3);
    assert_true(number_of(text, "\"rank 1\"", "\"pid\":") == 1 &&
                number_of(text, "by 1", "\"pid\":") == 1);
    assert_true(number_of(text, "\"rank 0\"", "\"pid\":") == 2 &&
                number_of(text, "by 0", "\"pid\":") == 2);
    leave_folder();
}

static void work_for_a_summary(int unused)
{
    (void)unused;
    static float host[1000];
    const int device = ferry_default_device();
    ferry_stream *const stream = new_stream(device, FERRY_STREAM_SHARED);
    float *const there = device_alloc(device, sizeof host);
    assert_ok(ferry_range_begin("a \"step\""));
    assert_ok(FERRY_COPY(there, device, host, FERRY_HOST, 1000, FERRY_NOW));
    for (int i = 0; i < 3; i++)
        assert_ok(FERRY_EVAL(stream, "x += 1\nx *= x", FERRY_ARRAY(there, device, 1000)));
    assert_ok(ferry_range_end());
    assert_ok(ferry_map(device, host, sizeof host, FERRY_TO_DEVICE));
    assert_ok(ferry_unmap(device, host, sizeof host, FERRY_NO_COPY));
    assert_ok(ferry_free(there));

    int64_t counts[FERRY_COUNT_WAITS + 1];
    for (int key = 1; key <= FERRY_COUNT_WAITS; key++)
        assert_ok(ferry_counter_get(device, key, &counts[key]));
    (void)dprintf(open("totals", O_WRONLY | O_CREAT, 0600),
                  "launches: %d\ntransfers: %d, of %d bytes\n", (int)counts[FERRY_COUNT_LAUNCHES],
                  (int)counts[FERRY_COUNT_TRANSFERS], (int)counts[FERRY_COUNT_BYTES]);
}

static void summarize(int unused)
{
    (void)unused;
    unsetenv("LD_PRELOAD");
    execlp("sh", "sh", "-c",
           "set -e; summary=$top_srcdir/programs/ferry-trace-summary; \"$summary\" t.json >summary;"
           "\"$top_srcdir/programs/ferry-trace-merge\" t.json | \"$summary\" - | cmp - summary;"
           "test \"$(grep -e ^launches -e ^transfers summary)\" = \"$(cat totals)\";"
           "grep '^waits: [0-9]*, for [0-9.]* ms$' summary;"
           "grep -E '^ +3 +[0-9.]+ +24000 +[0-9.]+  formula +x [+]= 1; x [*]= x$' summary;"
           "grep -E '^ +1 +[0-9.]+ +(28|32)000 +[0-9.]+  range +a \"step\"$' summary;"
           "grep -E '^ +1 +[0-9.]+ +[48]000 +[0-9.]+  operation +ferry_copy, ' summary;"
           "if \"$summary\" totals; then exit 1; fi; rm t.json summary totals",
           NULL);
    _exit(3);
}

static void a_summary_adds_up_to_the_counters(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD(NULL);
    enter_folder();
    in_fork(work_for_a_summary, 0);
    in_fork(summarize, 0);
    leave_folder();
}

static int64_t waits_of(int device)
{
    int64_t waits = 0;
    assert_ok(ferry_counter_get(device, FERRY_COUNT_WAITS, &waits));
    return waits;
}

/* It gives up on the host, which has no counts. */
static int outlast_a_wait(void *before)
{
    const int device = ferry_default_device();
    while (device != FERRY_HOST && waits_of(device) == *(const int64_t *)before)
        usleep(100);
    return 0;
}

static void a_wait_counts_only_if_it_blocks(void **state)
{
    (void)state;
    const int device = test_device();
    ferry_stream *const stream = new_stream(device, FERRY_STREAM_SHARED);
    const int64_t before = waits_of(device);
    assert_ok(ferry_stream_call(outlast_a_wait, &before, sizeof before, stream));
    assert_ok(ferry_stream_sync(stream));
    assert_ok(ferry_stream_sync(stream));
    assert_ok(ferry_stream_destroy(stream));
    assert_int_equal(waits_of(device) - before, device != FERRY_HOST);
    assert_int_equal(waits_of(FERRY_HOST), 0);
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
        cmocka_unit_test(names_and_ranges_work_with_no_trace),
        cmocka_unit_test(names_beyond_the_limit_are_not_kept),
        cmocka_unit_test(a_trace_shows_names_formulas_directions_memory_and_waits),
        cmocka_unit_test(a_switch_is_not_the_name_of_a_file),
        cmocka_unit_test(a_file_that_cannot_grow_or_a_kill_leaves_json),
        cmocka_unit_test(a_pipe_gets_json_and_may_close),
        cmocka_unit_test(threads_and_other_processes_leave_the_trace_whole),
        cmocka_unit_test(ranks_have_a_file_each_and_merge_on_one_clock),
        cmocka_unit_test(a_summary_adds_up_to_the_counters),
        cmocka_unit_test(a_wait_counts_only_if_it_blocks),
        cmocka_unit_test(counters_count_each_devices_own_work),
    };
    return RUN_TESTS(tests);
}
