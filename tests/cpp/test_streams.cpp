// Streams, events and lambdas through ferry.hpp: what a lambda throws, and what dies in one.
#include <atomic>
#include <chrono>
#include <memory>
#include <thread>
#include <vector>

#include <pthread.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include "cpp/checks.hpp"

namespace
{

using ferry::buffer;

const unsigned both_kinds[] = {FERRY_STREAM_SHARED, FERRY_STREAM_TASKS};

// Holds a stream's later work back until it is opened.
class gate
{
  public:
    explicit gate(ferry::stream_ref stream)
    {
        stream.call([is_open = is_open_] {
            while (!*is_open)
                std::this_thread::sleep_for(std::chrono::microseconds(100));
        });
    }
    void open() const
    {
        *is_open_ = true;
    }

  private:
    std::shared_ptr<std::atomic<bool>> is_open_ = std::make_shared<std::atomic<bool>>(false);
};

// It is no std::exception, and its life can be watched.
struct surprise {
    int number;
    std::shared_ptr<int> witness;
};

void throw_on(ferry::stream_ref stream, int number, const std::shared_ptr<int> &witness = nullptr)
{
    stream.call([=] { throw surprise{number, witness}; });
}

// The number of the surprise that the action throws, or 0.
template <class Action> int number_thrown_by(Action action)
{
    try {
        action();
    } catch (const surprise &thrown) {
        return thrown.number;
    }
    return 0;
}

#define thrown(...) number_thrown_by([&] { (void)(__VA_ARGS__); })

bool is_alive(const ferry_stream *stream)
{
    int64_t device = 0;
    return ferry_stream_get(stream, FERRY_STREAM_DEVICE, &device) == FERRY_OK;
}

void streams_and_events_have_one_owner(void **)
{
    const int device = test_device();
    ferry::stream first(device), second(device);
    ferry_stream *const kept = first.get(), *const replaced = second.get();
    second = std::move(first);
    // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move): that state is promised
    assert_true(first.get() == FERRY_NOW && second.get() == kept && !is_alive(replaced));

    ferry::event start, stop;
    const ferry::stream waiter(device);
    start.record(second);
    const gate held(second);
    stop.record(second);
    waiter.wait(stop);
    assert_false(second.done() || stop.done() || waiter.done());
    assert_throws(FERRY_ERR_BUSY, "not complete", stop.seconds_since(start));
    held.open();
    waiter.sync();
    assert_true(stop.done() && stop.seconds_since(start) > 0);

    ferry_event *const event = stop.get();
    stop = ferry::event();
    assert_fails(ferry_event_sync(event), FERRY_ERR_ARGUMENT, "destroyed");
    second = {};
    assert_false(is_alive(kept));
    assert_throws(FERRY_ERR_ARGUMENT, "flags", ferry::stream(device, 0));
}

void a_move_only_lambda_runs_its_region_on_the_device(void **)
{
    const int device = test_device();
    for (const unsigned kind : both_kinds) {
        std::vector<int> host(100);
        const ferry::stream stream(device, kind);
        buffer<int> x(device, 100);
        ferry::fill(x, 1, stream);
        stream.call([device, data = x.data(), add = std::make_unique<int>(40)]() mutable {
            int *const p = data, step = ++*add;
            const int on = device;
#pragma omp target teams distribute parallel for is_device_ptr(p) if (target : on != FERRY_HOST)
            for (int i = 0; i < 100; i++) {
                p[i] += step;
#if defined(_OPENMP) && FERRY_OFFLOAD
                p[i] *= !omp_is_initial_device();
#endif
            }
            (void)on;
        });
        ferry::copy(host, x, stream);
        stream.sync();
        assert_true(host == std::vector<int>(100, 42));
    }
}

void a_lambda_is_destroyed_whether_or_not_it_runs(void **)
{
    const auto runs = std::make_shared<int>(0);
    ferry::stream stream(test_device());
    const ferry::stream_ref stale = stream;
    {
        const auto count = [runs] { ++*runs; };
        ferry::stream_ref().call(count);
        stream.call(count, "count");
        stream = {};
        assert_throws(FERRY_ERR_ARGUMENT, "destroyed", stale.call(count));
    }
    assert_true(*runs == 2 && runs.use_count() == 1);
    assert_int_equal(thrown(throw_on(FERRY_NOW, 1)), 1);
}

void the_first_exception_comes_back_from_the_sync(void **)
{
    const int device = test_device();
    const auto witness = std::make_shared<int>(0);
    for (const unsigned kind : both_kinds) {
        const ferry::stream stream(device, kind);
        bool went_on = false;
        throw_on(stream, 1, witness);
        throw_on(stream, 2, witness);
        stream.call([&] { went_on = true; });
        assert_int_equal(thrown(stream.sync()), 1);
        assert_true(went_on && witness.use_count() == 1);
        stream.sync();

        throw_on(stream, 3);
        assert_int_equal(thrown(ferry::device_sync(device)), 3);
        stream.call([] { ferry::stream(99).sync(); });
        assert_throws(FERRY_ERR_DEVICE, "99", stream.sync());
        assert_ok(ferry_free(device_alloc(device, 8)));
        assert_int_equal(thrown(throw_on(ferry::stream(device, kind), 4, witness)), 4);
    }
    assert_int_equal(witness.use_count(), 1);
    throw_on(ferry::default_stream(device), 5);
    assert_int_equal(thrown(ferry::default_stream(device).sync()), 5);
}

void an_exception_follows_its_failure(void **)
{
    const int device = test_device();
    const ferry::stream stream(device), waiter(device), other(device);
    ferry::event mark;
    throw_on(stream, 1);
    mark.record(stream);
    waiter.wait(mark);
    throw_on(waiter, 2);
    assert_int_equal(thrown(mark.sync()), 1);
    other.sync();
    assert_int_equal(thrown(waiter.sync()), 1);
    assert_int_equal(thrown(stream.done()), 1);
    assert_int_equal(thrown(stream.sync()), 1);
    mark.sync();
}

void an_exception_is_not_taken_for_another_failure(void **)
{
    const ferry::stream stream(test_device());
    const ferry_callback return_one = [](void *) { return 1; };
    assert_ok(ferry_stream_call(return_one, nullptr, 0, stream.get()));
    throw_on(stream, 1);
    assert_throws(FERRY_ERR_CALLBACK, "returned 1", stream.sync());

    throw_on(stream, 2);
    assert_fails(ferry_stream_sync(stream.get()), FERRY_ERR_CALLBACK, "lambda");
    throw_on(stream, 3);
    assert_int_equal(thrown(stream.sync()), 3);
}

void a_lambda_may_end_its_thread(void **)
{
    const ferry::stream stream(test_device());
    const auto witness = std::make_shared<int>(0);
    stream.call([witness] { pthread_exit(nullptr); });
    assert_throws(FERRY_ERR_CALLBACK, "did not return", stream.sync());
    assert_int_equal(witness.use_count(), 1);
}

const void *let_die_on(ferry::stream_ref stream, int device, int64_t bytes = 64)
{
    buffer<char> doomed(device, bytes);
    const void *const block = doomed.data();
    stream.call([doomed = std::move(doomed)] {});
    return block;
}

void a_buffer_that_dies_in_a_callback_is_freed_by_the_sync(void **)
{
    const int device = test_device();
    for (const unsigned kind : both_kinds) {
        ferry::stream stream(device, kind);
        const void *block = let_die_on(stream, device);
        stream.sync();
        assert_false(is_allocated(block));

        stream.call([&] {
            const buffer<int> local(device, 4, FERRY_MEM_PINNED);
            block = local.data();
            throw surprise{1, nullptr};
        });
        assert_int_equal(thrown(stream.sync()), 1);
        assert_false(is_allocated(block));

        block = let_die_on(stream, device);
        stream = {};
        assert_false(is_allocated(block));
    }
}

void a_dead_buffer_outlives_its_work_and_holds_no_sync_up(void **)
{
    const int device = test_device();
    double last = 0;
    const ferry::stream stream(device), reader(device);
    buffer<double> x(device, {});
    const void *const block = x.data();
    ferry::fill(x, 6);
    const gate held(reader);
    ferry::copy(last, x, reader);
    stream.call([x = std::move(x)] {});
    stream.sync();
    const buffer<double> fresh(device, {});
    assert_true(is_allocated(block));
    held.open();
    reader.sync();
    assert_true(last == 6 && !is_allocated(block));
}

void dead_buffers_do_not_pile_up_without_a_sync(void **)
{
    const int device = test_device();
    const ferry::stream stream(device);
    const void *block = let_die_on(stream, device);
    (void)buffer<char>(device, 1);
    assert_false(is_allocated(block));

    block = let_die_on(stream, device, (64 << 20) + 1);
    assert_ok(ferry_stream_sync(stream.get()));
    const buffer<char> next(device, 1);
    assert_true(next.data() == block || !is_allocated(block));
}

void owners_may_die_in_their_own_streams_lambda(void **)
{
    const int device = test_device();
    for (const unsigned kind : both_kinds) {
        struct owners {
            ferry::stream stream, other;
            ferry::event event;
            ferry::plan plan;
        };
        double from = 1, to = 0;
        auto all = std::make_unique<owners>(
            owners{ferry::stream(device, kind), ferry::stream(device, kind), {}, {to, from}});
        const ferry::stream_ref stream = all->stream, other = all->other;
        ferry_event *const event = all->event.get();
        ferry_plan *const plan = all->plan.get();
        all->plan.run(stream);
        all->event.record(stream);
        stream.call([all = std::move(all)] {});
        ferry::device_sync(device);
        assert_true(to == 1 && !is_alive(stream.get()) && !is_alive(other.get()));
        assert_fails(ferry_event_sync(event), FERRY_ERR_ARGUMENT, "destroyed");
        assert_fails(ferry_plan_run(plan, FERRY_NOW), FERRY_ERR_ARGUMENT, "destroyed");
    }
}

void a_number_waits_for_the_work_that_writes_it(void **)
{
    std::vector<double> x{1, 3}, spaced(200);
    std::vector<float> filled(1);
    double total = 1;
    int count = 0;
    const int five = 5;
    const ferry::stream stream(FERRY_HOST);
    hold_up(stream);
    ferry::eval(stream, "s = sum(x)", total, x);
    ferry::eval(stream, "x /= s", x, total);
    hold_up(stream);
    ferry::copy(count, five, stream);
    ferry::fill(filled, count, stream);
    hold_up(stream);
    for (std::size_t i = 0; i < spaced.size(); i += 2) // more than are remembered one by one
        ferry::fill(spaced[i], 8., stream);
    ferry::eval(stream, "x *= s", x, spaced[150]);
    stream.sync();
    assert_true(x[0] == 2 && x[1] == 6 && filled[0] == 5);

    const gate closed(stream); // neither a finished write nor a target makes a call wait
    ferry::eval(stream, "x *= s", x, total);
    ferry::eval(stream, "s = sum(x)", total, x);
    ferry::eval(stream, "s = sum(x)", total, x);
    closed.open();
    stream.sync();
    assert_true(total == 32);
}

void a_dying_stream_hands_its_failure_on(void **)
{
    const int device = test_device();
    ferry::stream stream(device);
    throw_on(stream, 1);
    assert_int_equal(thrown(stream = ferry::stream(device)), 1);
    stream.sync();

    const auto leave_by_exception = [&] {
        const ferry::stream inner(device);
        throw_on(inner, 2);
        throw surprise{3, nullptr};
    };
    assert_int_equal(thrown(leave_by_exception()), 3);

    auto captured = std::make_unique<ferry::stream>(device);
    throw_on(*captured, 4);
    stream.call([captured = std::move(captured)] {});
    assert_int_equal(thrown(stream.sync()), 4);

    auto owner = std::make_unique<ferry::stream>(device);
    const ferry::stream_ref own = *owner;
    throw_on(own, 5);
    own.call([owner = std::move(owner)] {});
    assert_ok(ferry_free(device_alloc(device, 8))); // which waits, and clears nothing
    assert_int_equal(thrown(stream.sync()), 5);
    assert_false(is_alive(own.get()));

    ferry::check(ferry_device_reset(device)); // the handle is dead, which is no failure of work
}

void a_buffer_may_die_on_any_thread_that_a_lambda_waits_for(void **)
{
    const int device = test_device();
    const ferry::stream stream(device);
    const auto use_scratch = [device] {
        buffer<double> scratch(device, 100);
        ferry::fill(scratch, 1);
    };
    const auto in_region = [&] {
#pragma omp parallel num_threads(2)
        use_scratch();
    };
    stream.call([&] {
        in_region();
        std::thread(use_scratch).join();
#pragma omp parallel num_threads(2)
        stream.call(in_region);
    });
    stream.sync();
    stream.sync();
    char report[200];
    assert_ok(ferry_memory_report(report, sizeof report, nullptr));
    assert_string_equal(report, "");
}

void handled_exceptions_go_while_another_thread_syncs(void **)
{
    const int device = test_device();
    const auto witness = std::make_shared<int>(0);
    for (const bool whole_device : {false, true}) {
        const ferry::stream stream(device), slow(device);
        const gate held(slow);
        std::thread waiter([&] { whole_device ? ferry::device_sync(device) : slow.sync(); });
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        long kept = 0;
        for (int i = 0; i < 20; i++) {
            throw_on(stream, 1, witness);
            throw_on(stream, 2, witness);
            kept += thrown(stream.sync()) != 1 || witness.use_count() != 1;
        }
        held.open();
        waiter.join();
        assert_int_equal(kept, 0);
    }
}

void a_queued_formula_keeps_its_numbers(void **)
{
    const int device = test_device();
    double totals[3] = {};
    const ferry::stream stream(device);
    buffer<double> x(device, 4);
    ferry::fill(x, 0, stream);
    const gate held(stream);
    double step = 1;
    for (double &total : totals) {
        const std::string text = "x += a*b; total = sum(x)";
        ferry::eval(stream, text.c_str(), ferry::view(x).slice(0, 0, 2), step, step + 1, total);
        step++;
    }
    held.open();
    stream.sync();
    assert_true(totals[0] == 4 && totals[1] == 16 && totals[2] == 40);
}

void a_thread_is_cancelled_only_after_its_destructors(void **)
{
    static const void *block;
    static ferry_stream *handle;
    const auto be_cancelled = [](void *) -> void * {
        {
            const ferry::stream stream(FERRY_HOST);
            const buffer<double> x(FERRY_HOST, 1);
            block = x.data();
            handle = stream.get();
            hold_up(stream);
            pthread_cancel(pthread_self());
        }
        pthread_testcancel();
        return nullptr;
    };
    pthread_t thread{};
    void *result = nullptr;
    assert_int_equal(pthread_create(&thread, nullptr, be_cancelled, nullptr), 0);
    assert_int_equal(pthread_join(thread, &result), 0);
    assert_true(result == PTHREAD_CANCELED && !is_allocated(block) && !is_alive(handle));
}

// Tests that start threads come last, as task streams then stop running in the background.
void threads_get_their_own_exceptions(void **)
{
    const int device = test_device();
    std::atomic<int> right{0};
    std::vector<std::thread> threads;
    for (int t = 1; t <= 4; t++)
        threads.emplace_back([&, t] {
            const ferry::stream stream(device);
            for (int number = 100 * t; number < 100 * t + 50; number++) {
                let_die_on(stream, device);
                throw_on(stream, number);
                right += thrown(stream.sync()) == number;
            }
        });
    for (std::thread &thread : threads)
        thread.join();
    assert_int_equal(right, 200);
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(streams_and_events_have_one_owner),
        cmocka_unit_test(a_move_only_lambda_runs_its_region_on_the_device),
        cmocka_unit_test(a_lambda_is_destroyed_whether_or_not_it_runs),
        cmocka_unit_test(the_first_exception_comes_back_from_the_sync),
        cmocka_unit_test(an_exception_follows_its_failure),
        cmocka_unit_test(an_exception_is_not_taken_for_another_failure),
        cmocka_unit_test(a_buffer_that_dies_in_a_callback_is_freed_by_the_sync),
        cmocka_unit_test(a_dead_buffer_outlives_its_work_and_holds_no_sync_up),
        cmocka_unit_test(dead_buffers_do_not_pile_up_without_a_sync),
        cmocka_unit_test(owners_may_die_in_their_own_streams_lambda),
        cmocka_unit_test(a_queued_formula_keeps_its_numbers),
        cmocka_unit_test(a_number_waits_for_the_work_that_writes_it),
        cmocka_unit_test(a_dying_stream_hands_its_failure_on),
        cmocka_unit_test(a_lambda_may_end_its_thread),
        cmocka_unit_test(a_buffer_may_die_on_any_thread_that_a_lambda_waits_for),
        cmocka_unit_test(handled_exceptions_go_while_another_thread_syncs),
        cmocka_unit_test(a_thread_is_cancelled_only_after_its_destructors),
        cmocka_unit_test(threads_get_their_own_exceptions),
    };
    return RUN_TESTS(tests);
}
