/* ranks: 1 2 */
/* also with: WEFT_SINGLE_COPY=off */
/* Random types in messages of every size, against the model. Rank 0 sends to the last rank, and
 * both draw the same numbers. The two types are unrelated, so the library's pieces and the end of
 * the message fall anywhere in an item. */
#include "model.h"

enum { MOST_MEMORY = 8 << 20 };

static struct model packed_bytes(void)
{
    struct model model = {.type = MPI_PACKED, .alignment = 1};
    add_entry(&model, 0, 1);
    return model;
}

/* Enough items for `bytes`, as far as memory allows. */
static struct items random_items(struct model *model, long bytes, bool writable)
{
    for (;;) {
        *model = draw(4) ? random_model(1 + draw(4)) : packed_bytes();
        if (model->bytes > 0) {
            long fitting = MOST_MEMORY / (labs(extent_of(model)) + 1) + 1;
            struct items items = items_create(model, least(bytes / model->bytes + 1, fitting));
            if (!writable || !overlaps(&items)) {
                MPI_Type_commit(&model->type);
                return items;
            }
            free(items.memory);
        }
        model_free(model);
    }
}

static void check_receive(const struct items *in, const struct items *out, MPI_Request *request,
                          const unsigned char *expected)
{
    MPI_Status status;
    int class, bytes;
    MPI_Error_class(MPI_Wait(request, &status), &class);
    CHECK(class == (out->bytes > in->bytes ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    CHECK(class != MPI_SUCCESS || bytes == out->bytes);
    CHECK(memcmp(in->memory, expected, in->span) == 0);
}

static void trial(void)
{
    long bytes = 1L << draw(21);
    bytes += draw(bytes);
    struct model sent, received;
    struct items out = random_items(&sent, bytes, false);
    struct items in = random_items(&received, draw(6) ? out.bytes : draw(out.bytes), true);
    unsigned char *packed = noise((size_t)out.bytes);
    transfer(&out, packed, out.bytes, FROM_ITEMS);
    unsigned char *expected = after_unpacking(&in, packed, least(in.bytes, out.bytes));

    bool receives = rank == size - 1, posted_first = draw(2), synchronous = !draw(4);
    MPI_Request send = MPI_REQUEST_NULL, receive;
    if (receives && posted_first)
        MPI_Irecv(base_of(&in), (int)in.count, received.type, 0, 0, WORLD, &receive);
    MPI_Barrier(WORLD);
    if (rank == 0)
        (synchronous ? MPI_Issend : MPI_Isend)(base_of(&out), (int)out.count, sent.type, size - 1,
                                               0, WORLD, &send);
    if (receives && !posted_first) {
        MPI_Probe(0, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv(base_of(&in), (int)in.count, received.type, 0, 0, WORLD, &receive);
    }
    model_free(&sent);
    model_free(&received);
    if (receives)
        check_receive(&in, &out, &receive, expected);
    CHECK(MPI_Wait(&send, MPI_STATUS_IGNORE) == MPI_SUCCESS);

    free(packed);
    free(expected);
    free(in.memory);
    free(out.memory);
}

int main(void)
{
    start(ANY_SIZE);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    each_seed(sized(300, 5000), trial);
    return finish();
}
