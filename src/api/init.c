/* The start and the end of a process's use of MPI. */
#include "api/api.h"
#include "coll/coll.h"
#include "core/comm.h"
#include "core/environment.h"
#include "core/phase.h"
#include "datatype/datatype.h"
#include "launch/job.h"
#include "p2p/send_buffer.h"
#include "progress/engine.h"
#include "util/settings.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static pthread_t main_thread;

static void enter_phase(enum weft_phase phase)
{
    /* Pairs with the acquire in weft_phase(). */
    atomic_store_explicit(&weft_current_phase, phase, memory_order_release);
}

int weft_api_init(int *argc, char ***argv)
{
    /* Relaxed: this only elects the caller that goes on. */
    enum weft_phase phase = WEFT_UNINITIALIZED;
    if (!atomic_compare_exchange_strong_explicit(&weft_current_phase, &phase, WEFT_STARTING,
                                                 memory_order_relaxed, memory_order_relaxed))
        return weft_error(MPI_ERR_OTHER, "MPI has already been %s",
                          phase == WEFT_FINALIZED ? "finalized" : "initialized");
    main_thread = pthread_self();
    weft_settings_load();
    weft_job_join();
    weft_engine_start();
    weft_comms_start();
    weft_environment_describe(&weft_info_environment, argc ? *argc : 0, argv ? *argv : nullptr);
    weft_info_set_number(&weft_info_environment, "maxprocs", weft_job.size);
    enter_phase(WEFT_RUNNING);
    return MPI_SUCCESS;
}

int weft_api_init_thread(int *argc, char ***argv, int required, int *provided)
{
    if (required != MPI_THREAD_SINGLE && required != MPI_THREAD_FUNNELED &&
        required != MPI_THREAD_SERIALIZED && required != MPI_THREAD_MULTIPLE)
        return weft_error(MPI_ERR_ARG, "required %d is not an MPI_THREAD_ level", required);
    *provided = MPI_THREAD_MULTIPLE;
    return weft_api_init(argc, argv);
}

int weft_api_finalize(void)
{
    /* Libraries clean up in these callbacks, and may still use all of MPI there. */
    int code = weft_attributes_delete_all(&weft_comm_self->attributes, MPI_COMM_SELF);
    if (!code)
        code = weft_attributes_delete_all(&weft_comm_world->attributes, MPI_COMM_WORLD);
    if (!code)
        code = weft_datatypes_stop();
    if (code)
        return code;

    weft_send_buffers_stop();
    weft_engine_flush();
    code = weft_coll_barrier(weft_comm_world);
    weft_coll_stop();
    if (weft_engine_leave()) {
        weft_comms_stop();
        weft_engine_stop();
    } else {
        code = weft_error_check_network(WEFT_CONTEXT_SELF);
    }
    weft_job_leave();
    weft_info_clear(&weft_info_environment);
    enter_phase(WEFT_FINALIZED);
    return code;
}

int weft_api_initialized(int *flag)
{
    *flag = weft_phase() >= WEFT_RUNNING;
    return MPI_SUCCESS;
}

int weft_api_finalized(int *flag)
{
    *flag = weft_phase() == WEFT_FINALIZED;
    return MPI_SUCCESS;
}

int weft_api_query_thread(int *provided)
{
    *provided = MPI_THREAD_MULTIPLE;
    return MPI_SUCCESS;
}

int weft_api_is_thread_main(int *flag)
{
    *flag = pthread_equal(pthread_self(), main_thread) != 0;
    return MPI_SUCCESS;
}

int weft_api_abort(MPI_Comm comm, int errorcode)
{
    (void)comm; /* the job cannot go on without some of its ranks */
    if (!weft_job.launcher)
        dprintf(STDERR_FILENO, "weft: MPI_Abort was called with error code %d\n", errorcode);
    weft_job_abort(errorcode);
}

int weft_api_comm_get_parent(MPI_Comm *parent)
{
    *parent = MPI_COMM_NULL;
    return MPI_SUCCESS;
}
