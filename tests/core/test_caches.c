/* The sizes of the caches, from a folder like Linux's. */
#include "core/caches.h"
#include "support/support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void expect(const char *const caches[][3], int count, int64_t first, int64_t second,
                   int64_t last)
{
    static const char *const names[] = {"level", "type", "size"};
    char folder[] = "caches-XXXXXX", path[64];
    assert_non_null(mkdtemp(folder));
    for (int i = 0; i < count; i++) {
        snprintf(path, sizeof path, "%s/index%d", folder, i);
        assert_int_equal(mkdir(path, 0700), 0);
        for (int k = 0; k < 3 && caches[i][k]; k++) {
            snprintf(path, sizeof path, "%s/index%d/%s", folder, i, names[k]);
            FILE *const file = fopen(path, "w");
            assert_non_null(file);
            fprintf(file, "%s\n", caches[i][k]);
            assert_int_equal(fclose(file), 0);
        }
    }
    const struct caches found = caches_read(folder);
    assert_int_equal(nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
    assert_int_equal(found.first, first << 10);
    assert_int_equal(found.second, second << 10);
    assert_int_equal(found.last, last << 10);
}

static void the_data_caches_are_read_up_to_the_third(void **state)
{
    (void)state;
    static const char *const caches[][3] = {{"1", "Data", "48K"},
                                            {"1", "Instruction", "32K"},
                                            {"2", "Unified", "2048K"},
                                            {"3", "Unified", "107520K"},
                                            {"4", "Unified", "262144K"}};
    expect(caches, 5, 48, 2048, 107520);
    expect(caches, 3, 48, 2048, 8192);
    static const char *const vast[][3] = {
        {"1", "Data", "48K"}, {"2", "Unified", "2048K"}, {"3", "Unified", "516096K"}};
    expect(vast, 3, 48, 2048, 131072);
}

static void caches_without_sizes_get_usual_ones(void **state)
{
    (void)state;
    static const char *const caches[][3] = {{"1", "Data", NULL}, {"2", "Unified", "0K"}};
    expect(caches, 2, 32, 512, 32768);
    expect(caches, 0, 32, 512, 32768);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_data_caches_are_read_up_to_the_third),
        cmocka_unit_test(caches_without_sizes_get_usual_ones),
    };
    return RUN_TESTS(tests);
}
