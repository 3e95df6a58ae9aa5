#include "lab/capture/sampling.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static void start_own(CaptureSampling *sampling, SamplerRequest request, CaptureStatus *status)
{
    if (!sampler_begin(&sampling->sampler, request, &status->sampler_refusals))
        return;
    SamplerStart start = sampler_await_start(&sampling->sampler);
    status->sampler_refusals = start.refusals;
    if (!start.chosen) {
        sampler_free(&sampling->sampler);
        return;
    }
    status->sampler = start.chosen;
    status->misses_kernel_time = !start.sees_kernel;
    status->misses_wait_stacks = !start.sees_waits;
    sampling->joiner = joiner_new(sampling->sampler.journal, &start, true);
    joiner_keep_code(sampling->joiner, &sampling->annex.pages);
}

bool sampling_begin(CaptureSampling *sampling, const CaptureRequest *request, pid_t pid,
                    CaptureStatus *status, Error *error)
{
    SamplerChoice wanted = request->sampler;
    sampling->has_chosen = true;
    if (pid && !request->plan->dumps_heap) {
        char root[32];
        snprintf(root, sizeof root, "/proc/%d/root", pid);
        sampling->annex.root = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        sampling->has_annex = true;
    }
    if (wanted == SAMPLE_AUTO && !request->plan->takes_samples)
        wanted = SAMPLE_NONE;
    status->sampler = wanted == SAMPLE_NONE ? SAMPLE_NONE : SAMPLE_BY_RUNTIME;
    if (wanted == SAMPLE_NONE || wanted == SAMPLE_BY_RUNTIME)
        return true;
    status->runtime_is_elsewhere = !pid || (wanted == SAMPLE_AUTO && !sampler_suits(pid));
    if (status->runtime_is_elsewhere)
        error_set(&status->sampler_refusals,
                  "clrlens samples only CoreCLR on its own machine; run it there, with --pid or "
                  "-- COMMAND");
    else
        start_own(sampling,
                  (SamplerRequest){wanted, pid,
                                   .in_thread = request->command && sampler_needs_ancestry()},
                  status);
    return sampling->joiner || wanted == SAMPLE_AUTO ||
           error_set(error, "--sampler %s: %.900s", sampler_choice_name(wanted),
                     status->sampler_refusals.message);
}

void sampling_stop(CaptureSampling *sampling)
{
    if (sampling->joiner)
        sampler_ask_to_stop(&sampling->sampler);
}

static void finish(CaptureSampling *sampling, Recording *recording, CaptureStatus *status)
{
    sampler_finish(&sampling->sampler, &status->shortfall);
    for (Slice rest; (rest = joiner_drain(sampling->joiner)).len;)
        recording_add(recording, rest);
    recording_add(recording, joiner_end(sampling->joiner));
    if (joiner_problem(sampling->joiner))
        error_set(&status->shortfall, "%s", joiner_problem(sampling->joiner));
}

void sampling_add(CaptureSampling *sampling, Slice bytes, Recording *recording,
                  CaptureStatus *status)
{
    recording_add(recording, sampling->joiner ? joiner_add(sampling->joiner, bytes) : bytes);
    if (sampling->joiner && joiner_has_all_events(sampling->joiner))
        finish(sampling, recording, status);
}

void sampling_end(CaptureSampling *sampling, Recording *recording, CaptureStatus *status)
{
    if (sampling->joiner) {
        finish(sampling, recording, status);
        joiner_free(sampling->joiner);
        sampler_free(&sampling->sampler);
        sampling->joiner = NULL;
    }
    if (sampling->has_annex) {
        recording_add_annex(recording, &sampling->annex);
        code_pages_free(&sampling->annex.pages);
        if (sampling->annex.root >= 0)
            close(sampling->annex.root);
        sampling->has_annex = false;
    }
}
