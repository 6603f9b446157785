#include "support/random.h"

#include "support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

uint64_t test_seed(void)
{
    const char *seed = getenv("FERRY_TEST_SEED");
    return seed ? strtoull(seed, NULL, 0) : 1;
}

struct rng rng_seeded(uint64_t which)
{
    struct rng mixer = {test_seed()};
    mixer.state = rng_next(&mixer) ^ which;
    return (struct rng){rng_next(&mixer)};
}

void rng_fill(struct rng *rng, void *memory, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += sizeof(uint64_t)) {
        const uint64_t bits = rng_next(rng);
        const size_t left = bytes - done;
        memcpy((char *)memory + done, &bits, left < sizeof bits ? left : sizeof bits);
    }
}

static double repeat(void)
{
    const char *const text = getenv("FERRY_TEST_REPEAT");
    return text ? strtod(text, NULL) : 1;
}

int scaled_trials(int trials)
{
    return (int)fmax(ceil(trials * repeat()), 1);
}

void require_full_run(void)
{
    if (repeat() < 1)
        skip_because("FERRY_TEST_REPEAT is under 1");
}
