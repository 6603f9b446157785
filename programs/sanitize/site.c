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

#include "sanitize/tool.h"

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
    /* A sanitizer's code may lie between, and looks like the user's. */
    walk->site.through_libomptarget |= library == LIBOMPTARGET;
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

/* Its output, or null. It gets no environment, so that it is not itself checked. */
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
    if (feof(in) || ferror(in) || !fgets(line, capacity, in))
        return false;
    /* A template's name may be longer than any line. */
    for (int c = strchr(line, '\n') ? EOF : 0; c != EOF && c != '\n';)
        c = getc(in);
    line[strcspn(line, "\n")] = '\0';
    return *line != '\0';
}

struct printing {
    FILE *out;
    int lines;
    char function[512]; /* of the latest frame, if it is known */
};

enum { MOST_LINES = 3 };

static bool has_line(const char *place)
{
    const char *const line = strrchr(place, ':');
    return *place != '?' && line && line[1] > '0' && line[1] <= '9';
}

static bool is_users_line(const char *place)
{
    return has_line(place) && !strstr(place, "include/ferry/") && !strstr(place, "/ferry.hpp:") &&
           !strstr(place, "/bits/") && !strstr(place, "/c++/");
}

/* Both symbolisers give a function and a place for each inlined call, innermost first. Returns
   whether it knew a line. */
static bool print_places(struct printing *printing, const char *const *words)
{
    pid_t child = 0;
    FILE *const in = start_program(words, &child);
    if (!in)
        return false;
    bool knows = false;
    char name[sizeof printing->function], place[PATH_MAX];
    while (read_line(in, name, sizeof name) && read_line(in, place, sizeof place)) {
        char *const remark = strstr(place, " (discriminator");
        if (remark)
            *remark = '\0';
        if (*name != '?')
            memcpy(printing->function, name, sizeof name);
        knows |= has_line(place);
        if (is_users_line(place) && printing->lines < MOST_LINES)
            (void)fprintf(printing->out, "      %s %s in %s\n", printing->lines++ ? "from" : "at",
                          place, name);
    }
    (void)fclose(in);
    (void)waitpid(child, NULL, 0);
    return knows;
}

/* Leaves in `unknown` what can be said of a frame that has no lines. */
static void print_frame(struct printing *printing, uintptr_t address, char *unknown, size_t room)
{
    Dl_info info;
    const struct link_map *object = NULL;
    if (!dladdr1((const void *)address, &info, (void **)&object, RTLD_DL_LINKMAP))
        return;
    char program[PATH_MAX], offset[24];
    const char *const file = *object->l_name                       ? object->l_name
                             : realpath("/proc/self/exe", program) ? program
                                                                   : info.dli_fname;
    (void)snprintf(offset, sizeof offset, "%#jx", (uintmax_t)(address - object->l_addr));
    const char *const commands[][9] = {
        {"addr2line", "-f", "-i", "-C", "-e", file, offset},
        {"llvm-symbolizer", "--output-style=GNU", "-f", "-i", "-C", "-e", file, offset}};
    *printing->function = '\0';
    if (print_places(printing, commands[0]) || print_places(printing, commands[1]))
        return;
    const size_t used = strlen(unknown);
    (void)snprintf(unknown + used, room - used, "      %s %.3000s+%s%s%s\n", used ? "from" : "at",
                   file, offset, *printing->function ? " in " : "", printing->function);
}

/* An optimised launch has no line in the debugging information, but names its own. */
static bool print_region(FILE *out, const char *region)
{
    char file[1024], function[256], line[12];
    if (!region || sscanf(region, ";%1023[^;];%255[^;];%11[0-9]", file, function, line) != 3 ||
        *line == '0')
        return false;
    (void)fprintf(out, "      at %s:%s in %s\n", file, line, function);
    return true;
}

void site_print(FILE *out, const struct site *site)
{
    if (print_region(out, site->region))
        return;
    struct printing printing = {.out = out};
    char unknown[4096] = "";
    for (int i = 0; i < SITE_FRAMES && site->frame[i] && printing.lines < MOST_LINES; i++)
        print_frame(&printing, site->frame[i], unknown, sizeof unknown);
    if (printing.lines > 0)
        return;
    (void)fputs(*unknown ? unknown : "      at a place that is not known\n", out);
    if (site->frame[0])
        (void)fputs("      (for its line, build with -g -O0, and have addr2line on PATH)\n", out);
}
