/* Happens-before, by vector clocks. Every function needs the tool's lock.

   A lane is a stream, or a FERRY_NOW call while it runs. All host threads share one clock, since a
   program can order them in ways that no tool sees. */
#ifndef FERRY_SANITIZE_ORDER_H
#define FERRY_SANITIZE_ORDER_H

#include <ferry/stream.h>

#include <pthread.h>
#include <stdbool.h>

#include "core/tree.h"

/* For each lane, how many of its steps come before. It leaves out those that are settled, so an
   idle stream costs nothing. */
struct clock {
    struct tick {
        struct lane *lane;
        uint64_t steps;
    } *tick;
    int count;
};

struct lane {
    struct tree_node node;
    ferry_stream *stream; /* or null */
    struct clock clock;   /* of its last step, and of what it has waited for since */
    uint64_t steps;
    uint64_t settled; /* so many come before every step that is yet to be judged */
    int place;        /* in the clock that was last joined to */
    bool is_busy;
    bool is_followed; /* by the default stream, since its clock last changed */
    struct lane *next_busy, *next_free;

    /* Of a stream */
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

/* Leaves the settled steps out of account. */
uint64_t clock_lists(const struct clock *clock, const struct lane *lane);

/* Returns whether `clock` changed. */
bool clock_join(struct clock *clock, const struct clock *other);
void clock_assign(struct clock *clock, const struct clock *other);

/* A lane is taken again once its owner has waited for all its steps. */
struct lane *lane_take(bool for_stream);
void lane_take_for_stream(ferry_stream *stream, int device, unsigned flags, bool is_default);
void lane_give_back(struct lane *lane);

/* Null for a stream that is not known. */
struct lane *lane_of(const ferry_stream *stream);

/* The streams that follow a step which is not settled, from a null `after` until it gives null. */
struct lane *next_busy_lane(struct lane *after);

/* The lane's later steps follow `clock`, and what the rule of the default stream adds. */
void lane_follow(struct lane *lane, const struct clock *clock);

/* Counts one more step. */
uint64_t lane_tick(struct lane *lane);

#endif
