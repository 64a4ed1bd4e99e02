/* Error classes, codes and handlers. */
#include "api/api.h"
#include "api/check.h"
#include "core/error_code.h"

#include <string.h>

int weft_api_error_class(int errorcode, int *errorclass)
{
    int class = weft_error_class_of(errorcode);
    if (class == MPI_UNDEFINED)
        return weft_error(MPI_ERR_ARG, "%d is not an error code", errorcode);
    *errorclass = class;
    return MPI_SUCCESS;
}

int weft_api_error_string(int errorcode, char *string, int *resultlen)
{
    int class;
    int code = weft_api_error_class(errorcode, &class);
    if (code)
        return code;
    weft_error_describe(errorcode, string);
    *resultlen = (int)strlen(string);
    return MPI_SUCCESS;
}

int weft_api_add_error_class(int *errorclass)
{
    return weft_error_add_class(errorclass);
}

int weft_api_add_error_code(int errorclass, int *errorcode)
{
    return weft_error_add_code(errorclass, errorcode);
}

int weft_api_add_error_string(int errorcode, const char *string)
{
    size_t length = strlen(string);
    if (length >= MPI_MAX_ERROR_STRING)
        return weft_error(MPI_ERR_ARG, "the string has %zu characters, and the limit is %d", length,
                          MPI_MAX_ERROR_STRING - 1);
    return weft_error_set_text(errorcode, string);
}

int weft_api_remove_error_class(int errorclass)
{
    return weft_error_remove_class(errorclass);
}

int weft_api_remove_error_code(int errorcode)
{
    return weft_error_remove_code(errorcode);
}

int weft_api_remove_error_string(int errorcode)
{
    return weft_error_set_text(errorcode, nullptr);
}

int weft_api_comm_create_errhandler(MPI_Comm_errhandler_function *comm_errhandler_fn,
                                    MPI_Errhandler *errhandler)
{
    *errhandler =
        weft_errhandler_handle(weft_errhandler_create(WEFT_KIND_COMM, comm_errhandler_fn));
    return MPI_SUCCESS;
}

int weft_api_comm_get_errhandler(struct weft_comm *comm, MPI_Errhandler *errhandler)
{
    *errhandler = weft_errhandler_handle(weft_comm_get_errhandler(comm));
    return MPI_SUCCESS;
}

static int set_errhandler(struct weft_comm *comm, struct weft_errhandler *errhandler,
                          enum weft_kind purpose)
{
    if (errhandler->function && errhandler->purpose != purpose)
        return weft_error(MPI_ERR_ERRHANDLER, "errhandler was made for another kind of object");
    weft_comm_set_errhandler(comm, errhandler);
    return MPI_SUCCESS;
}

static int call_errhandler(const char *call, MPI_Comm comm, int errorcode)
{
    char text[MPI_MAX_ERROR_STRING];
    weft_error_text(errorcode, text);
    weft_error_raise(call, comm, weft_error(errorcode, "%s", text));
    return MPI_SUCCESS;
}

int weft_api_comm_set_errhandler(struct weft_comm *comm, struct weft_errhandler *errhandler)
{
    return set_errhandler(comm, errhandler, WEFT_KIND_COMM);
}

int weft_api_comm_call_errhandler(struct weft_comm *comm, int errorcode)
{
    return call_errhandler("MPI_Comm_call_errhandler", weft_comm_handle(comm), errorcode);
}

int weft_api_win_create_errhandler(MPI_Win_errhandler_function *win_errhandler_fn,
                                   MPI_Errhandler *errhandler)
{
    *errhandler = weft_errhandler_handle(
        weft_errhandler_create(WEFT_KIND_WIN, (MPI_Comm_errhandler_function *)win_errhandler_fn));
    return MPI_SUCCESS;
}

int weft_api_win_get_errhandler(struct weft_win *win, MPI_Errhandler *errhandler)
{
    return weft_api_comm_get_errhandler(win->comm, errhandler);
}

int weft_api_win_set_errhandler(struct weft_win *win, struct weft_errhandler *errhandler)
{
    return set_errhandler(win->comm, errhandler, WEFT_KIND_WIN);
}

int weft_api_win_call_errhandler(struct weft_win *win, int errorcode)
{
    return call_errhandler("MPI_Win_call_errhandler", (MPI_Comm)win->comm, errorcode);
}

int weft_api_errhandler_free(MPI_Errhandler *errhandler)
{
    struct weft_errhandler *object;
    int code = weft_check_errhandler("errhandler", *errhandler, &object);
    if (code)
        return code;
    weft_errhandler_release(object);
    *errhandler = MPI_ERRHANDLER_NULL;
    return MPI_SUCCESS;
}
