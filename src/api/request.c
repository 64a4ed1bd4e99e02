/* Starting, cancelling and freeing requests, and generalized requests. */
#include "api/api.h"
#include "core/error.h"
#include "p2p/generalized.h"
#include "p2p/handle.h"

static int check_not_null(MPI_Request request)
{
    if (request == MPI_REQUEST_NULL)
        return weft_error(MPI_ERR_REQUEST, "request is MPI_REQUEST_NULL");
    return weft_handle_check(request);
}

static int check_startable(MPI_Request request)
{
    int code = check_not_null(request);
    if (code)
        return code;
    const struct weft_operation *operation = weft_handle_operation(request);
    if (!operation || !operation->kind->start)
        return weft_error(MPI_ERR_REQUEST, "request %p is not persistent", (void *)request);
    if (!operation->inactive)
        return weft_error(MPI_ERR_REQUEST, "request %p is already active", (void *)request);
    return MPI_SUCCESS;
}

int weft_api_start(MPI_Request *request)
{
    int code = check_startable(*request);
    if (code)
        return code;
    struct weft_operation *operation = weft_handle_operation(*request);
    code = operation->kind->start(operation);
    operation->inactive = code != MPI_SUCCESS;
    return code;
}

int weft_api_startall(int count, MPI_Request array_of_requests[])
{
    for (int i = 0; i < count; i++) {
        int code = weft_api_start(&array_of_requests[i]);
        if (code)
            return code;
    }
    return MPI_SUCCESS;
}

int weft_api_cancel(MPI_Request *request)
{
    int code = check_not_null(*request);
    if (code || !weft_handle_is_active(*request))
        return code;
    return weft_handle_cancel(*request);
}

int weft_api_request_free(MPI_Request *request)
{
    MPI_Request handle = *request;
    int code = check_not_null(handle);
    if (code)
        return code;
    const struct weft_operation *operation = weft_handle_operation(handle);
    if (operation && operation->kind->must_complete && !operation->inactive)
        return weft_error(MPI_ERR_REQUEST,
                          "request %p is collective or partitioned, and cannot be freed while it "
                          "is active",
                          (void *)handle);
    *request = MPI_REQUEST_NULL;
    return weft_handle_free(handle);
}

int weft_api_grequest_start(MPI_Grequest_query_function *query_fn,
                            MPI_Grequest_free_function *free_fn,
                            MPI_Grequest_cancel_function *cancel_fn, void *extra_state,
                            MPI_Request *request)
{
    struct weft_generalized_callbacks callbacks = {query_fn, free_fn, cancel_fn, extra_state};
    *request = weft_generalized_create(&callbacks);
    return MPI_SUCCESS;
}

int weft_api_grequest_complete(MPI_Request request)
{
    int code = check_not_null(request);
    return code ? code : weft_generalized_complete(request);
}
