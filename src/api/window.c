/* Making and freeing windows, and what they tell of themselves. */
#include "api/api.h"
#include "api/check.h"
#include "core/text.h"
#include "rma/epoch.h"
#include "rma/regions.h"

/* `baseptr` is null unless the window is allocated. */
static int create(struct weft_win_memory memory, struct weft_info *info, struct weft_comm *comm,
                  void *baseptr, MPI_Win *handle)
{
    *handle = MPI_WIN_NULL;
    int code = weft_check_not_negative("size", memory.bytes, MPI_ERR_SIZE);
    if (code)
        return code;
    if (memory.unit <= 0)
        return weft_error(MPI_ERR_DISP, "disp_unit %" PRIdPTR " is not positive", memory.unit);
    struct weft_win *win;
    if ((code = weft_win_create(comm, memory, info, &win)))
        return code;
    if (baseptr)
        *(void **)baseptr = win->targets[win->rank].base;
    weft_epoch_order_memory(win);
    *handle = (MPI_Win)win;
    return MPI_SUCCESS;
}

static int check_base(const void *base, MPI_Aint size)
{
    if (!base && size > 0)
        return weft_error(MPI_ERR_BASE, "base is NULL, with a size of %" PRIdPTR, size);
    return MPI_SUCCESS;
}

int weft_api_win_create(void *base, MPI_Aint size, MPI_Aint disp_unit, struct weft_info *info,
                        struct weft_comm *comm, MPI_Win *win)
{
    struct weft_win_memory memory = {MPI_WIN_FLAVOR_CREATE, base, size, disp_unit};
    int code = check_base(base, size);
    return code ? code : create(memory, info, comm, nullptr, win);
}

int weft_api_win_allocate(MPI_Aint size, MPI_Aint disp_unit, struct weft_info *info,
                          struct weft_comm *comm, void *baseptr, MPI_Win *win)
{
    struct weft_win_memory memory = {MPI_WIN_FLAVOR_ALLOCATE, nullptr, size, disp_unit};
    return create(memory, info, comm, baseptr, win);
}

int weft_api_win_allocate_shared(MPI_Aint size, MPI_Aint disp_unit, struct weft_info *info,
                                 struct weft_comm *comm, void *baseptr, MPI_Win *win)
{
    struct weft_win_memory memory = {MPI_WIN_FLAVOR_SHARED, nullptr, size, disp_unit};
    return create(memory, info, comm, baseptr, win);
}

int weft_api_win_create_dynamic(struct weft_info *info, struct weft_comm *comm, MPI_Win *win)
{
    struct weft_win_memory memory = {MPI_WIN_FLAVOR_DYNAMIC, MPI_BOTTOM, 0, 1};
    return create(memory, info, comm, nullptr, win);
}

/* After an error the window stays. An attribute's callback may free its memory, so those are last.
 */
int weft_api_win_free(MPI_Win *win)
{
    struct weft_win *object;
    int code = weft_check_win("win", *win, &object);
    if (code)
        return code;
    uint64_t id = object->comm->id;
    weft_epoch_order_memory(object);
    if (!(code = weft_epoch_check_idle(object)) && !(code = weft_win_close(object)))
        code = weft_attributes_delete_all(&object->comm->attributes, *win);
    if (code)
        return weft_error_in(id, code, "%s", weft_error_cause());
    weft_win_free(object);
    *win = MPI_WIN_NULL;
    return MPI_SUCCESS;
}

static int check_dynamic(const struct weft_win *win)
{
    return win->regions ? MPI_SUCCESS : weft_error(MPI_ERR_RMA_FLAVOR, "the window is not dynamic");
}

int weft_api_win_attach(struct weft_win *win, void *base, MPI_Aint size)
{
    int code;
    if ((code = check_dynamic(win)) ||
        (code = weft_check_not_negative("size", size, MPI_ERR_SIZE)) ||
        (code = check_base(base, size)))
        return code;
    weft_epoch_order_memory(win);
    if (!weft_regions_attach(win->regions, (uintptr_t)base, (size_t)size))
        return weft_error(MPI_ERR_RMA_ATTACH,
                          "the %" PRIdPTR " bytes at %p overlap a region that is attached", size,
                          base);
    return MPI_SUCCESS;
}

int weft_api_win_detach(struct weft_win *win, const void *base)
{
    int code = check_dynamic(win);
    if (!code && !weft_regions_detach(win->regions, (uintptr_t)base))
        return weft_error(MPI_ERR_RMA_ATTACH, "no region is attached at %p", base);
    weft_epoch_order_memory(win);
    return code;
}

/* Memory that is not mapped here has no bytes. */
int weft_api_win_shared_query(struct weft_win *win, int rank, MPI_Aint *size, MPI_Aint *disp_unit,
                              void *baseptr)
{
    if (win->regions)
        return weft_error(MPI_ERR_RMA_FLAVOR, "the window is dynamic");
    const struct weft_win_target *target = &win->targets[rank == MPI_PROC_NULL ? 0 : rank];
    for (int other = win->size; rank == MPI_PROC_NULL && other-- > 0;)
        if (win->targets[other].locks && win->targets[other].bytes > 0)
            target = &win->targets[other];
    *size = target->locks ? target->bytes : 0;
    *disp_unit = target->unit;
    *(void **)baseptr = target->base;
    return MPI_SUCCESS;
}

int weft_api_win_get_group(struct weft_win *win, MPI_Group *group)
{
    return weft_api_comm_group(win->comm, group);
}

int weft_api_win_get_info(struct weft_win *win, MPI_Info *info_used)
{
    *info_used = weft_info_handle(weft_info_copy(win->hints));
    return MPI_SUCCESS;
}

int weft_api_win_set_info(struct weft_win *win, struct weft_info *info)
{
    weft_win_set_hints(win, info);
    return MPI_SUCCESS;
}

int weft_api_win_get_name(MPI_Win win, char *win_name, int *resultlen)
{
    if (win == MPI_WIN_NULL) {
        *resultlen = weft_text_copy(win_name, MPI_MAX_OBJECT_NAME, "MPI_WIN_NULL");
        return MPI_SUCCESS;
    }
    struct weft_win *object;
    int code = weft_check_win("win", win, &object);
    if (!code)
        *resultlen = weft_comm_get_name(object->comm, win_name);
    return code;
}

int weft_api_win_set_name(struct weft_win *win, const char *win_name)
{
    return weft_api_comm_set_name(win->comm, win_name);
}
