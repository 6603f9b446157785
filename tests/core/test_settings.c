/* The environment: Ferry's own settings, OpenMP's, and those of MPI launchers. */
#include "support/child.h"
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>

/* The parent tells the child what to expect. */
static long expected_number(void)
{
    const char *const text = getenv("EXPECTED");
    return text ? strtol(text, NULL, 10) : -99;
}

static void a_bad_setting_fails_every_call_and_is_named(void **state)
{
    (void)state;
    if (is_child()) {
        const char *const words = getenv("EXPECTED");
        int number = 1;
        assert_fails(ferry_device_count(&number), FERRY_ERR_SETTING, words);
        assert_fails(FERRY_FILL(&number, FERRY_HOST, 1, 7, FERRY_NOW), FERRY_ERR_SETTING, words);
        assert_int_not_equal(number, 7);
        return;
    }
    RUN_CHILD("FERRY_SHAPE=square", "EXPECTED=FERRY_SHAPE is \"square\"");
    RUN_CHILD("FERRY_CPU_ISA=avx3", "EXPECTED=FERRY_CPU_ISA is \"avx3\"");
    RUN_CHILD("FERRY_STREAMING_BYTES=-1", "EXPECTED=FERRY_STREAMING_BYTES");
    RUN_CHILD("FERRY_STREAMING_BYTES=1,000", "EXPECTED=FERRY_STREAMING_BYTES");
    RUN_CHILD("FERRY_STREAMING_BYTES=99999999999999G", "EXPECTED=FERRY_STREAMING_BYTES");
    RUN_CHILD("FERRY_STAGING_BYTES=0", "EXPECTED=FERRY_STAGING_BYTES");
    RUN_CHILD("FERRY_STAGING_BYTES=65M", "EXPECTED=FERRY_STAGING_BYTES");
    RUN_CHILD("FERRY_STAGING_BYTES=lots", "EXPECTED=FERRY_STAGING_BYTES");
    RUN_CHILD("FERRY_GPU_THREADS=1025", "EXPECTED=FERRY_GPU_THREADS");
    RUN_CHILD("FERRY_GPU_TEAMS=2.5", "EXPECTED=FERRY_GPU_TEAMS");
    RUN_CHILD("FERRY_TRACE=no/such/folder/trace.json", "EXPECTED=FERRY_TRACE");
    if (!FERRY_GPU_SHAPE)
        RUN_CHILD("FERRY_SHAPE=gpu", "EXPECTED=FERRY_SHAPE");
    if (FERRY_OFFLOAD && (!FERRY_OFFLOAD_CPU || FERRY_RUNTIME_STANDARD))
        RUN_CHILD("FERRY_SHAPE=cpu", "EXPECTED=FERRY_SHAPE");
}

static void settings_take_any_case_and_blank_ones_are_unset(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD("FERRY_CPU_ISA= Base ", "FERRY_STAGING_BYTES=8 mib",
                      "FERRY_TRACE=", "FERRY_STREAMING_BYTES= ",
                      FERRY_GPU_SHAPE ? "FERRY_SHAPE=GPU" : "FERRY_SHAPE=");
    int64_t value;
    assert_ok(ferry_device_get(FERRY_HOST, FERRY_DEVICE_VECTOR_BYTES, &value));
    assert_int_equal(value, 16);
    assert_ok(ferry_device_get(test_device(), FERRY_DEVICE_SHAPE, &value));
    assert_int_equal(value == FERRY_SHAPE_GPU, FERRY_GPU_SHAPE);
}

static void a_rank_gets_its_local_rank_modulo_the_devices(void **state)
{
    (void)state;
    if (is_child()) {
        int count, device;
        assert_ok(ferry_device_count(&count));
        assert_ok(ferry_device_for_rank(&device));
        assert_int_equal(device, count ? expected_number() % count : FERRY_HOST);
        return;
    }
    RUN_CHILD("OMPI_COMM_WORLD_LOCAL_RANK=3", "EXPECTED=3");
    RUN_CHILD("MPI_LOCALRANKID=2", "EXPECTED=2");
    RUN_CHILD("MV2_COMM_WORLD_LOCAL_RANK=1", "EXPECTED=1");
    RUN_CHILD("PALS_LOCAL_RANKID=7", "EXPECTED=7");
    RUN_CHILD("SLURM_LOCALID=129", "EXPECTED=129");
    /* Under mpirun in a batch job, every rank inherits the script's SLURM_LOCALID. */
    RUN_CHILD("SLURM_LOCALID=0", "OMPI_COMM_WORLD_LOCAL_RANK=1", "EXPECTED=1");
    if (FERRY_OFFLOAD_CPU)
        RUN_CHILD("OMP_DEFAULT_DEVICE=2", "EXPECTED=2");
}

enum { REFUSED = -1 };

/* Sets or unsets each NAME=value of a list. */
static void apply(const char *list, bool set)
{
    char name[64], value[16];
    for (int used = 0; sscanf(list, " %63[^=]=%15s%n", name, value, &used) == 2; list += used)
        assert_int_equal(set ? setenv(name, value, 1) : unsetenv(name), 0);
}

static void each_launcher_is_read_and_the_innermost_wins(void **state)
{
    (void)state;
#define BATCH_SCRIPT "SLURM_PROCID=0 SLURM_LOCALID=0 "
    static const struct {
        const char *variables;
        int local_rank;
    } launches[] = {
        {BATCH_SCRIPT "MVP_COMM_WORLD_LOCAL_RANK=1 PMI_ID=9", 1},
        {BATCH_SCRIPT "MPI_LOCALRANKID=2 PMI_RANK=7", 2},
        {BATCH_SCRIPT "MPT_LRANK=3", 3},
        {BATCH_SCRIPT "FLUX_TASK_LOCAL_ID=1 FLUX_TASK_RANK=6 PMI_RANK=6 PMIX_RANK=0", 1},
        {BATCH_SCRIPT "PMI_LOCAL_RANK=2 PMI_RANK=5", 2},
        {BATCH_SCRIPT "PMIX_LOCAL_RANK=3 PMIX_RANK=5", 3},
        {"PLE_RANK_ON_NODE=1 PMIX_RANK=6", 1},
        {"JSM_NAMESPACE_LOCAL_RANK=2 JSM_NAMESPACE_RANK=9 PMIX_RANK=9", 2},
        {"PALS_LOCAL_RANKID=3 PALS_RANKID=9 ALPS_APP_PE=9", 3},
        {"SLURM_LOCALID=1 SLURM_PROCID=6 PMIX_RANK=6", 1},
        {"FLUX_TASK_LOCAL_ID=0 OMPI_COMM_WORLD_LOCAL_RANK=2 OMPI_COMM_WORLD_LOCAL_SIZE=4", 2},
        {"FLUX_TASK_LOCAL_ID=3 OMPI_COMM_WORLD_LOCAL_RANK=0 OMPI_COMM_WORLD_LOCAL_SIZE=1 "
         "JSM_NAMESPACE_LOCAL_RANK=0",
         3},
        {"FERRY_LOCAL_RANK=1 OMPI_COMM_WORLD_LOCAL_RANK=2", 1},
        {"FERRY_LOCAL_RANK=2 ALPS_APP_PE=5", 2},
        {"ALPS_APP_PE=0", 0},
        {"ALPS_APP_PE=5", REFUSED},
        {"PMI_RANK=1", REFUSED},
        {"MP_CHILD=2", REFUSED},
        {"SLURM_PROCID=3", REFUSED},
        {BATCH_SCRIPT "PMIX_RANK=3", REFUSED},
    };
    CONTINUE_IN_CHILD(NULL);
    int count, device;
    assert_ok(ferry_device_count(&count));
    for (size_t i = 0; i < COUNT_OF(launches); i++) {
        const int rank = launches[i].local_rank;
        apply(launches[i].variables, true);
        if (rank == REFUSED && count > 1) {
            assert_fails(ferry_device_for_rank(&device), FERRY_ERR_SETTING, "FERRY_LOCAL_RANK");
        } else {
            assert_ok(ferry_device_for_rank(&device));
            if (device != (count ? rank % count : FERRY_HOST))
                fail_msg("%s gave device %d", launches[i].variables, device);
        }
        apply(launches[i].variables, false);
    }
}

static void a_local_rank_that_is_no_number_is_an_error(void **state)
{
    (void)state;
    if (is_child()) {
        int device;
        assert_fails(ferry_device_for_rank(&device), FERRY_ERR_SETTING, "SLURM_LOCALID");
        return;
    }
    RUN_CHILD("SLURM_LOCALID=-1");
    RUN_CHILD("SLURM_LOCALID=first");
}

static void with_offload_disabled_the_host_still_works(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD("OMP_TARGET_OFFLOAD=disabled", "SLURM_LOCALID=1");
    int count, device;
    assert_ok(ferry_device_count(&count));
    assert_int_equal(count, 0);
    assert_int_equal(ferry_default_device(), FERRY_HOST);
    assert_ok(ferry_device_for_rank(&device));
    assert_int_equal(device, FERRY_HOST);
    assert_fails(FERRY_FILL(&count, 0, 1, 7, FERRY_NOW), FERRY_ERR_DEVICE, "no device");

    ferry_stream *stream;
    assert_ok(ferry_stream_create(FERRY_HOST, FERRY_STREAM_TASKS, &stream));
    assert_ok(FERRY_FILL(&count, FERRY_HOST, 1, 7, stream));
    assert_ok(ferry_stream_destroy(stream));
    assert_int_equal(count, 7);
}

static void mandatory_offload_makes_no_device_an_error(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD("OMP_TARGET_OFFLOAD=Mandatory");
    int count = -1, device;
    const ferry_status expected = FERRY_OFFLOAD ? FERRY_OK : FERRY_ERR_DEVICE;
    assert_int_equal(ferry_device_count(&count), expected);
    assert_int_equal(count > 0, FERRY_OFFLOAD);
    assert_int_equal(ferry_device_for_rank(&device), expected);
}

int main(int argc, char **argv)
{
    (void)argc;
    child_program = argv[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_setting_fails_every_call_and_is_named),
        cmocka_unit_test(settings_take_any_case_and_blank_ones_are_unset),
        cmocka_unit_test(a_rank_gets_its_local_rank_modulo_the_devices),
        cmocka_unit_test(each_launcher_is_read_and_the_innermost_wins),
        cmocka_unit_test(a_local_rank_that_is_no_number_is_an_error),
        cmocka_unit_test(with_offload_disabled_the_host_still_works),
        cmocka_unit_test(mandatory_offload_makes_no_device_an_error),
    };
    return RUN_TESTS(tests);
}
