#include "api/property.h"
#include "support/child.h"
#include "support/support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static FILE *record;
static void *recorded;

static FILE *run_recording_child(const char *test, const char *own)
{
    FILE *const file = tmpfile();
    if (!file)
        return NULL;
    char setting[64];
    snprintf(setting, sizeof setting, "FERRY_TEST_RECORD=%d", fileno(file));
    run_child(test, (const char *const[]){own, setting, NULL});
    assert_int_equal(fseek(file, 0, SEEK_SET), 0);
    return file;
}

void against_child(const char *test, const char *setting, void (*trials)(void))
{
    const char *const inherited = getenv("FERRY_TEST_RECORD");
    record = inherited ? fdopen((int)strtol(inherited, NULL, 10), "w")
                       : run_recording_child(test, setting);
    if (!record) {
        fail_msg("there is no file for the child's results");
        return;
    }
    trials();
    assert_true(ftell(record) > 0);
    assert_true(inherited || fgetc(record) == EOF);
    assert_int_equal(fclose(record), 0);
    record = NULL;
}

const void *child_result(const void *result, size_t bytes)
{
    if (!record || bytes == 0)
        return result;
    if (is_child()) {
        assert_int_equal(fwrite(result, 1, bytes, record), bytes);
        return result;
    }
    free(recorded);
    recorded = malloc(bytes);
    if (!recorded)
        abort();
    assert_int_equal(fread(recorded, 1, bytes, record), bytes);
    return recorded;
}
