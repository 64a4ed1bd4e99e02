/* ranks: 2 */
/* Which handler gets an error, how long a handler lasts, and the codes that a program adds. */
#include "refusal.h"

static thread_local struct {
    int calls;
    MPI_Comm comm;
    int code;
    char message[MPI_MAX_ERROR_STRING];
} seen;

static void note_error(MPI_Comm *comm, int *code, ...)
{
    int length;
    seen.calls++;
    seen.comm = *comm;
    seen.code = *code;
    MPI_Error_string(*code, seen.message, &length);
}

/* Exactly once since the last call. */
static bool was_raised(MPI_Comm comm, int code)
{
    bool same = seen.calls == 1 && seen.comm == comm && seen.code == code;
    seen.calls = 0;
    return same;
}

static bool has_handler(MPI_Comm comm, MPI_Errhandler expected)
{
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(comm, &handler);
    bool same = handler == expected;
    CHECK(MPI_Errhandler_free(&handler) == MPI_SUCCESS && handler == MPI_ERRHANDLER_NULL);
    return same;
}

static void note_errors_of(MPI_Comm comm)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    CHECK(has_handler(comm, handler));
    MPI_Errhandler_free(&handler);
}

/* While the handlers of MPI_COMM_WORLD and MPI_COMM_SELF would still end the job. */
static void test_inheritance(void)
{
    CHECK(has_handler(WORLD, MPI_ERRORS_ARE_FATAL));
    CHECK(has_handler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL));
    MPI_Comm parent, children[3];
    MPI_Group group;
    MPI_Comm_dup(WORLD, &parent);
    note_errors_of(parent);
    MPI_Comm_group(parent, &group);
    MPI_Comm_dup(parent, &children[0]);
    MPI_Comm_split(parent, 0, 0, &children[1]);
    MPI_Comm_create_group(parent, group, 0, &children[2]);
    MPI_Group_free(&group);
    MPI_Comm_free(&parent);
    for (int i = 0; i < 3; i++) {
        REFUSED(MPI_Send(nullptr, 0, MPI_INT, 9, 0, children[i]), MPI_ERR_RANK, "dest 9");
        CHECK(was_raised(children[i], MPI_ERR_RANK) && strstr(seen.message, "dest 9"));
        MPI_Comm_free(&children[i]);
    }
}

static void test_error_of_request(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    note_errors_of(comm);
    int pair[2] = {}, one;
    MPI_Request request;
    MPI_Irecv(&one, 1, MPI_INT, 1 - rank, 0, comm, &request);
    MPI_Send(pair, 2, MPI_INT, 1 - rank, 0, comm);
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_ERR_TRUNCATE);
    CHECK(was_raised(comm, MPI_ERR_TRUNCATE));
    MPI_Comm_free(&comm);
}

static void test_errors_without_comm(void)
{
    int count;
    note_errors_of(MPI_COMM_SELF);
    MPI_Group_size(MPI_GROUP_NULL, &count);
    CHECK(was_raised(MPI_COMM_SELF, MPI_ERR_GROUP));
    MPI_Comm_size(MPI_COMM_NULL, &count);
    CHECK(was_raised(MPI_COMM_SELF, MPI_ERR_COMM));
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);

    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    REFUSED(MPI_Comm_set_errhandler(MPI_COMM_SELF, handler), MPI_ERR_ERRHANDLER, "ERRHANDLER_NULL");
    REFUSED(MPI_Errhandler_free(&handler), MPI_ERR_ERRHANDLER, "MPI_ERRHANDLER_NULL");
    REFUSED(MPI_Comm_create_errhandler(nullptr, &handler), MPI_ERR_ARG, "is NULL");
}

/* Each thread sees the cause of its own error, while the others replace the handler. */
static void fail_repeatedly(int id)
{
    char cause[32];
    snprintf(cause, sizeof cause, "dest %d ", 100 + id);
    for (int round = 0; round < 2000; round++) {
        MPI_Errhandler handler;
        MPI_Comm_create_errhandler(note_error, &handler);
        MPI_Comm_set_errhandler(WORLD, handler);
        MPI_Errhandler_free(&handler);
        REFUSED(MPI_Send(nullptr, 0, MPI_INT, 100 + id, 0, WORLD), MPI_ERR_RANK, cause);
        CHECK(was_raised(WORLD, MPI_ERR_RANK));
    }
}

static bool is_code(int code, int expected_class, const char *expected_text)
{
    char text[MPI_MAX_ERROR_STRING];
    int class, length;
    return MPI_Error_class(code, &class) == MPI_SUCCESS && class == expected_class &&
           MPI_Error_string(code, text, &length) == MPI_SUCCESS && strcmp(text, expected_text) == 0;
}

static int last_used_code(void)
{
    int *value, found;
    MPI_Comm_get_attr(WORLD, MPI_LASTUSEDCODE, (void *)&value, &found);
    CHECK(found);
    return *value;
}

static void test_standard_classes(void)
{
    for (int code = MPI_SUCCESS; code <= MPI_ERR_ABI; code++) {
        char text[MPI_MAX_ERROR_STRING];
        int class, length;
        MPI_Error_class(code, &class);
        MPI_Error_string(code, text, &length);
        CHECK(class == code && strncmp(text, "MPI_", 4) == 0 && length == (int)strlen(text));
    }
    CHECK(is_code(MPI_ERR_TAG, MPI_ERR_TAG, "MPI_ERR_TAG: bad tag"));
    REFUSED(MPI_Error_class(-9, &(int){}), MPI_ERR_ARG, "-9 is not an error code");
}

static void test_added_codes(void)
{
    int class, code, code_of_standard;
    MPI_Add_error_class(&class);
    MPI_Add_error_code(class, &code);
    MPI_Add_error_code(MPI_ERR_IO, &code_of_standard);
    CHECK(class > MPI_ERR_LASTCODE && last_used_code() == class);
    CHECK(is_code(class, class, "") && is_code(code_of_standard, MPI_ERR_IO, ""));
    MPI_Add_error_string(code, "first");
    MPI_Add_error_string(code, "the mesh is torn");
    CHECK(MPI_Comm_call_errhandler(WORLD, code) == MPI_SUCCESS && was_raised(WORLD, code));
    CHECK(is_code(code, class, "the mesh is torn"));

    REFUSED(MPI_Add_error_code(code, &(int){}), MPI_ERR_ARG, "is not an error class");
    REFUSED(MPI_Add_error_string(MPI_ERR_TAG, "x"), MPI_ERR_ARG, "4 is not an added");
    REFUSED(MPI_Remove_error_class(class), MPI_ERR_ARG, "still has codes");
    REFUSED(MPI_Remove_error_code(class), MPI_ERR_ARG, "is not an added error code");
    MPI_Remove_error_string(code);
    CHECK(is_code(code, class, ""));
    CHECK(MPI_Remove_error_code(code) == MPI_SUCCESS && !is_code(code, class, ""));
    CHECK(MPI_Remove_error_class(class) == MPI_SUCCESS && last_used_code() == MPI_ERR_LASTCODE);
}

int main(void)
{
    start(2);
    test_inheritance();
    test_error_of_request();
    test_errors_without_comm();
    run_threads(4, fail_repeatedly);
    test_standard_classes();
    test_added_codes();
    return finish();
}
