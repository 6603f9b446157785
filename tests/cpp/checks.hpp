// What the C++ tests share. It comes last, as cmocka's macros have common names.
#ifndef FERRY_TESTS_CPP_CHECKS_HPP
#define FERRY_TESTS_CPP_CHECKS_HPP

#include <ferry.hpp>

#include <chrono>
#include <cstring>
#include <thread>

extern "C" {
#include "support/support.h"
}

template <class Action>
void check_throws(Action action, ferry_status code, const char *words, int line)
{
    try {
        action();
    } catch (const ferry::error &failure) {
        if (failure.status() == code && std::strstr(failure.what(), words))
            return;
        print_error("%s: %s\n", ferry_status_name(failure.status()), failure.what());
    }
    fail_msg("line %d did not throw %s with \"%s\"", line, ferry_status_name(code), words);
}

// The expression must throw a ferry::error with this code, and these words in its text.
#define assert_throws(code, words, ...)                                                            \
    check_throws([&] { (void)(__VA_ARGS__); }, code, words, __LINE__)

// So that a call which does not wait returns before its work is done.
inline void hold_up(ferry::stream_ref stream)
{
    stream.call([] { std::this_thread::sleep_for(std::chrono::milliseconds(20)); });
}

inline bool is_allocated(const void *block)
{
    int64_t bytes = 0;
    return ferry_pointer_get(block, FERRY_POINTER_BYTES, &bytes) == FERRY_OK;
}

#endif
