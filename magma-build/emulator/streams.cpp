// Streams and events. Work runs as late as CUDA allows: when the host waits for it, or for work that is ordered after
// it.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <deque>
#include <map>
#include <memory>
#include <set>

#include "internal.h"

using namespace emulator;

namespace {

using Number = unsigned long long;
using Lock = std::lock_guard<std::recursive_mutex>;
// For each stream, the last piece of its work that something is ordered after.
using Clock = std::map<Number, Number>;
using Time = std::chrono::steady_clock::time_point;

struct Work {
    Ticket ticket;
    Clock after;
    std::function<void()> run;
    bool uses_pageable_memory;
};

}  // namespace

struct CUstream_st {
    Number id;
    // Whether it waits for the legacy default stream, and that for it.
    bool is_blocking;
    Clock clock;
};

struct CUevent_st {
    Clock clock;
    // The queued work that sets it may outlive the event.
    std::shared_ptr<Time> time;
};

namespace {

struct Queues {
    std::recursive_mutex mutex;
    // Only the streams that have work are here.
    std::map<Number, std::deque<Work>> queued;
    CUstream_st legacy = {0, true, {}};
    // All that was given to blocking streams, which the legacy stream's next work waits for.
    Clock of_blocking_streams;
    std::set<const CUstream_st*> streams;
    Number stream_count = 0, work_count = 0, pageable_count = 0;
    bool is_exiting = false;
    const bool is_always_waiting = is_switched_on(is_amd ? "HIP_LAUNCH_BLOCKING" : "CUDA_LAUNCH_BLOCKING");
};

// Never destroyed, since other static objects may use streams as they go.
Queues& queues() {
    static Queues* const only = new Queues;
    return *only;
}

bool covers(const Clock& clock, Ticket ticket) {
    const auto found = clock.find(ticket.stream);
    return found != clock.end() && found->second >= ticket.number;
}

// Work that has run is ordered before all later work, so it is dropped, which keeps the clocks short.
void join(Clock& clock, const Clock& other) {
    for (const auto& [stream, number] : other) clock[stream] = std::max(clock[stream], number);
    for (auto each = clock.begin(); each != clock.end();)
        each = queues().queued.count(each->first) ? std::next(each) : clock.erase(each);
}

CUstream_st& stream_of(cudaStream_t handle) {
    Queues& all = queues();
    // 1 is cudaStreamLegacy, and 2 is cudaStreamPerThread.
    const uintptr_t value = reinterpret_cast<uintptr_t>(handle);
    if (value < 2) return all.legacy;
    if (value == 2) {
        thread_local CUstream_st own = {++all.stream_count, true, {}};
        return own;
    }
    if (!all.streams.count(handle)) stop("the stream %p has been destroyed, or was never created", (void*)handle);
    return *handle;
}

// What the next work on a stream comes after.
Clock& next_clock(CUstream_st& stream) {
    Queues& all = queues();
    join(stream.clock, &stream == &all.legacy ? all.of_blocking_streams
                       : stream.is_blocking   ? all.legacy.clock
                                              : Clock());
    return stream.clock;
}

void run(Work work) {
    Queues& all = queues();
    const auto is_unordered = [&](const auto& each) { return !covers(each.second.front().after, work.ticket); };
    const auto is_after = [&](Ticket earlier, Number queued_by_its_end) {
        return queued_by_its_end < work.ticket.number || covers(work.after, earlier);
    };
    begin_footprint(work.ticket, is_after, std::any_of(all.queued.begin(), all.queued.end(), is_unordered));
    // Once the program has ended, its ordinary memory may be gone.
    if (!all.is_exiting || !work.uses_pageable_memory) work.run();
    all.pageable_count -= work.uses_pageable_memory;
    end_footprint(all.work_count);
}

// Runs what `wanted` covers in the order in which it was queued, or everything if that is null.
void wait_for(const Clock* wanted) {
    Queues& all = queues();
    for (;;) {
        std::deque<Work>* first = nullptr;
        Number oldest = ~Number(0);
        for (auto& [id, queue] : all.queued) {
            const Ticket& next = queue.front().ticket;
            oldest = std::min(oldest, next.number);
            if ((!wanted || covers(*wanted, next)) && (!first || next.number < first->front().ticket.number))
                first = &queue;
        }
        forget_footprints(oldest);
        if (!first) return close_device_memory();
        Work work = std::move(first->front());
        first->pop_front();
        if (first->empty()) all.queued.erase(work.ticket.stream);
        run(std::move(work));
    }
}

// A mistake in work that nobody waited for is still reported.
void finish_at_exit() {
    const std::unique_lock<std::recursive_mutex> lock(queues().mutex, std::try_to_lock);
    if (!lock) return;
    queues().is_exiting = true;
    wait_for(nullptr);
    queues().is_exiting = false;
}

}  // namespace

std::recursive_mutex& emulator::queue_mutex() { return queues().mutex; }

void emulator::submit(cudaStream_t handle, const char* name, std::function<void()> work, bool uses_pageable_memory) {
    Queues& all = queues();
    const Lock lock(all.mutex);
    if (all.work_count == 0) atexit(finish_at_exit);
    CUstream_st& stream = stream_of(handle);
    const Ticket ticket = {name, stream.id, ++all.work_count};
    Clock& clock = next_clock(stream);
    all.queued[stream.id].push_back({ticket, clock, std::move(work), uses_pageable_memory});
    all.pageable_count += uses_pageable_memory;
    clock[stream.id] = ticket.number;
    if (stream.is_blocking) join(all.of_blocking_streams, clock);
    if (all.is_always_waiting) wait_for(nullptr);
}

void emulator::synchronize(cudaStream_t handle) {
    const Lock lock(queues().mutex);
    CUstream_st& stream = stream_of(handle);
    wait_for(&stream == &queues().legacy ? &next_clock(stream) : &stream.clock);
}

void emulator::synchronize_device() {
    const Lock lock(queues().mutex);
    wait_for(nullptr);
}

bool emulator::pageable_memory_is_in_use() { return queues().pageable_count > 0; }

cudaError_t cudaDeviceSynchronize() {
    synchronize_device();
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
    if (!stream) return record(cudaErrorInvalidValue);
    Queues& all = queues();
    const Lock lock(all.mutex);
    *stream = new CUstream_st{++all.stream_count, !(flags & cudaStreamNonBlocking), {}};
    all.streams.insert(*stream);
    return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    synchronize(stream);
    return cudaSuccess;
}

// A program may ask in a loop, so the work has always just finished.
cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

// The work of a destroyed stream stays queued, as on a GPU.
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    const Lock lock(queues().mutex);
    if (!queues().streams.erase(stream)) return record(cudaErrorInvalidValue);
    delete stream;
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned) {
    if (!event) return record(cudaErrorInvalidValue);
    const Lock lock(queues().mutex);
    CUstream_st& stream = stream_of(handle);
    join(stream.clock, event->clock);
    if (stream.is_blocking) join(queues().of_blocking_streams, event->clock);
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
    if (!event) return record(cudaErrorInvalidValue);
    *event = new CUevent_st;
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) { return cudaEventCreate(event); }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    if (!event) return record(cudaErrorInvalidValue);
    const Lock lock(queues().mutex);
    event->time = std::make_shared<Time>();
    submit(stream, "cudaEventRecord", [time = event->time] { *time = std::chrono::steady_clock::now(); });
    event->clock = stream_of(stream).clock;
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    if (!event) return record(cudaErrorInvalidValue);
    const Lock lock(queues().mutex);
    wait_for(&event->clock);
    return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
    const Lock lock(queues().mutex);
    if (!milliseconds || !start || !end || !start->time || !end->time) return record(cudaErrorInvalidValue);
    if (*start->time == Time() || *end->time == Time()) return cudaErrorNotReady;
    *milliseconds = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete event;
    return cudaSuccess;
}
