/* Puts, gets, accumulates and atomics. A form with no request passes null for it. */
#include "api/api.h"
#include "api/check.h"
#include "p2p/transfer.h"
#include "rma/access.h"

/* As with a message, the side that is read must fit in the side that is written. */
WEFT_INLINE int check_fit(const char *read, size_t bytes, const char *written, size_t room)
{
    if (weft_likely(bytes <= room))
        return MPI_SUCCESS;
    return weft_error(MPI_ERR_TRUNCATE, "the %s has %zu bytes, but the %s holds %zu", read, bytes,
                      written, room);
}

/* `access` has all but its target. */
WEFT_INLINE int perform(struct weft_win *win, struct weft_win_items items, struct weft_rma access,
                        MPI_Request *request)
{
    if (request)
        *request = WEFT_FINISHED_SEND;
    if (weft_unlikely(items.rank == MPI_PROC_NULL))
        return MPI_SUCCESS;
    int code = weft_win_locate(win, &items, &access.target);
    if (code)
        return code;
    bool writes =
        access.kind == WEFT_RMA_PUT || (access.kind == WEFT_RMA_UPDATE && access.update.op &&
                                        access.update.op->handle != MPI_NO_OP);
    if (writes) {
        if ((code = check_fit("origin", access.outgoing.bytes, "target", access.target.bytes)))
            return code;
        if (!access.fetches)
            access.target.bytes = access.outgoing.bytes;
    }
    if (access.fetches) {
        if ((code = check_fit("target", access.target.bytes,
                              access.kind == WEFT_RMA_GET ? "origin" : "result",
                              access.incoming.bytes)))
            return code;
        access.incoming.bytes = access.target.bytes;
    }
    struct weft_request *signal = nullptr;
    code = weft_win_access(win, items.rank, &access, request ? &signal : nullptr);
    if (request)
        *request = weft_send_handle(signal);
    /* A wait for a request that is over makes no progress, and a program may loop on those. */
    if (request && !signal)
        weft_epoch_sync(win);
    return code;
}

#define TARGET_ITEMS                                                                               \
    ((struct weft_win_items){target_rank, target_disp, target_count, target_datatype})

WEFT_INLINE struct weft_rma put_from(const void *base, MPI_Count count,
                                     const struct weft_datatype *type)
{
    return (struct weft_rma){.kind = WEFT_RMA_PUT,
                             .outgoing = weft_datatype_buffer(type, base, count)};
}

WEFT_INLINE struct weft_rma get_into(void *base, MPI_Count count, const struct weft_datatype *type)
{
    return (struct weft_rma){
        .kind = WEFT_RMA_GET, .fetches = true, .incoming = weft_datatype_buffer(type, base, count)};
}

int weft_api_put(const void *origin_addr, MPI_Count origin_count,
                 struct weft_datatype *origin_datatype, int target_rank, MPI_Aint target_disp,
                 MPI_Count target_count, struct weft_datatype *target_datatype,
                 struct weft_win *win)
{
    return perform(win, TARGET_ITEMS, put_from(origin_addr, origin_count, origin_datatype),
                   nullptr);
}

int weft_api_rput(const void *origin_addr, MPI_Count origin_count,
                  struct weft_datatype *origin_datatype, int target_rank, MPI_Aint target_disp,
                  MPI_Count target_count, struct weft_datatype *target_datatype,
                  struct weft_win *win, MPI_Request *request)
{
    return perform(win, TARGET_ITEMS, put_from(origin_addr, origin_count, origin_datatype),
                   request);
}

int weft_api_get(void *origin_addr, MPI_Count origin_count, struct weft_datatype *origin_datatype,
                 int target_rank, MPI_Aint target_disp, MPI_Count target_count,
                 struct weft_datatype *target_datatype, struct weft_win *win)
{
    return perform(win, TARGET_ITEMS, get_into(origin_addr, origin_count, origin_datatype),
                   nullptr);
}

int weft_api_rget(void *origin_addr, MPI_Count origin_count, struct weft_datatype *origin_datatype,
                  int target_rank, MPI_Aint target_disp, MPI_Count target_count,
                  struct weft_datatype *target_datatype, struct weft_win *win, MPI_Request *request)
{
    return perform(win, TARGET_ITEMS, get_into(origin_addr, origin_count, origin_datatype),
                   request);
}

/* ---- Updates ---- */

static int check_op(const struct weft_op *op, const struct weft_datatype *type, bool fetches)
{
    if (!weft_op_predefined(op))
        return weft_error(MPI_ERR_OP, "a one-sided call needs a predefined operator");
    if (op->handle == MPI_NO_OP && !fetches)
        return weft_error(MPI_ERR_OP, "MPI_NO_OP is only for calls that fetch");
    if (!type->basic && type->size > 0)
        return weft_error(MPI_ERR_TYPE, "the target's datatype mixes predefined datatypes");
    return op->handle == MPI_NO_OP || op->handle == MPI_REPLACE ? MPI_SUCCESS
                                                                : weft_op_check(op, type);
}

/* One of the origin's two buffers. */
struct side {
    const void *base;
    MPI_Count count;
    const struct weft_datatype *datatype; /* null if the call has no such buffer */
};

static int convert(const char *name, struct side side, const struct weft_datatype *target,
                   struct weft_buffer *buffer)
{
    if (!side.datatype)
        return MPI_SUCCESS;
    *buffer = weft_datatype_buffer(side.datatype, side.base, side.count);
    if (buffer->bytes > 0 && target->size > 0 && side.datatype->basic != target->basic)
        return weft_error(MPI_ERR_TYPE,
                          "%s and target_datatype are not made of the same predefined datatype",
                          name);
    return MPI_SUCCESS;
}

static int update(struct side origin, struct side result, struct weft_win_items items,
                  const struct weft_op *op, struct weft_win *win, MPI_Request *request)
{
    struct weft_rma access = {.kind = WEFT_RMA_UPDATE,
                              .fetches = result.datatype != nullptr,
                              .update = {op, weft_datatype_from_handle(items.datatype->basic)}};
    int code;
    if ((code = check_op(op, items.datatype, access.fetches)) ||
        (code = convert("origin_datatype", origin, items.datatype, &access.outgoing)) ||
        (code = convert("result_datatype", result, items.datatype, &access.incoming)))
        return code;
    return perform(win, items, access, request);
}

int weft_api_raccumulate(const void *origin_addr, MPI_Count origin_count,
                         struct weft_datatype *origin_datatype, int target_rank,
                         MPI_Aint target_disp, MPI_Count target_count,
                         struct weft_datatype *target_datatype, struct weft_op *op,
                         struct weft_win *win, MPI_Request *request)
{
    return update((struct side){origin_addr, origin_count, origin_datatype}, (struct side){},
                  TARGET_ITEMS, op, win, request);
}

int weft_api_accumulate(const void *origin_addr, MPI_Count origin_count,
                        struct weft_datatype *origin_datatype, int target_rank,
                        MPI_Aint target_disp, MPI_Count target_count,
                        struct weft_datatype *target_datatype, struct weft_op *op,
                        struct weft_win *win)
{
    return weft_api_raccumulate(origin_addr, origin_count, origin_datatype, target_rank,
                                target_disp, target_count, target_datatype, op, win, nullptr);
}

/* With MPI_NO_OP, the origin's three arguments may be anything. */
int weft_api_rget_accumulate(const void *origin_addr, MPI_Count origin_count,
                             MPI_Datatype origin_datatype, void *result_addr,
                             MPI_Count result_count, struct weft_datatype *result_datatype,
                             int target_rank, MPI_Aint target_disp, MPI_Count target_count,
                             struct weft_datatype *target_datatype, struct weft_op *op,
                             struct weft_win *win, MPI_Request *request)
{
    struct weft_datatype *type = nullptr;
    int code;
    if (op->handle != MPI_NO_OP &&
        ((code = weft_check_count("origin_count", origin_count)) ||
         (code = weft_check_committed_datatype("origin_datatype", origin_datatype, &type)) ||
         (code = weft_check_buffer("origin_addr", origin_addr, origin_count, type))))
        return code;
    return update((struct side){origin_addr, origin_count, type},
                  (struct side){result_addr, result_count, result_datatype}, TARGET_ITEMS, op, win,
                  request);
}

int weft_api_get_accumulate(const void *origin_addr, MPI_Count origin_count,
                            MPI_Datatype origin_datatype, void *result_addr, MPI_Count result_count,
                            struct weft_datatype *result_datatype, int target_rank,
                            MPI_Aint target_disp, MPI_Count target_count,
                            struct weft_datatype *target_datatype, struct weft_op *op,
                            struct weft_win *win)
{
    return weft_api_rget_accumulate(origin_addr, origin_count, origin_datatype, result_addr,
                                    result_count, result_datatype, target_rank, target_disp,
                                    target_count, target_datatype, op, win, nullptr);
}

int weft_api_fetch_and_op(const void *origin_addr, void *result_addr,
                          struct weft_datatype *datatype, int target_rank, MPI_Aint target_disp,
                          struct weft_op *op, struct weft_win *win)
{
    if (weft_unlikely(!weft_datatype_predefined(datatype)))
        return weft_error(MPI_ERR_TYPE, "datatype is not predefined");
    bool reads = op->handle == MPI_NO_OP;
    bool is_usual = op->handle == MPI_SUM && weft_datatype_is_integer(datatype);
    int code = weft_likely(is_usual) ? MPI_SUCCESS : check_op(op, datatype, true);
    if (code || (!reads && (code = weft_check_pointer("origin_addr", origin_addr))))
        return code;
    struct weft_rma access = {.kind = WEFT_RMA_UPDATE,
                              .fetches = true,
                              .outgoing = weft_datatype_buffer(datatype, origin_addr, !reads),
                              .incoming = weft_datatype_buffer(datatype, result_addr, 1),
                              .update = {op, datatype}};
    return perform(win, (struct weft_win_items){target_rank, target_disp, 1, datatype}, access,
                   nullptr);
}

int weft_api_compare_and_swap(const void *origin_addr, const void *compare_addr, void *result_addr,
                              struct weft_datatype *datatype, int target_rank, MPI_Aint target_disp,
                              struct weft_win *win)
{
    if (!weft_datatype_predefined(datatype) || !weft_datatype_is_discrete(datatype))
        return weft_error(MPI_ERR_TYPE, "datatype is not a predefined integer, logical or byte");
    size_t bytes = (size_t)datatype->size;
    char operand[2 * WEFT_LARGEST_SWAPPED];
    memcpy(operand, origin_addr, bytes);
    memcpy(operand + bytes, compare_addr, bytes);
    struct weft_rma access = {.kind = WEFT_RMA_UPDATE,
                              .fetches = true,
                              .outgoing = {operand, 2 * bytes, nullptr},
                              .incoming = {result_addr, bytes, nullptr},
                              .update = {nullptr, datatype}};
    return perform(win, (struct weft_win_items){target_rank, target_disp, 1, datatype}, access,
                   nullptr);
}
