/* Happens-before, by vector clocks. Every function needs the tool's lock.

   A lane is a stream, or a FERRY_NOW call while it runs. All host threads share one clock, since a
   program can order them in ways that no tool sees. A callback has a clock of its own. */
#ifndef FERRY_SANITIZE_ORDER_H
#define FERRY_SANITIZE_ORDER_H

#include <ferry/stream.h>

#include <pthread.h>
#include <stdbool.h>

/* For each lane, how many of its steps come before. */
struct clock {
    uint64_t *tick;
    int count;
};

struct lane {
    int index;
    bool is_taken;
    struct clock clock; /* of its last step, and of what it has waited for since */

    /* What its callbacks have waited for. Steps that were queued before they ran follow it too. */
    struct clock gained;
    uint64_t gained_from;

    /* Of a stream */
    ferry_stream *stream;
    int64_t number;
    char *name;
    int device;
    unsigned flags;
    pthread_t creator;
    bool is_default;
    bool has_token;  /* the program has its token, and may order it by OpenMP's means */
    bool is_held_up; /* the host has lost patience with it */
};

extern struct clock host_clock;

static inline uint64_t clock_at(const struct clock *clock, const struct lane *lane)
{
    return lane->index < clock->count ? clock->tick[lane->index] : 0;
}

/* Returns whether `clock` changed. */
bool clock_join(struct clock *clock, const struct clock *other);
void clock_assign(struct clock *clock, const struct clock *other);
void clock_keep_least(struct clock *clock, const struct clock *other);
void clock_add_gains(struct clock *clock);
void clock_free(struct clock *clock);

/* A lane is taken again once its owner has waited for all its steps. */
struct lane *lane_take(void);
struct lane *lane_take_for_stream(ferry_stream *stream, int device, unsigned flags);
void lane_give_back(struct lane *lane);

/* Null for a stream that is not known. */
struct lane *lane_of(const ferry_stream *stream);

/* The lanes of streams, from a null `after` until it gives null. */
struct lane *next_stream_lane(const struct lane *after);

/* The lane's later steps follow `clock`, and what the rule of the default stream adds. */
void lane_follow(struct lane *lane, const struct clock *clock);

/* Counts one more step. */
uint64_t lane_tick(struct lane *lane);

#endif
