#include "formula/kernel.h"

#include "core/error.h"
#include "formula/emit.h"
#include "formula/steps.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static char stepping_of(const struct pass *pass, int port, int axis)
{
    const struct port own = pass->program->port[port];
    if (axis >= pass->rank || port >= pass->program->loop.ports || own.kind > PORT_POSITION)
        return IS_STRIDED;
    const int64_t stride = pass_axis(pass, axis)->stride[port];
    if (!stride && !own.writes)
        return IS_STILL;
    if (own.kind != PORT_ARRAY)
        return IS_STRIDED;
    if (!pass->program->reductions && pass_transposed_axis(pass, port))
        return IS_TRANSPOSED;
    const int64_t width = type_width(own.type), elements = stride / width;
    const bool is_small =
        stride && stride % width == 0 && elements >= -1 && elements <= MOST_SPACING;
    return (char)(is_small ? IS_STILL + elements : IS_STRIDED);
}

static bool step_alike(const struct pass *pass, int a, int b)
{
    const struct port *const port = pass->program->port;
    bool alike = port[a].type == port[b].type && port[a].kind == port[b].kind;
    for (int i = 0; i < pass->rank; i++)
        alike &= pass_axis(pass, i)->stride[a] == pass_axis(pass, i)->stride[b];
    return alike;
}

_Static_assert(FIRST_LEADER > '\\' && FIRST_LEADER + MAX_PORTS - 1 <= '~',
               "a string must hold them");

static void find_record(struct layout_class *layout, const struct pass *pass,
                        const uint8_t *port_operand, int first)
{
    const struct port *const port = pass->program->port;
    const int components = layout->along[first] - IS_STILL;
    if (components < 2 || components > MOST_SPACING)
        return;
    int member[MOST_SPACING];
    uint32_t members = 0;
    bool is_written = true;
    for (int k = 0; k < components; k++) {
        int p = 0;
        while (p < pass->program->loop.ports &&
               (port_operand[p] != port_operand[first] ||
                layout->leader[p] != layout->leader[first] ||
                pass->word[p] != pass->word[first] + (int64_t)k * type_width(port[p].type)))
            p++;
        if (p == pass->program->loop.ports || layout->component[p] != NO_COMPONENT)
            return;
        member[k] = p;
        members |= 1U << p;
        is_written &= port[p].writes;
    }
    for (int k = 0; k < components; k++) {
        layout->record[member[k]] = (char)(FIRST_LEADER + first);
        layout->component[member[k]] = (char)('0' + k);
    }
    layout->written_records |= is_written ? members : 0;
}

void layout_class_of(struct layout_class *layout, const struct pass *pass,
                     const uint8_t *port_operand)
{
    memset(layout, 0, sizeof *layout);
    layout->rank = pass->rank;
    layout->reduced = pass->reduced;
    const bool reduces = pass->program->reductions;
    const int along = reduces ? __builtin_ctz(pass->reduced | 1U << MAX_AXES) : 0;
    const int across = reduces ? __builtin_ctz(~(unsigned)pass->reduced) : MAX_AXES;
    for (int p = 0; p < pass->ports; p++) {
        int leader = p < pass->program->loop.ports ? 0 : p;
        while (!step_alike(pass, leader, p))
            leader++;
        bool is_fixed = pass->program->port[p].kind != PORT_ARRAY;
        for (int i = 0; i < pass->rank; i++)
            is_fixed &= !pass_axis(pass, i)->stride[p];
        layout->fixed |= (uint32_t)is_fixed << p;
        layout->along[p] = stepping_of(pass, p, along);
        layout->across[p] = stepping_of(pass, p, across);
        layout->leader[p] = (char)(FIRST_LEADER + leader);
        layout->record[p] = (char)(FIRST_LEADER + p);
        layout->component[p] = NO_COMPONENT;
    }
    for (int p = 0; port_operand && p < pass->program->loop.ports; p++)
        find_record(layout, pass, port_operand, p);
}

/* FNV-1a, of 128 bits. */
static ferry_status set_key(struct kernel *kernel, const struct program *program)
{
    char *text = NULL;
    size_t bytes = 0;
    FILE *const out = open_memstream(&text, &bytes);
    if (out)
        emit_kernel(out, program, &kernel->layout, kernel->ratios);
    const bool is_whole = out && !(ferror(out) | fclose(out));
    unsigned __int128 hash = (unsigned __int128)0x6c62272e07bb0142U << 64 | 0x62b821756295c58dU;
    for (size_t i = 0; is_whole && i < bytes; i++) {
        hash ^= (unsigned char)text[i];
        hash = hash * 0x13b + (hash << 88);
    }
    free(text);
    kernel->key[0] = (uint64_t)(hash >> 64);
    kernel->key[1] = (uint64_t)hash;
    return is_whole ? FERRY_OK : FAIL(FERRY_ERR_MEMORY, "no host memory to plan a formula");
}

enum { BUCKETS = 509 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kernel *buckets[BUCKETS];

static struct kernel **link_to(const uint64_t *key)
{
    struct kernel **link = &buckets[key[0] % BUCKETS];
    while (*link && memcmp((*link)->key, key, sizeof(*link)->key) != 0)
        link = &(*link)->same_bucket;
    return link;
}

ferry_status kernel_hold(const struct pass *pass, const uint8_t *port_operand, uint32_t ratios,
                         struct kernel **out)
{
    *out = NULL;
    if (program_cells(pass->program) > MAX_KERNEL_INSTRUCTIONS)
        return FERRY_OK;
    struct kernel wanted = {.ratios = ratios};
    layout_class_of(&wanted.layout, pass, port_operand);
    TRY(set_key(&wanted, pass->program));

    pthread_mutex_lock(&lock);
    struct kernel **const link = link_to(wanted.key);
    if (!*link) {
        *link = malloc(sizeof wanted);
        if (*link)
            memcpy(*link, &wanted, sizeof wanted);
    }
    *out = *link;
    if (*out)
        (*out)->holders++;
    pthread_mutex_unlock(&lock);
    return *out ? FERRY_OK : FAIL(FERRY_ERR_MEMORY, "no host memory to plan a formula");
}

void kernel_keep_for_ever(struct kernel *kernel)
{
    pthread_mutex_lock(&lock);
    kernel->holders++;
    pthread_mutex_unlock(&lock);
}

void kernel_release(struct kernel *kernel)
{
    if (!kernel)
        return;
    pthread_mutex_lock(&lock);
    if (--kernel->holders == 0) {
        *link_to(kernel->key) = kernel->same_bucket;
        free(kernel);
    }
    pthread_mutex_unlock(&lock);
}
