/* Seeded random numbers, and a relay: threads that take turns at one sequence of steps. */
#pragma once

#include "check.h"

#include <semaphore.h>

/* The SplitMix64 generator. */
static inline uint64_t draw(uint64_t *state)
{
    uint64_t value = *state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static inline int below(uint64_t *state, int limit)
{
    return (int)(draw(state) % (uint64_t)limit);
}

static inline bool one_in(uint64_t *state, int odds)
{
    return below(state, odds) == 0;
}

enum { MOST_RUNNERS = 4 };

struct relay {
    bool (*step)(void *state); /* returns whether there is more to do */
    void *state;
    uint64_t random;
    int runners;
    int longest_leg; /* in steps */

    bool over;
    struct runner {
        struct relay *relay;
        pthread_t thread;
        sem_t baton;
    } runner[MOST_RUNNERS];
};

static inline void *run_leg(void *argument)
{
    struct relay *relay = argument;
    for (int steps = 1 + below(&relay->random, relay->longest_leg); steps && !relay->over; steps--)
        relay->over = !relay->step(relay->state);
    return nullptr;
}

static inline void *run_legs(void *argument)
{
    struct runner *runner = argument;
    struct relay *relay = runner->relay;
    while (sem_wait(&runner->baton) == 0 && !relay->over) {
        if (relay->runners > 1 && one_in(&relay->random, 16)) {
            /* A thread that exits with its requests pending. */
            pthread_t visitor;
            CHECK(pthread_create(&visitor, nullptr, run_leg, relay) == 0);
            CHECK(pthread_join(visitor, nullptr) == 0);
        } else {
            run_leg(relay);
        }
        sem_post(&relay->runner[below(&relay->random, relay->runners)].baton);
    }
    /* The news that it is over goes round the ring. */
    sem_post(&relay->runner[(runner - relay->runner + 1) % relay->runners].baton);
    return nullptr;
}

/* Draws the number of runners, and how often they change. */
static inline void relay_start(struct relay *relay, bool (*step)(void *), void *state,
                               uint64_t seed)
{
    static const int legs[] = {3, 30, 300, 3000};
    *relay = (struct relay){.step = step, .state = state, .random = seed};
    int runners = 1 + below(&relay->random, MOST_RUNNERS);
    relay->runners = runners;
    relay->longest_leg = legs[below(&relay->random, 4)];
    for (int i = 0; i < runners; i++) {
        relay->runner[i].relay = relay;
        sem_init(&relay->runner[i].baton, 0, 0);
    }
    for (int i = 0; i < runners; i++)
        CHECK(pthread_create(&relay->runner[i].thread, nullptr, run_legs, &relay->runner[i]) == 0);
    sem_post(&relay->runner[0].baton);
}

static inline void relay_join(struct relay *relay)
{
    for (int i = 0; i < relay->runners; i++)
        CHECK(pthread_join(relay->runner[i].thread, nullptr) == 0);
    for (int i = 0; i < relay->runners; i++)
        sem_destroy(&relay->runner[i].baton);
}
