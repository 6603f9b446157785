#include "formula/cache.h"

#include "core/arithmetic.h"
#include "formula/compile.h"
#include "formula/precision.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUCKETS = 2 * MAX_CACHED_FORMULAS,
    MAX_SPANS = 2 * MAX_OPERANDS,
    MAX_KEY_WORDS = 2 + MAX_TEXT_BYTES / sizeof(uint64_t) +
                    MAX_OPERANDS * (2 + 2 * FERRY_MAX_RANK) + 2 * MAX_SPANS,
};

/* In a key's first word, above the sizes. */
enum { FROM_ONE = 1 << 28, WITH_NUMBERS = 1 << 29, IS_NAMED = 1 << 30 };

/* All that the passes depend on. */
struct key {
    size_t words;
    size_t mixed; /* the words that are in `mixture` */
    uint64_t mixture;
    uint64_t word[MAX_KEY_WORDS];
};

struct interval {
    uintptr_t start, end;
};

/* Addresses matter only where operands may share bytes, and then only as distances. Each span that
   meets others, even by way of a third, is placed relative to the first of them. */
static void add_distances(struct key *key, const struct interval *spans, int count)
{
    int first[MAX_SPANS];
    for (int i = 0; i < count; i++) {
        first[i] = i;
        for (int k = 0; k < i; k++) {
            if (spans[i].start >= spans[k].end || spans[k].start >= spans[i].end)
                continue;
            const int low = first[i] < first[k] ? first[i] : first[k];
            const int high = first[i] + first[k] - low;
            for (int m = high; m <= i; m++)
                first[m] = first[m] == high ? low : first[m];
        }
    }
    for (int i = 0; i < count; i++)
        if (first[i] != i) {
            key->word[key->words++] = (uint64_t)i << 8 | (uint64_t)first[i];
            key->word[key->words++] = spans[i].start - spans[first[i]].start;
        }
}

static void make_key(struct key *key, const char *text, size_t length, int origin, int count,
                     const ferry_operand *operands)
{
    uint64_t *word = key->word;
    key->mixture = key->mixed = 0;
    *word++ = (origin == OF_NAMED_CALL ? IS_NAMED
               : origin                ? FROM_ONE
                                       : 0) |
              length << 8 | (uint64_t)count;
    word[length / sizeof *word] = 0;
    memcpy(word, text, length);
    word += length / sizeof *word + 1;
    key->words = (size_t)(word - key->word);
    if (!operands)
        return;

    bool any_single = false;
    for (int k = 0; k < count; k++)
        any_single |= operands[k].view && type_is_single(operands[k].view->type);
    struct interval spans[MAX_SPANS], *span = spans;
    for (const ferry_operand *operand = operands; operand < operands + count; operand++) {
        const ferry_view *const view = operand->view;
        if (view) {
            *word++ = (uint64_t)(view->device + 1) << 32 | (uint64_t)view->type << 24 |
                      (uint64_t)view->rank << 16;
            for (int i = 0; i < view->rank; i++) {
                *word++ = (uint64_t)view->extent[i];
                *word++ = (uint64_t)view->stride[i];
            }
            /* An empty view gets a byte, since its address can still equal another's. */
            const struct span bytes = view_span(view);
            *span++ =
                (struct interval){(uintptr_t)bytes.start,
                                  (uintptr_t)bytes.start + (uintptr_t)(bytes.bytes + !bytes.bytes)};
            continue;
        }
        const struct factor factor = factor_of(operand->scalar);
        const void *const parts[] = {factor.numerator, factor.denominator};
        const int types[] = {factor.numerator_type, factor.denominator_type};
        *word = (1 + form_of(&factor)) | (any_single ? (uint64_t)scalar_reach(&factor) << 16 : 0);
        for (int i = 0; i < 2; i++)
            if (parts[i]) {
                *word |= (uint64_t)(operand->scalar->device + 1) << 32 | (uint64_t)types[i]
                                                                             << (4 + 4 * i);
                *span++ = (struct interval){(uintptr_t)parts[i],
                                            (uintptr_t)parts[i] + (uintptr_t)type_width(types[i])};
            }
        word++;
    }
    key->words = (size_t)(word - key->word);
    add_distances(key, spans, (int)(span - spans));
}

/* The values of the scalars that ranges and subscripts use. */
static void add_numbers(struct key *key, uint32_t numbers, const ferry_operand *operands)
{
    key->word[0] |= WITH_NUMBERS;
    for (; numbers; numbers &= numbers - 1) {
        const ferry_scalar *const scalar = operands[__builtin_ctz(numbers)].scalar;
        if (scalar)
            memcpy(&key->word[key->words++], &scalar->real, sizeof scalar->real);
    }
}

/* It goes on from the words that an earlier call had. */
static uint64_t hash_of(struct key *key)
{
    uint64_t hash = key->mixture;
    for (size_t i = key->mixed; i < key->words; i++)
        hash = (hash << 7 | hash >> 57) + key->word[i] * 0x9E3779B97F4A7C15U;
    key->mixture = hash;
    key->mixed = key->words;
    return (hash ^ hash >> 32) * 0x9E3779B97F4A7C15U >> 32;
}

static struct {
    pthread_mutex_t lock;
    struct link by_age; /* the oldest is first */
    size_t count, bytes;
    struct cached_formula *bucket[BUCKETS];
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER, .by_age = EMPTY_LIST(cache.by_age)};

static struct cached_formula *find_and_hold(const struct key *key, uint64_t hash)
{
    struct cached_formula *entry = cache.bucket[hash % BUCKETS];
    while (entry && (entry->hash != hash || entry->key_words != key->words ||
                     memcmp(entry->key, key->word, key->words * sizeof *key->word) != 0))
        entry = entry->same_bucket;
    if (entry) {
        entry->holders++;
        link_remove(&entry->by_age);
        list_append(&cache.by_age, &entry->by_age);
    }
    return entry;
}

static void forget_oldest(void)
{
    struct cached_formula *const entry =
        RECORD_OF(cache.by_age.next, struct cached_formula, by_age);
    struct cached_formula **link = &cache.bucket[entry->hash % BUCKETS];
    while (*link != entry)
        link = &(*link)->same_bucket;
    *link = entry->same_bucket;
    link_remove(&entry->by_age);
    cache.count--;
    cache.bytes -= entry->bytes;
    formula_release(entry);
}

/* Two threads that miss at once both add theirs, and one of those ages out. */
static void remember(struct cached_formula *entry)
{
    while (cache.count &&
           (cache.count == MAX_CACHED_FORMULAS || cache.bytes + entry->bytes > MAX_CACHED_BYTES))
        forget_oldest();
    entry->holders++;
    entry->same_bucket = cache.bucket[entry->hash % BUCKETS];
    cache.bucket[entry->hash % BUCKETS] = entry;
    list_append(&cache.by_age, &entry->by_age);
    cache.count++;
    cache.bytes += entry->bytes;
}

ferry_status formula_check_count(const struct formula *formula, int count)
{
    if (count == formula->operands)
        return FERRY_OK;
    char names[ERROR_TEXT_BYTES];
    size_t used = 0;
    for (int k = 0; k < formula->operands && used < sizeof names; k++)
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%.*s", k ? ", " : "",
                                 SPELL(formula, formula->operand[k]));
    if (count < formula->operands && formula->doubt.length)
        return REFUSE(
            formula, formula->doubt,
            "%.*s is taken for an operand, since an index needs a range unless it stands bare "
            "in the statement; count is %d, but the names are %s",
            SPELL(formula, formula->doubt), count, names);
    return FAIL(FERRY_ERR_ARGUMENT, "count is %d, but the formula has %d name%s: %s", count,
                formula->operands, formula->operands > 1 ? "s" : "", names);
}

static ferry_status plan_text(struct formula *formula, const char *text, int count,
                              const ferry_operand *operands, struct cached_formula *entry)
{
    TRY(formula_parse(formula, text, false));
    TRY(formula_check_count(formula, count));
    formula->origin = (entry->key[0] & FROM_ONE) != 0;
    formula->is_named = (entry->key[0] & IS_NAMED) != 0;
    entry->targets = formula_targets(formula);
    entry->numbers = formula->numbers;
    if (!operands || (formula->numbers && !(entry->key[0] & WITH_NUMBERS)))
        return FERRY_OK;
    return passes_of_formula(formula, operands, &entry->passes);
}

static ferry_status make_entry(const struct key *key, const char *text, int count,
                               const ferry_operand *operands, struct cached_formula **out)
{
    const size_t key_bytes = key->words * sizeof *key->word;
    struct cached_formula *const entry = malloc(sizeof *entry + key_bytes);
    if (!entry)
        return FAIL(FERRY_ERR_MEMORY, "no host memory to plan a formula");
    *entry = (struct cached_formula){.device = FERRY_HOST,
                                     .holders = 1,
                                     .bytes = sizeof *entry + key_bytes,
                                     .key_words = key->words};
    memcpy(entry->key, key->word, key_bytes);

    struct formula formula;
    const ferry_status status = plan_text(&formula, text, count, operands, entry);
    formula_free(&formula);
    if (status != FERRY_OK) {
        passes_free(entry->passes);
        free(entry);
        return status;
    }
    for (const struct pass_template *template = entry->passes; template;
         template = template->next) {
        entry->bytes += (size_t)template->lookups * sizeof *template->lookup + sizeof *template +
                        pass_bytes(template->pass) + (size_t)program_bytes(template->program);
        if (!template->is_idle && entry->traffic < VIEW_MAX_BYTES)
            entry->traffic += pass_traffic(template->pass);
        for (int side = 0; side < SIDES; side++)
            entry->total_bytes[side] = max64(entry->total_bytes[side], template->total_bytes[side]);
        entry->fetches |= template->program->fetches;
        if (template->pass->device != FERRY_HOST)
            entry->device = template->pass->device;
    }
    *out = entry;
    return FERRY_OK;
}

static ferry_status hold(struct key *key, const char *text, int count,
                         const ferry_operand *operands, struct cached_formula **out)
{
    const uint64_t hash = hash_of(key);
    pthread_mutex_lock(&cache.lock);
    *out = find_and_hold(key, hash);
    pthread_mutex_unlock(&cache.lock);
    if (*out)
        return FERRY_OK;

    TRY(make_entry(key, text, count, operands, out));
    (*out)->hash = hash;
    pthread_mutex_lock(&cache.lock);
    remember(*out);
    pthread_mutex_unlock(&cache.lock);
    return FERRY_OK;
}

/* Only the parser knows which scalars are positions, so a formula that has any is found in two
   steps, and the others pay nothing for that. */
ferry_status formula_hold(const char *text, size_t length, int origin, int count,
                          const ferry_operand *operands, struct cached_formula **out)
{
    struct key key;
    make_key(&key, text, length, origin, count, operands);
    TRY(hold(&key, text, count, operands, out));
    if (!operands || !(*out)->numbers)
        return FERRY_OK;
    add_numbers(&key, (*out)->numbers, operands);
    formula_release(*out);
    return hold(&key, text, count, operands, out);
}

void formula_release(struct cached_formula *formula)
{
    if (--formula->holders > 0)
        return;
    passes_free(formula->passes);
    free(formula);
}
