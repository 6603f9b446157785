#include "sanitize/site.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

#include "sanitize/interpose.h"

struct walk {
    struct site site;
    int found, seen;
};

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *argument)
{
    enum { DEEPEST = 64 };
    struct walk *const walk = argument;
    int interrupted = 0;
    const uintptr_t next = _Unwind_GetIPInfo(context, &interrupted);
    const uintptr_t address = interrupted ? next : next - 1;
    const enum library library = library_of((const void *)address);
    if (!next || (library != USERS_CODE && walk->found))
        return _URC_END_OF_STACK;
    if (library == USERS_CODE)
        walk->site.frame[walk->found++] = address;
    walk->site.through_ferry |= library == LIBFERRY;
    return walk->found == SITE_FRAMES || ++walk->seen == DEEPEST ? _URC_END_OF_STACK
                                                                 : _URC_NO_REASON;
}

struct site site_here(void)
{
    struct walk walk = {0};
    (void)_Unwind_Backtrace(visit_frame, &walk);
    return walk.site;
}

bool sites_equal(const struct site *a, const struct site *b)
{
    return memcmp(a->frame, b->frame, sizeof a->frame) == 0;
}

/* Its output, or null. It gets no environment but the path, so that it is not itself checked. */
static FILE *start_program(const char *const *words, pid_t *child)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return NULL;
    char *const environment[] = {NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    const int error =
        posix_spawnp(child, words[0], &actions, NULL, (char *const *)words, environment);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *const output = error ? NULL : fdopen(ends[0], "r");
    if (!output)
        close(ends[0]);
    return output;
}

static bool read_line(FILE *in, char *line, int capacity)
{
    if (!fgets(line, capacity, in))
        return false;
    line[strcspn(line, "\n")] = '\0';
    return *line != '\0';
}

/* Both symbolisers give a function and a place for each inlined call, innermost first. Returns
   how many places it printed, and leaves the last function's name. */
static int print_places(FILE *out, const char *const *words, bool first, char *function,
                        int capacity)
{
    pid_t child = 0;
    FILE *const in = start_program(words, &child);
    if (!in)
        return 0;
    int printed = 0;
    char name[512], place[PATH_MAX];
    while (read_line(in, name, sizeof name) && read_line(in, place, sizeof place)) {
        char *const remark = strstr(place, " (discriminator");
        if (remark)
            *remark = '\0';
        if (*name != '?')
            (void)snprintf(function, (size_t)capacity, "%s", name);
        const char *const line = strrchr(place, ':');
        if (*place != '?' && line && line[1] > '0' && line[1] <= '9' &&
            !strstr(place, "/ferry/generic.h:") && !strstr(place, "/bits/"))
            (void)fprintf(out, "      %s %s in %s\n", first && !printed++ ? "at" : "from", place,
                          name);
        printed += !first && *place != '?';
    }
    (void)fclose(in);
    (void)waitpid(child, NULL, 0);
    return printed;
}

static void print_frame(FILE *out, uintptr_t address, bool first)
{
    Dl_info info;
    const struct link_map *object = NULL;
    if (!dladdr1((const void *)address, &info, (void **)&object, RTLD_DL_LINKMAP)) {
        (void)fprintf(out, "      %s %p\n", first ? "at" : "from", (void *)address);
        return;
    }
    char program[PATH_MAX], offset[24], function[512] = "";
    const char *const file = *object->l_name                       ? object->l_name
                             : realpath("/proc/self/exe", program) ? program
                                                                   : info.dli_fname;
    (void)snprintf(offset, sizeof offset, "%#jx", (uintmax_t)(address - object->l_addr));
    const char *const commands[][9] = {
        {"addr2line", "-f", "-i", "-C", "-e", file, offset},
        {"llvm-symbolizer", "--output-style=GNU", "-f", "-i", "-C", "-e", file, offset}};
    for (int i = 0; i < 2; i++)
        if (print_places(out, commands[i], first, function, sizeof function))
            return;
    if (first || (*function && strcmp(function, "_start") != 0))
        (void)fprintf(out, "      %s %s+%s%s%s%s\n", first ? "at" : "from", file, offset,
                      *function ? " in " : "", function,
                      first ? " (for its line, build with -g, and have addr2line on PATH)" : "");
}

void site_print(FILE *out, const struct site *site)
{
    if (!site->frame[0])
        (void)fputs("      at a place that is not known\n", out);
    for (int i = 0; i < SITE_FRAMES && site->frame[i]; i++)
        print_frame(out, site->frame[i], i == 0);
}
