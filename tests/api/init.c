/* ranks: 1 3 */
/* What a program may ask before, while and after MPI runs, and what MPI_Finalize does first. */
#include "refusal.h"

static void check_phase(bool initialized, bool finalized)
{
    int flag;
    MPI_Initialized(&flag);
    CHECK(flag == initialized);
    MPI_Finalized(&flag);
    CHECK(flag == finalized);
}

static void use_what_is_always_there(void)
{
    int major, minor, length, class, found;
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_version(&major, &minor);
    CHECK(major == 5 && minor == 0);
    MPI_Abi_get_version(&major, &minor);
    CHECK(major == 1 && minor == 0);
    MPI_Get_library_version(text, &length);
    CHECK(strncmp(text, "Weft ", 5) == 0 && length == (int)strlen(text));

    MPI_Error_class(MPI_ERR_TAG, &class);
    CHECK(class == MPI_ERR_TAG);
    MPI_Error_string(MPI_ERR_TAG, text, &length);
    CHECK(strstr(text, "MPI_ERR_TAG"));

    MPI_Info info;
    MPI_Info_create_env(0, nullptr, &info);
    static int first_count;
    int count;
    MPI_Info_get_nkeys(info, &count);
    CHECK(count > 0 && (first_count == 0 || count == first_count));
    first_count = count;
    MPI_Info_set(info, "key", "value");
    MPI_Info_get_valuelen(info, "key", &length, &found);
    CHECK(found && length == 5);
    MPI_Info_free(&info);
}

static void ask_from_another_thread(int)
{
    int is_main, level;
    MPI_Is_thread_main(&is_main);
    MPI_Query_thread(&level);
    CHECK(!is_main && level == MPI_THREAD_MULTIPLE);
}

static char cleanups[8];

/* All of MPI still works here. */
static int clean_up(MPI_Comm, int, void *letter, void *)
{
    check_phase(true, false);
    int sum;
    MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(sum == size);
    cleanups[strlen(cleanups)] = *(char *)letter;
    return MPI_SUCCESS;
}

static void clean_up_at_the_end(MPI_Comm comm, char *letter)
{
    int keyval;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, clean_up, &keyval, nullptr);
    MPI_Comm_set_attr(comm, keyval, letter);
    MPI_Comm_free_keyval(&keyval);
}

int main(int argc, char **argv)
{
    check_phase(false, false);
    use_what_is_always_there();

    int level, is_main;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SINGLE, &level);
    CHECK(level == MPI_THREAD_MULTIPLE);
    check_phase(true, false);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    MPI_Is_thread_main(&is_main);
    CHECK(is_main);
    run_threads(1, ask_from_another_thread);

    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    CHECK(parent == MPI_COMM_NULL);

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    REFUSED(MPI_Init(nullptr, nullptr), MPI_ERR_OTHER, "already been initialized");
    REFUSED(MPI_Init_thread(nullptr, nullptr, 3, &level), MPI_ERR_ARG, "required 3");

    clean_up_at_the_end(MPI_COMM_SELF, "b");
    clean_up_at_the_end(WORLD, "c");
    clean_up_at_the_end(MPI_COMM_SELF, "a");
    CHECK(MPI_Finalize() == MPI_SUCCESS);
    CHECK(strcmp(cleanups, "abc") == 0);
    check_phase(true, true);
    use_what_is_always_there();
    return 0;
}
