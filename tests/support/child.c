#include "support/child.h"
#include "support/support.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): only some libcs declare it */

const char *child_program;

bool is_child(void)
{
    return getenv("FERRY_TEST_CHILD");
}

void run_child(const char *test, const char *const *settings)
{
    test_device(); /* where there is no GPU, the parent skips */
    char only[128];
    snprintf(only, sizeof only, "FERRY_TEST_ONLY=%s", test);
    const char *command[16] = {"env", "FERRY_TEST_CHILD=1", only};
    size_t words = 3;
    for (; *settings; settings++)
        command[words++] = *settings;
    command[words] = child_program;

    FILE *const log = tmpfile();
    if (!log) {
        fail_msg("there is no temporary file for the output");
        return;
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(log), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(log), STDERR_FILENO);
    pid_t child;
    int status;
    assert_int_equal(posix_spawnp(&child, "env", &actions, NULL, (char **)command, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    posix_spawn_file_actions_destroy(&actions);

    static char output[1 << 16];
    const ssize_t length = pread(fileno(log), output, sizeof output - 1, 0);
    output[length > 0 ? length : 0] = '\0';
    fclose(log);
    if (status == 0 && strstr(output, "SKIPPED"))
        skip_because("the child skipped it");
    if (status != 0 || !strstr(output, test)) {
        for (size_t i = 0; i <= words; i++)
            fprintf(stderr, "%s%c", command[i], i < words ? ' ' : '\n');
        fputs(output, stderr);
        fail_msg("the child ended with wait status %#x", (unsigned)status);
    }
}
