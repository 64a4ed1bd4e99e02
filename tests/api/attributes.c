/* ranks: 1 2 */
/* Attributes: when callbacks run, in what order, and what is left when one fails. */
#include "refusal.h"

#include <limits.h>

/* Values point into this. A copy's value is the next letter. */
static char letters[] = "abcdefgh";

static char deleted[16];
static int copy_result, delete_result;

static int copy_to_next(MPI_Comm, int, void *state, void *value, void *copy, int *keep)
{
    *(char **)copy = (char *)value + 1;
    *keep = state != nullptr;
    return copy_result;
}

static int note_deletion(MPI_Comm, int, void *value, void *)
{
    if (!delete_result)
        strncat(deleted, value, 1);
    return delete_result;
}

/* Since the last call. */
static bool were_deleted(const char *expected)
{
    bool same = strcmp(deleted, expected) == 0;
    deleted[0] = '\0';
    return same;
}

/* 0 if there is none. */
static int letter_of(MPI_Comm comm, int keyval)
{
    char *value;
    int found;
    CHECK(MPI_Comm_get_attr(comm, keyval, (void *)&value, &found) == MPI_SUCCESS);
    return found ? *value : 0;
}

static int new_keyval(MPI_Comm_copy_attr_function *on_copy, void *state)
{
    int keyval;
    MPI_Comm_create_keyval(on_copy, note_deletion, &keyval, state);
    return keyval;
}

static MPI_Comm dup_of(MPI_Comm comm)
{
    MPI_Comm copy;
    CHECK(MPI_Comm_dup(comm, &copy) == MPI_SUCCESS);
    return copy;
}

static void test_copies(void)
{
    int keyvals[] = {new_keyval(copy_to_next, letters), new_keyval(copy_to_next, nullptr),
                     new_keyval(MPI_COMM_DUP_FN, nullptr),
                     new_keyval(MPI_COMM_NULL_COPY_FN, nullptr)};
    MPI_Comm comm = dup_of(WORLD), split;
    for (int i = 0; i < 4; i++)
        MPI_Comm_set_attr(comm, keyvals[i], letters + 2 * i);
    MPI_Comm copy = dup_of(comm);
    CHECK(letter_of(copy, keyvals[0]) == 'b' && !letter_of(copy, keyvals[1]));
    CHECK(letter_of(copy, keyvals[2]) == 'e' && !letter_of(copy, keyvals[3]));
    MPI_Comm_split(comm, 0, 0, &split);
    CHECK(!letter_of(split, keyvals[2]));
    MPI_Comm_free(&split);

    /* The attributes outlive their keyvals. */
    for (int i = 0; i < 4; i++)
        CHECK(MPI_Comm_free_keyval(&keyvals[i]) == MPI_SUCCESS && keyvals[i] == MPI_KEYVAL_INVALID);
    CHECK(were_deleted(""));
    MPI_Comm_free(&comm);
    CHECK(were_deleted("geca"));
    MPI_Comm_free(&copy);
    CHECK(were_deleted("eb"));
}

static void test_replacement(void)
{
    int keyval = new_keyval(MPI_COMM_NULL_COPY_FN, nullptr);
    MPI_Comm_set_attr(WORLD, keyval, letters);
    MPI_Comm_set_attr(WORLD, keyval, letters + 1);
    CHECK(were_deleted("a") && letter_of(WORLD, keyval) == 'b' &&
          !letter_of(MPI_COMM_SELF, keyval));
    MPI_Comm_delete_attr(WORLD, keyval);
    CHECK(were_deleted("b") && !letter_of(WORLD, keyval));
    CHECK(MPI_Comm_delete_attr(WORLD, keyval) == MPI_SUCCESS && were_deleted(""));
    MPI_Comm_free_keyval(&keyval);
}

static void test_failing_callbacks(void)
{
    int shared = new_keyval(MPI_COMM_DUP_FN, nullptr), keyval = new_keyval(copy_to_next, letters);
    MPI_Comm comm = dup_of(WORLD), copy;
    MPI_Comm_set_attr(comm, shared, letters);
    MPI_Comm_set_attr(comm, keyval, letters + 1);

    copy_result = MPI_ERR_NO_MEM;
    REFUSED(MPI_Comm_dup(comm, &copy), MPI_ERR_NO_MEM, "the copy callback");
    CHECK(copy == MPI_COMM_NULL && were_deleted("a"));
    copy_result = MPI_SUCCESS;

    delete_result = -77;
    REFUSED(MPI_Comm_set_attr(comm, keyval, letters + 2), MPI_ERR_OTHER, "returned -77");
    REFUSED(MPI_Comm_delete_attr(comm, keyval), MPI_ERR_OTHER, "the delete callback");
    REFUSED(MPI_Comm_free(&comm), MPI_ERR_OTHER, "the delete callback");
    CHECK(letter_of(comm, keyval) == 'b' && MPI_Barrier(comm) == MPI_SUCCESS);
    delete_result = MPI_SUCCESS;
    CHECK(MPI_Comm_free(&comm) == MPI_SUCCESS && were_deleted("ba"));
    MPI_Comm_free_keyval(&shared);
    MPI_Comm_free_keyval(&keyval);
}

/* As a library does that keeps a private communicator beside the program's. */
static int free_inner(MPI_Comm outer, int keyval, void *inner, void *other_keyval)
{
    MPI_Comm_delete_attr(outer, *(int *)other_keyval);
    MPI_Comm_free_keyval(&keyval);
    return MPI_Comm_free(inner);
}

static void test_callbacks_that_call_mpi(void)
{
    int plain = new_keyval(MPI_COMM_NULL_COPY_FN, nullptr), nesting;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_inner, &nesting, &plain);
    MPI_Comm outer = dup_of(WORLD), inner = dup_of(outer);
    MPI_Comm_set_attr(inner, plain, letters + 1);
    MPI_Comm_set_attr(outer, plain, letters);
    MPI_Comm_set_attr(outer, nesting, (void *)&inner);
    CHECK(MPI_Comm_free(&outer) == MPI_SUCCESS && inner == MPI_COMM_NULL && were_deleted("ab"));
    MPI_Comm_free_keyval(&plain);
}

static int free_own_keyval(MPI_Comm comm, int keyval, void *value, void *state)
{
    note_deletion(comm, keyval, value, state);
    return MPI_Comm_free_keyval(&keyval);
}

static void test_keyval_freed_by_each_attribute(void)
{
    int keyval;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_own_keyval, &keyval, nullptr);
    MPI_Comm_set_attr(WORLD, keyval, letters);
    MPI_Comm_set_attr(MPI_COMM_SELF, keyval, letters + 1);
    CHECK(MPI_Comm_delete_attr(WORLD, keyval) == MPI_SUCCESS);
    CHECK(MPI_Comm_delete_attr(MPI_COMM_SELF, keyval) == MPI_SUCCESS && were_deleted("ab"));
    REFUSED(MPI_Comm_free_keyval(&keyval), MPI_ERR_KEYVAL, "is not a keyval");
}

static int predefined(int keyval)
{
    int *value, found;
    MPI_Comm_get_attr(WORLD, keyval, (void *)&value, &found);
    CHECK(found);
    return *value;
}

static void test_predefined(void)
{
    CHECK(predefined(MPI_TAG_UB) == INT_MAX && predefined(MPI_IO) == MPI_ANY_SOURCE);
    CHECK(predefined(MPI_HOST) == MPI_PROC_NULL && predefined(MPI_UNIVERSE_SIZE) == size);
    CHECK(predefined(MPI_APPNUM) == 0 && predefined(MPI_LASTUSEDCODE) == MPI_ERR_LASTCODE);
    REFUSED(MPI_Comm_set_attr(WORLD, MPI_TAG_UB, nullptr), MPI_ERR_KEYVAL, "501");
    REFUSED(MPI_Comm_delete_attr(WORLD, MPI_TAG_UB), MPI_ERR_KEYVAL, "501");
    REFUSED(MPI_Comm_free_keyval(&(int){MPI_TAG_UB}), MPI_ERR_KEYVAL, "501");
    REFUSED(MPI_Comm_set_attr(WORLD, MPI_KEYVAL_INVALID, nullptr), MPI_ERR_KEYVAL,
            "KEYVAL_INVALID");
}

static void test_deprecated_names(void)
{
    int keyval, found;
    char *value;
    MPI_Keyval_create(MPI_DUP_FN, note_deletion, &keyval, nullptr);
    MPI_Attr_put(WORLD, keyval, letters);
    MPI_Attr_get(WORLD, keyval, (void *)&value, &found);
    CHECK(found && value == letters && letter_of(WORLD, keyval) == 'a');
    MPI_Attr_delete(WORLD, keyval);
    CHECK(were_deleted("a"));
    int stale = keyval;
    MPI_Keyval_free(&keyval);
    REFUSED(MPI_Attr_put(WORLD, stale, letters), MPI_ERR_KEYVAL, "is not a keyval");
}

static int note_type_deletion(MPI_Datatype type, int keyval, void *value, void *state)
{
    int bytes;
    MPI_Type_size(type, &bytes);
    CHECK(bytes == sizeof(int));
    return note_deletion(WORLD, keyval, value, state);
}

/* Leaves an attribute on MPI_INT, for MPI_Finalize to delete. */
static void test_datatypes(void)
{
    int keyval, found;
    char *value;
    MPI_Datatype copy;
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, note_type_deletion, &keyval, nullptr);
    MPI_Type_set_attr(MPI_INT, keyval, letters);
    MPI_Type_dup(MPI_INT, &copy);
    MPI_Type_get_attr(copy, keyval, (void *)&value, &found);
    CHECK(found && value == letters);
    MPI_Type_delete_attr(copy, keyval);
    MPI_Type_set_attr(copy, keyval, letters + 1);
    MPI_Type_free(&copy);
    CHECK(were_deleted("ab"));
    REFUSED(MPI_Comm_set_attr(WORLD, keyval, nullptr), MPI_ERR_KEYVAL, "this kind of object");
    MPI_Type_free_keyval(&keyval);
}

static void share_world(int id)
{
    for (int round = 0; round < 2000; round++) {
        int keyval;
        MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &keyval, nullptr);
        CHECK(!letter_of(WORLD, keyval));
        MPI_Comm_set_attr(WORLD, keyval, letters + id);
        CHECK(letter_of(WORLD, keyval) == letters[id]);
        MPI_Comm_delete_attr(WORLD, keyval);
        MPI_Comm_free_keyval(&keyval);
    }
}

int main(void)
{
    start_returning(ANY_SIZE);
    test_copies();
    test_replacement();
    test_failing_callbacks();
    test_callbacks_that_call_mpi();
    test_keyval_freed_by_each_attribute();
    test_predefined();
    test_deprecated_names();
    run_threads(4, share_world);
    test_datatypes();
    int status = finish();
    CHECK(were_deleted("a"));
    return status;
}
