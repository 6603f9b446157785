/* Runs a compiler so that the program cannot tell. It gets no SIGCHLD, and its `wait` finds no
   child of Ferry's. If it dies, the compiler is killed and its folder is removed. Linux only. */
#ifndef FERRY_KERNELS_COMPILE_CHILD_H
#define FERRY_KERNELS_COMPILE_CHILD_H

enum { COMPILER_SECONDS = 120 };

struct child {
    char *const *words, *const *environment;
    const char *folder, *log; /* the log gets all that it prints */
};

enum child_end { CHILD_SUCCEEDED, CHILD_FAILED, CHILD_NOT_STARTED, CHILD_TOO_SLOW };

/* One at a time, on a thread that has all signals blocked. CHILD_NOT_STARTED sets errno. */
enum child_end child_run(const struct child *child);

/* From any thread: ends the one that is running, and any later one, as too slow. */
void child_stop_all(void);

/* With all that is in it. */
void remove_folder(const char *path);

#endif
