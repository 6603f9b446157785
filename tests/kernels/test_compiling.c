/* Compiling while the program runs, and recording: nothing that goes wrong there reaches the
   program, and nothing is left behind. Each case runs in a child, with a folder of its own. */
#include "support/child.h"
#include "support/support.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { N = 100000 };

static double x[N], y[N], total, first_total;
static char home[200], temporary[256], explained[1024];

static const char *in_home(const char *name)
{
    static char path[256];
    snprintf(path, sizeof path, "%s/%s", home, name);
    return path;
}

static void write_file(const char *name, const char *text)
{
    FILE *const file = fopen(in_home(name), "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static const char *read_file(const char *name)
{
    static char text[1 << 16];
    FILE *const file = fopen(in_home(name), "r");
    text[file ? fread(text, 1, sizeof text - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    return text;
}

static void remove_home(void)
{
    DIR *const folder = opendir(home);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    if (folder)
        closedir(folder);
    rmdir(temporary);
    rmdir(home);
}

/* Before Ferry's first call. `script` stands in for the compiler, unless it is null. */
static void set_up(const char *policy, const char *script)
{
    strcpy(home, "compiling-XXXXXX");
    assert_non_null(mkdtemp(home));
    assert_non_null(realpath(home, explained));
    snprintf(home, sizeof home, "%.199s", explained);
    snprintf(temporary, sizeof temporary, "%s/tmp", home);
    assert_int_equal(mkdir(temporary, 0700), 0);
    setenv("TMPDIR", temporary, 1);
    setenv("FERRY_COMPILE", policy, 1);
    setenv("TEST_HOME", home, 1);
    if (script) {
        write_file("cc", script);
        assert_int_equal(chmod(in_home("cc"), 0700), 0);
        setenv("FERRY_CC", in_home("cc"), 1);
    }
    for (int i = 0; i < N; i++)
        x[i] = 1.0 / (i + 1);
}

static bool nothing_is_left(void)
{
    int entries = 0;
    DIR *const folder = opendir(temporary);
    while (folder && readdir(folder))
        entries++;
    return folder && closedir(folder) == 0 && entries == 2;
}

static void tear_down(void)
{
    assert_true(nothing_is_left());
    remove_home();
}

#define IN_CHILD(policy, script)                                                                   \
    (void)state;                                                                                   \
    CONTINUE_IN_CHILD("FERRY_RECORD=");                                                            \
    set_up(policy, script)

#define FORMULA "with y, x, total; y = exp(x)*x + 1/(x + 3); total = sum(y*x)"
#define OPERANDS                                                                                   \
    (ferry_operand[])                                                                              \
    {                                                                                              \
        {FERRY_ARRAY(y, FERRY_HOST, N), NULL}, {FERRY_ARRAY(x, FERRY_HOST, N), NULL},              \
            {FERRY_ARRAY(&total, FERRY_HOST, 1), NULL},                                            \
    }

/* Its bits must never change. */
static void evaluate(void)
{
    assert_ok(ferry_eval(FORMULA, 3, OPERANDS, FERRY_NOW));
    first_total = first_total != 0 ? first_total : total;
    assert_true(total > 3 && total == first_total);
}

static bool explanation_has(const char *words)
{
    assert_ok(ferry_eval_explain(FORMULA, 3, OPERANDS, explained, sizeof explained));
    return strstr(explained, words);
}

static void run_until_hot(void)
{
    assert_true(explanation_has("once it has run"));
    while (explanation_has("once it has run"))
        evaluate();
}

static void expect_in_the_end(const char *words)
{
    for (; explanation_has("being compiled"); usleep(10000))
        evaluate();
    if (!explanation_has(words))
        fail_msg("expected \"%s\" in %s", words, explained);
    evaluate();
}

/* It leaves the number of a process that it starts. */
static const char hanging[] = "#!/bin/sh\nsleep 1000 &\necho $! >\"$TEST_HOME/pid\"\nwait\n";

static pid_t await_hanging_compiler(void)
{
    while (!strchr(read_file("pid"), '\n'))
        usleep(1000);
    return (pid_t)strtol(read_file("pid"), NULL, 10);
}

static void a_hot_formula_gets_its_kernel_and_keeps_its_bits(void **state)
{
    IN_CHILD("auto", NULL);
    evaluate();
    assert_true(explanation_has("interpreted"));
    run_until_hot();
    expect_in_the_end("compiled while running");
    tear_down();
}

static void off_compiles_nothing(void **state)
{
    IN_CHILD(" OFF ", "#!/bin/sh\necho started >\"$TEST_HOME/said\"\n");
    for (int i = 0; i < 500; i++)
        evaluate();
    assert_true(explanation_has("interpreted: FERRY_COMPILE is off"));
    assert_string_equal(read_file("said"), "");
    tear_down();
}

static void a_missing_compiler_is_named(void **state)
{
    IN_CHILD("auto", NULL);
    setenv("FERRY_CC", "no-such-compiler", 1);
    run_until_hot();
    expect_in_the_end("interpreted: cannot start no-such-compiler");
    tear_down();
}

static void a_failing_compiler_is_quoted_and_prints_nothing(void **state)
{
    IN_CHILD("auto", "#!/bin/sh\nmkdir \"$TMPDIR/own\"\ntouch \"$TMPDIR/own/file\"\necho chatter\n"
                     "echo 'fatal error: no luck' >&2\nexit 1\n");
    const int said = open(in_home("said"), O_WRONLY | O_CREAT, 0600), kept[] = {dup(1), dup(2)};
    dup2(said, 1), dup2(said, 2);
    run_until_hot();
    expect_in_the_end("failed: fatal error: no luck");
    dup2(kept[0], 1), dup2(kept[1], 2);
    assert_string_equal(read_file("said"), "");
    tear_down();
}

static void no_shell_reads_the_command(void **state)
{
    IN_CHILD("always", "#!/bin/sh\necho \"error $1 $2\"\nexit 1\n");
    char command[300];
    snprintf(command, sizeof command, "%s $HOME ;x", in_home("cc"));
    setenv("FERRY_CC", command, 1);
    assert_fails(ferry_eval(FORMULA, 3, OPERANDS, FERRY_NOW), FERRY_ERR_UNSUPPORTED,
                 "error $HOME ;x");
    tear_down();
}

static void always_fails_before_any_pass_runs(void **state)
{
    IN_CHILD("always", NULL);
    setenv("FERRY_CC", "/no/such/compiler", 1);
    assert_fails(FERRY_EVAL(FERRY_NOW, "with y, x, t; y = 2*x; t = sum(y); y = exp(x)/t",
                            FERRY_ARRAY(y, FERRY_HOST, N), FERRY_ARRAY(x, FERRY_HOST, N),
                            FERRY_ARRAY(&total, FERRY_HOST, 1)),
                 FERRY_ERR_UNSUPPORTED, "FERRY_COMPILE is always, but cannot start /no/such");
    assert_true(y[0] == 0 && total == 0);
    assert_ok(ferry_daxpy(FERRY_HOST, N, 2, x, 1, y, 1, FERRY_NOW));
    /* A formula's three columns would be written out, but those of GEMV keep its own kernel. */
    assert_ok(ferry_dgemv(FERRY_HOST, 'N', 999, 3, 2, x, 999, x, 1, 0, y, 1, FERRY_NOW));
    tear_down();
}

static void a_full_folder_leaves_it_interpreted(void **state)
{
    IN_CHILD("auto", NULL);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    evaluate();
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){2000, before.rlim_max}), 0);
    run_until_hot();
    while (explanation_has("being compiled"))
        usleep(1000);
    setrlimit(RLIMIT_FSIZE, &before);
    expect_in_the_end("interpreted: cannot write in");
    tear_down();
}

static void a_missing_folder_leaves_it_interpreted(void **state)
{
    IN_CHILD("auto", NULL);
    setenv("TMPDIR", in_home("absent"), 1);
    run_until_hot();
    expect_in_the_end("interpreted: cannot make a folder in");
    tear_down();
}

/* Where no folder is mounted noexec, a file that is no library fails at the same point. */
static void a_kernel_that_cannot_be_loaded_leaves_it_interpreted(void **state)
{
    struct statvfs mount;
    const bool has_noexec = statvfs("/dev/shm", &mount) == 0 && mount.f_flag & ST_NOEXEC &&
                            access("/dev/shm", W_OK) == 0;
    IN_CHILD("auto", has_noexec ? NULL : "#!/bin/sh\necho text >\"$TMPDIR/ferry-kernel.so\"\n");
    if (has_noexec)
        setenv("TMPDIR", "/dev/shm", 1);
    run_until_hot();
    expect_in_the_end("interpreted: cannot load the kernel");
    tear_down();
}

static void ignoring_sigchld_changes_nothing(void **state)
{
    IN_CHILD("auto", NULL);
    signal(SIGCHLD, SIG_IGN);
    run_until_hot();
    expect_in_the_end("compiled while running");
    tear_down();
}

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
    signals += number > 0;
}

static void the_program_sees_no_child_and_may_fork(void **state)
{
    IN_CHILD("auto", NULL);
    signal(SIGCHLD, count_signal);
    run_until_hot();
    const pid_t own = fork();
    if (own == 0)
        exit(0);
    assert_int_equal(wait(NULL), own);
    for (; explanation_has("being compiled"); usleep(1000))
        assert_true(wait(NULL) == -1 && errno == ECHILD);
    expect_in_the_end("compiled while running");
    assert_int_equal(signals, 1);
    tear_down();
}

/* Neither a call nor a pipe of the program's waits for it. */
static void hang_and_end(int signal)
{
    const pid_t program = fork();
    if (program == 0) {
        int ends[2];
        assert_int_equal(pipe(ends), 0);
        run_until_hot();
        await_hanging_compiler();
        evaluate();
        close(ends[1]);
        const bool is_closed = poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 0) == 1;
        if (signal)
            raise(signal);
        exit(is_closed && explanation_has("being compiled") ? 0 : 1);
    }
    int status = -1;
    assert_int_equal(waitpid(program, &status, 0), program);
    assert_int_equal(status, signal);
    for (int waits = 0; signal && !nothing_is_left() && waits < 1000; waits++)
        usleep(10000);
    assert_int_equal(kill(await_hanging_compiler(), 0), -1);
    tear_down();
}

static void exit_ends_a_hanging_compiler(void **state)
{
    IN_CHILD("auto", hanging);
    hang_and_end(0);
}

static void so_does_the_death_of_the_program(void **state)
{
    IN_CHILD("auto", hanging);
    hang_and_end(SIGKILL);
}

static void so_does_exec(void **state)
{
    IN_CHILD("auto", hanging);
    const pid_t program = fork();
    if (program == 0) {
        run_until_hot();
        await_hanging_compiler();
        _exit(execlp("sleep", "sleep", "100", NULL));
    }
    const pid_t compiler = await_hanging_compiler();
    for (int waits = 0; !nothing_is_left() && waits < 1000; waits++)
        usleep(10000);
    assert_int_equal(kill(program, SIGKILL), 0);
    assert_int_equal(kill(compiler, 0), -1);
    tear_down();
}

static _Atomic int haste = 1;

/* Ferry calls this in place of the C library's. */
int clock_gettime(clockid_t clock, struct timespec *now) // NOLINT(readability-inconsistent-*)
{
    const int result = (int)syscall(SYS_clock_gettime, clock, now);
    now->tv_sec *= haste;
    return result;
}

static void a_compiler_that_hangs_is_given_up(void **state)
{
    IN_CHILD("auto", hanging);
    run_until_hot();
    const pid_t compiler = await_hanging_compiler();
    haste = 1000;
    expect_in_the_end("did not end within 120 s");
    haste = 1;
    assert_int_equal(kill(compiler, 0), -1);
    tear_down();
}

static void the_kernels_have_a_limit(void **state)
{
    IN_CHILD("always", NULL);
    setenv("FERRY_CC", "false", 1);
    for (int i = 0; i <= 1024; i++) {
        char text[64];
        snprintf(text, sizeof text, "y = x*x + %d", i + 1);
        assert_fails(FERRY_EVAL(FERRY_NOW, text, FERRY_ARRAY(y, FERRY_HOST, 9),
                                FERRY_ARRAY(x, FERRY_HOST, 9)),
                     FERRY_ERR_UNSUPPORTED, i < 1024 ? "false failed" : "limit of 1024");
    }
    tear_down();
}

static int count_in(const char *text, const char *word)
{
    int count = 0;
    for (; (text = strstr(text, word)); text++)
        count++;
    return count;
}

static void the_trace_says_how_a_formula_ran(void **state)
{
    IN_CHILD("always", NULL);
    setenv("FERRY_TRACE", in_home("trace.json"), 1);
    if (fork() == 0) {
        evaluate();
        exit(0);
    }
    wait(NULL);
    assert_int_equal(count_in(read_file("trace.json"), "\"kernel\":\"compiled while running\""), 1);
    assert_int_equal(count_in(read_file("trace.json"), "compile a kernel"), 1);
    tear_down();
}

/* Each rank has the same 8 kernels, at sizes of its own, and one that no other has. */
static void record_in_ranks(int first, int end)
{
    for (int rank = first; rank < end; rank++) {
        if (fork() != 0)
            continue;
        ferry_status status = FERRY_OK;
        for (int i = 0; i <= 8; i++) {
            char text[64];
            snprintf(text, sizeof text, "private_y = private_x**2 + %d", i < 8 ? i + 1 : 10 + rank);
            status |= FERRY_EVAL(FERRY_NOW, text, FERRY_ARRAY(y, FERRY_HOST, 9 + rank),
                                 FERRY_ARRAY(x, FERRY_HOST, 9 + rank));
        }
        exit(status);
    }
    for (int status = 0; wait(&status) > 0;)
        assert_int_equal(status, 0);
}

static void ranks_and_later_runs_add_to_one_file(void **state)
{
    IN_CHILD("off", NULL);
    setenv("FERRY_RECORD", in_home("kernels.c"), 1);
    record_in_ranks(0, 6);
    assert_int_equal(count_in(read_file("kernels.c"), "#define KERNEL_KEY"), 8 + 6);
    assert_int_equal(count_in(read_file("kernels.c"), "prelude"), 1);
    assert_int_equal(count_in(read_file("kernels.c"), "private_"), 0);

    /* As if a rank was killed while it wrote. */
    assert_int_equal(truncate(in_home("kernels.c"), (off_t)strlen(read_file("kernels.c")) - 200),
                     0);
    record_in_ranks(0, 7);
    assert_int_equal(count_in(read_file("kernels.c"), "\n#if "), 8 + 7);
    assert_int_equal(count_in(read_file("kernels.c"), "\n#endif\n"), 8 + 7);
    tear_down();
}

static void another_file_is_not_recorded_over(void **state)
{
    IN_CHILD("off", NULL);
    write_file("main.c", "int main(void);\n");
    setenv("FERRY_RECORD", in_home("main.c"), 1);
    assert_fails(ferry_eval(FORMULA, 3, OPERANDS, FERRY_NOW), FERRY_ERR_SETTING,
                 "is not one that Ferry recorded");
    assert_string_equal(read_file("main.c"), "int main(void);\n");
    tear_down();
}

static void a_bad_policy_is_named(void **state)
{
    IN_CHILD("sometimes", NULL);
    assert_fails(ferry_eval(FORMULA, 3, OPERANDS, FERRY_NOW), FERRY_ERR_SETTING,
                 "it takes auto, always or off");
    tear_down();
}

int main(int argc, char **argv)
{
    (void)argc;
    child_program = argv[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hot_formula_gets_its_kernel_and_keeps_its_bits),
        cmocka_unit_test(off_compiles_nothing),
        cmocka_unit_test(a_missing_compiler_is_named),
        cmocka_unit_test(a_failing_compiler_is_quoted_and_prints_nothing),
        cmocka_unit_test(no_shell_reads_the_command),
        cmocka_unit_test(always_fails_before_any_pass_runs),
        cmocka_unit_test(a_full_folder_leaves_it_interpreted),
        cmocka_unit_test(a_missing_folder_leaves_it_interpreted),
        cmocka_unit_test(a_kernel_that_cannot_be_loaded_leaves_it_interpreted),
        cmocka_unit_test(ignoring_sigchld_changes_nothing),
        cmocka_unit_test(the_program_sees_no_child_and_may_fork),
        cmocka_unit_test(exit_ends_a_hanging_compiler),
        cmocka_unit_test(so_does_the_death_of_the_program),
        cmocka_unit_test(so_does_exec),
        cmocka_unit_test(a_compiler_that_hangs_is_given_up),
        cmocka_unit_test(the_kernels_have_a_limit),
        cmocka_unit_test(the_trace_says_how_a_formula_ran),
        cmocka_unit_test(ranks_and_later_runs_add_to_one_file),
        cmocka_unit_test(another_file_is_not_recorded_over),
        cmocka_unit_test(a_bad_policy_is_named),
    };
    return RUN_TESTS(tests);
}
