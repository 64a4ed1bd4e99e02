/* ranks: 1 */
/* Counts and elements in a status, and the calls that set its fields. */
#include "ring.h"

static bool counts_are(const MPI_Status *status, MPI_Datatype type, int count, int elements)
{
    int got_count, got_elements;
    MPI_Get_count(status, type, &got_count);
    MPI_Get_elements(status, type, &got_elements);
    return got_count == count && got_elements == elements;
}

static void partial_items(void)
{
    int out[7] = {}, in[9];
    MPI_Datatype triple, nothing;
    MPI_Status status;
    MPI_Type_contiguous(3, MPI_INT, &triple);
    MPI_Type_contiguous(0, MPI_INT, &nothing);
    MPI_Type_commit(&triple);
    MPI_Type_commit(&nothing);
    for (int sent = 0; sent <= 7; sent++) {
        MPI_Sendrecv(out, sent, MPI_INT, 0, 0, in, 3, triple, 0, 0, WORLD, soiled(&status));
        CHECK(counts_are(&status, triple, sent % 3 ? MPI_UNDEFINED : sent / 3, sent));
        MPI_Status_set_elements(soiled(&status), triple, sent);
        CHECK(counts_are(&status, triple, sent % 3 ? MPI_UNDEFINED : sent / 3, sent));
    }
    CHECK(counts_are(&status, MPI_DOUBLE, MPI_UNDEFINED, MPI_UNDEFINED));
    MPI_Sendrecv(out, 4, nothing, 0, 0, in, 4, nothing, 0, 0, WORLD, soiled(&status));
    CHECK(counts_are(&status, nothing, 0, 0));
    MPI_Type_free(&triple);
    MPI_Type_free(&nothing);
}

static void large_counts(void)
{
    const MPI_Count huge = ((MPI_Count)1 << 40) + 5;
    MPI_Status status;
    MPI_Count count;
    MPI_Status_set_elements_c(&status, MPI_DOUBLE, huge);
    MPI_Status_set_cancelled(&status, 1);
    CHECK(counts_are(&status, MPI_DOUBLE, MPI_UNDEFINED, MPI_UNDEFINED));
    MPI_Get_count_c(&status, MPI_DOUBLE, &count);
    CHECK(count == huge);
    MPI_Status_set_elements_x(&status, MPI_BYTE, 2 * huge);
    MPI_Get_elements_x(&status, MPI_SHORT, &count);
    CHECK(count == huge && was_cancelled(&status));
    CHECK(class_of(MPI_Status_set_elements_c(&status, MPI_DOUBLE, INT64_MAX)) == MPI_ERR_COUNT);
    CHECK(class_of(MPI_Status_set_elements(&status, MPI_INT, -1)) == MPI_ERR_COUNT);
}

static void fields(void)
{
    MPI_Status status;
    int source, tag, error;
    MPI_Status_set_source(soiled(&status), 4);
    MPI_Status_set_tag(&status, MPI_ANY_TAG);
    MPI_Status_set_error(&status, MPI_ERR_IO);
    MPI_Status_set_elements(&status, MPI_INT, 6);
    MPI_Status_set_cancelled(&status, 0);
    CHECK(describes(&status, 4, MPI_ANY_TAG, 6) && status.MPI_ERROR == MPI_ERR_IO);
    MPI_Status_get_source(&status, &source);
    MPI_Status_get_tag(&status, &tag);
    MPI_Status_get_error(&status, &error);
    CHECK(source == 4 && tag == MPI_ANY_TAG && error == MPI_ERR_IO);
}

int main(void)
{
    start(1);
    let_errors_return();
    partial_items();
    large_counts();
    fields();
    return finish();
}
