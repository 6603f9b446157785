#include "permutations.h"

#include "harness.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LIST(array) {(array), sizeof(array) / sizeof *(array)}

/* From the benchmark of Springer, Su and Bientinesi, "HPTT: A High-Performance Tensor Transposition
   C++ Library", arXiv:1704.04374. As floats, each is about 200 MB. */
static const struct permutation hptt[] = {
    {2, {1, 0}, {7264, 7264}},
    {2, {1, 0}, {1216, 43408}},
    {3, {0, 2, 1}, {368, 384, 384}},
    {3, {0, 2, 1}, {2144, 64, 384}},
    {3, {1, 0, 2}, {2320, 384, 59}},
    {3, {1, 0, 2}, {384, 2320, 59}},
    {3, {2, 1, 0}, {384, 355, 384}},
    {3, {2, 1, 0}, {384, 59, 2320}},
    {4, {0, 3, 2, 1}, {80, 96, 75, 96}},
    {4, {0, 3, 2, 1}, {464, 16, 75, 96}},
    {4, {2, 1, 3, 0}, {608, 12, 96, 75}},
    {4, {2, 1, 3, 0}, {96, 12, 608, 75}},
    {4, {2, 0, 3, 1}, {96, 75, 96, 75}},
    {4, {2, 0, 3, 1}, {96, 12, 608, 75}},
    {4, {1, 0, 3, 2}, {96, 96, 75, 75}},
    {4, {1, 0, 3, 2}, {608, 96, 12, 75}},
    {4, {3, 2, 1, 0}, {608, 12, 75, 96}},
    {4, {3, 2, 1, 0}, {96, 12, 75, 608}},
    {5, {0, 4, 2, 1, 3}, {32, 48, 28, 28, 48}},
    {5, {0, 4, 2, 1, 3}, {32, 8, 28, 28, 298}},
    {5, {3, 2, 1, 4, 0}, {48, 28, 28, 48, 28}},
    {5, {3, 2, 1, 4, 0}, {352, 4, 28, 48, 28}},
    {5, {2, 0, 4, 1, 3}, {352, 4, 48, 28, 28}},
    {5, {2, 0, 4, 1, 3}, {48, 4, 352, 28, 28}},
    {5, {1, 3, 0, 4, 2}, {48, 48, 28, 28, 28}},
    {5, {1, 3, 0, 4, 2}, {48, 352, 4, 28, 28}},
    {5, {4, 3, 2, 1, 0}, {48, 28, 28, 28, 48}},
    {5, {4, 3, 2, 1, 0}, {352, 4, 28, 28, 48}},
    {6, {0, 3, 2, 5, 4, 1}, {48, 10, 15, 32, 15, 15}},
    {6, {0, 3, 2, 5, 4, 1}, {16, 10, 15, 103, 15, 15}},
    {6, {3, 2, 0, 5, 1, 4}, {32, 15, 15, 32, 15, 15}},
    {6, {3, 2, 0, 5, 1, 4}, {32, 5, 15, 112, 15, 15}},
    {6, {2, 0, 4, 1, 5, 3}, {32, 15, 32, 15, 15, 15}},
    {6, {2, 0, 4, 1, 5, 3}, {112, 5, 32, 15, 15, 15}},
    {6, {3, 2, 5, 1, 0, 4}, {112, 5, 15, 32, 15, 15}},
    {6, {3, 2, 5, 1, 0, 4}, {32, 5, 15, 112, 15, 15}},
    {6, {5, 4, 3, 2, 1, 0}, {32, 15, 15, 15, 15, 32}},
    {6, {5, 4, 3, 2, 1, 0}, {32, 5, 15, 15, 15, 112}},
};

/* What those lack: rows that are not whole cache lines, powers of two, and very short axes. */
static const struct permutation odd[] = {
    {2, {1, 0}, {7001, 7003}},
    {2, {1, 0}, {8192, 4096}},
    {3, {2, 1, 0}, {361, 359, 383}},
    {3, {1, 0, 2}, {155, 33, 9000}},
    {3, {1, 2, 0}, {18, 33, 80000}},
    {2, {1, 0}, {3, 16000000}},
    {2, {1, 0}, {16000000, 3}},
    {3, {0, 2, 1}, {18, 1601, 1703}},
    {3, {0, 2, 1}, {3, 4001, 4003}},
    {5, {4, 3, 2, 1, 0}, {31, 33, 35, 37, 39}},
    {8, {7, 6, 5, 4, 3, 2, 1, 0}, {9, 9, 9, 9, 9, 9, 9, 9}},
};

static const struct permutation cache_sized[] = {
    {2, {1, 0}, {18, 155}},        {2, {1, 0}, {256, 256}},       {2, {1, 0}, {1000, 1000}},
    {2, {1, 0}, {1024, 1024}},     {3, {1, 2, 0}, {18, 33, 155}}, {3, {2, 0, 1}, {18, 33, 155}},
    {3, {2, 1, 0}, {18, 33, 155}}, {3, {2, 1, 0}, {64, 64, 64}},
};

const struct permutations hptt_shapes = LIST(hptt);
const struct permutations odd_shapes = LIST(odd);
const struct permutations cache_sized_shapes = LIST(cache_sized);

enum { MAX_CASES = 1000, MAX_NUMBERS = 1 + 2 * FERRY_MAX_RANK };

/* Returns what is wrong with the line, or null. A blank line gives rank 0. */
static const char *parse(char *line, struct permutation *out)
{
    static const char separators[] = " \t\r\n,;";
    int64_t numbers[MAX_NUMBERS] = {0};
    int count = 0;
    line[strcspn(line, "#")] = '\0';
    for (const char *word = strtok(line, separators); word; word = strtok(NULL, separators)) {
        char *end = NULL;
        if (count == MAX_NUMBERS)
            return "it has too many numbers";
        numbers[count++] = strtoll(word, &end, 10);
        if (*end)
            return "it holds something other than whole numbers";
    }
    *out = (struct permutation){0};
    if (count == 0)
        return NULL;
    if (numbers[0] < 1 || numbers[0] > FERRY_MAX_RANK || count != 1 + 2 * numbers[0])
        return "it needs a rank from 1 to 8, then that many axes and that many extents";
    out->rank = (int)numbers[0];
    unsigned seen = 0;
    double elements = 1;
    for (int i = 0; i < out->rank; i++) {
        const int64_t axis = numbers[1 + i];
        if (axis < 0 || axis >= out->rank || (seen >> axis & 1U))
            return "its axes are not a permutation, counted from 0";
        seen |= 1U << axis;
        out->axes[i] = (int)axis;
        out->extent[i] = numbers[1 + out->rank + i];
        elements *= (double)out->extent[i];
        if (out->extent[i] < 1 || elements > 1e12)
            return "its extents must be positive, with a product of at most 10^12";
    }
    return NULL;
}

struct permutations read_permutations(const char *path)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    static struct permutation list[MAX_CASES + 1];
    FILE *const file = fopen(path, "r");
    if (!file)
        bench_fail("cannot read %s: %s", path, strerror(errno));
    int count = 0;
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length = 0;
    for (int number = 1; (length = getline(&line, &capacity, file)) >= 0; number++) {
        const size_t skipped = strncmp(line, byte_order_mark, 3) == 0 ? 3 : 0;
        const char *const fault = (size_t)length != strlen(line)
                                      ? "it is not UTF-8 or ASCII text"
                                      : parse(line + skipped, &list[count]);
        if (fault)
            bench_fail("%s, line %d: %s", path, number, fault);
        count += list[count].rank > 0;
        if (count > MAX_CASES)
            bench_fail("%s has more than %d permutations", path, MAX_CASES);
    }
    free(line);
    fclose(file);
    if (count == 0)
        bench_fail("%s holds no permutation", path);
    return (struct permutations){list, count};
}
