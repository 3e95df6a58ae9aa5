#include "model/trace/thread_times.h"

/* Far beyond any recording, and small enough for sums not to overflow. */
#define LONGEST (INT64_C(1) << 58)

static int64_t within(int64_t value, int64_t low, int64_t high)
{
    return MIN(MAX(value, low), high);
}

void thread_times_add(ThreadReadings *readings, int64_t time, int64_t elapsed, int64_t running,
                      int64_t runnable)
{
    time = within(time, -LONGEST, LONGEST);
    if (!readings->count)
        ARRAY_PUSH(*readings, (ThreadReading){.time = time - within(elapsed, 0, LONGEST)});
    ThreadReading last = ARRAY_LAST(*readings);
    ARRAY_PUSH(*readings,
               (ThreadReading){MAX(time, last.time),
                               MIN(last.running + within(running, 0, LONGEST), LONGEST),
                               MIN(last.runnable + within(runnable, 0, LONGEST), LONGEST)});
}

/* The scheduler counts late: running time at its next tick, and a wait for a CPU when that ends. So
 * what does not fit between two readings is moved to before them. */
void thread_times_seal(ThreadReadings *readings)
{
    for (size_t i = readings->count; i-- > 1;) {
        const ThreadReading *later = &readings->items[i];
        ThreadReading *earlier = &readings->items[i - 1];
        int64_t running = later->running - earlier->running;
        int64_t runnable = later->runnable - earlier->runnable;
        if (i == 1) /* a thread is first seen some time after its start */
            earlier->time = MIN(earlier->time, later->time - running - runnable);
        int64_t room = later->time - earlier->time;
        running = MIN(running, room);
        earlier->running = later->running - running;
        earlier->runnable = later->runnable - MIN(runnable, room - running);
    }
}

static ThreadReading reading_at(const ThreadReadings *readings, int64_t time)
{
    size_t low = 0;
    for (size_t high = readings->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (readings->items[middle].time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low || low == readings->count)
        return readings->items[low ? low - 1 : 0];
    ThreadReading before = readings->items[low - 1];
    ThreadReading after = readings->items[low];
    double part = (double)(time - before.time) / (double)(after.time - before.time);
    return (ThreadReading){
        time, before.running + (int64_t)(part * (double)(after.running - before.running)),
        before.runnable + (int64_t)(part * (double)(after.runnable - before.runnable))};
}

ThreadTimes thread_times_between(const ThreadReadings *readings, int64_t from, int64_t to)
{
    if (!readings->count || to <= from)
        return (ThreadTimes){0};
    ThreadReading first = reading_at(readings, from);
    ThreadReading last = reading_at(readings, to);
    ThreadTimes times = {last.running - first.running, .runnable = last.runnable - first.runnable};
    times.blocked = MAX(last.time - first.time - times.running - times.runnable, 0);
    return times;
}

double thread_times_queueing(const ThreadReadings *readings, int64_t time, double ns)
{
    enum { NEAR_NS = 20000000 };
    time = within(time, -LONGEST, LONGEST);
    ThreadTimes times = thread_times_between(readings, time - NEAR_NS, time + NEAR_NS);
    return times.runnable ? ns * (double)times.runnable / MAX((double)times.running, ns) : 0;
}
