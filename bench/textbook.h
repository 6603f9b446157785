/* The loop that a user of OpenMP offload would write. */
#ifndef FERRY_BENCH_TEXTBOOK_H
#define FERRY_BENCH_TEXTBOOK_H

/* On a CPU, several teams would only compete for its threads. */
#if FERRY_OFFLOAD_CPU
#define ONE_TEAM num_teams(1)
#else
#define ONE_TEAM
#endif

#define PRAGMA(...)   _Pragma(#__VA_ARGS__)
#define EXPANDED(...) PRAGMA(__VA_ARGS__)
#define TEXTBOOK(...) EXPANDED(omp target teams distribute parallel for __VA_ARGS__ ONE_TEAM)

#endif
