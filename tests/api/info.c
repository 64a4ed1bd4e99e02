/* ranks: 1 */
/* Info objects: order, copies, limits, short buffers, and many threads on one. */
#include "refusal.h"

static int count_keys(MPI_Info info)
{
    int count;
    MPI_Info_get_nkeys(info, &count);
    return count;
}

/* Such as "a=1 b=2 ". */
static bool reads(MPI_Info info, const char *expected)
{
    char text[100] = "", key[MPI_MAX_INFO_KEY], value[16];
    for (int i = 0; i < count_keys(info); i++) {
        int length = sizeof value, found;
        MPI_Info_get_nthkey(info, i, key);
        MPI_Info_get_string(info, key, &length, value, &found);
        CHECK(found && length == (int)strlen(value) + 1);
        snprintf(text + strlen(text), sizeof text - strlen(text), "%.9s=%s ", key, value);
    }
    return strcmp(text, expected) == 0;
}

static void test_contents(MPI_Info info)
{
    MPI_Info_set(info, "b", "1");
    MPI_Info_set(info, "B", "");
    MPI_Info_set(info, "a", "3");
    MPI_Info_set(info, "b", "one");
    CHECK(reads(info, "b=one B= a=3 "));

    MPI_Info copy;
    MPI_Info_dup(info, &copy);
    MPI_Info_delete(info, "b");
    MPI_Info_set(info, "b", "again");
    CHECK(reads(info, "B= a=3 b=again ") && reads(copy, "b=one B= a=3 "));
    MPI_Info_free(&copy);
    CHECK(copy == MPI_INFO_NULL);
}

static void test_short_buffers(MPI_Info info)
{
    MPI_Info_set(info, "key", "abcdef");
    char value[] = "#######";
    int length = 0, found;
    MPI_Info_get_string(info, "key", &length, nullptr, &found);
    CHECK(found && length == 7);
    length = 3;
    MPI_Info_get_string(info, "key", &length, value, &found);
    CHECK(found && length == 7 && memcmp(value, "ab\0#", 4) == 0);
    MPI_Info_get(info, "key", 3, value, &found);
    CHECK(found && memcmp(value, "abc\0#", 5) == 0);
    MPI_Info_get_valuelen(info, "key", &length, &found);
    CHECK(found && length == 6);

    MPI_Info_get_string(info, "absent", &length, value, &found);
    CHECK(!found && length == 6 && strcmp(value, "abc") == 0);
}

static void test_limits(MPI_Info info)
{
    char key[MPI_MAX_INFO_KEY + 1] = "", value[MPI_MAX_INFO_VAL + 1] = "", read[MPI_MAX_INFO_VAL];
    memset(key, 'k', MPI_MAX_INFO_KEY);
    memset(value, 'v', MPI_MAX_INFO_VAL);
    REFUSED(MPI_Info_set(info, key, "v"), MPI_ERR_INFO_KEY, "has 256 characters");
    REFUSED(MPI_Info_set(info, "k", value), MPI_ERR_INFO_VALUE, "has 1024 characters");
    REFUSED(MPI_Info_set(info, "", "v"), MPI_ERR_INFO_KEY, "has 0 characters");

    int length = sizeof read, found;
    MPI_Info_set(info, key + 1, value + 1);
    MPI_Info_get_string(info, key + 1, &length, read, &found);
    CHECK(found && strcmp(read, value + 1) == 0);
    MPI_Info_get_nthkey(info, 0, read);
    CHECK(strcmp(read, key + 1) == 0);
}

static void test_refusals(MPI_Info info)
{
    char text[MPI_MAX_INFO_KEY];
    int length = -1, found;
    REFUSED(MPI_Info_delete(info, "absent"), MPI_ERR_INFO_NOKEY, "'absent'");
    REFUSED(MPI_Info_get_nthkey(info, 0, text), MPI_ERR_ARG, "n 0 is not below");
    REFUSED(MPI_Info_get_nthkey(info, -1, text), MPI_ERR_ARG, "n -1");
    REFUSED(MPI_Info_get_string(info, "k", &length, text, &found), MPI_ERR_ARG, "buflen -1");
    REFUSED(MPI_Info_set(info, nullptr, "v"), MPI_ERR_ARG, "key is NULL");
    REFUSED(MPI_Info_set(MPI_INFO_NULL, "k", "v"), MPI_ERR_INFO, "info is MPI_INFO_NULL");
    REFUSED(MPI_Info_free(&(MPI_Info){MPI_INFO_ENV}), MPI_ERR_INFO, "MPI_INFO_ENV cannot be freed");
}

enum { THREADS = 4, KEYS = 200 };
static MPI_Info shared;

static void edit_shared(int id)
{
    for (int i = 0; i < KEYS; i++) {
        char key[32], value[32];
        int found;
        snprintf(key, sizeof key, "%d.%d", id, i);
        MPI_Info_set(shared, key, key);
        MPI_Info_get(shared, key, sizeof value - 1, value, &found);
        CHECK(found && strcmp(value, key) == 0);
        if (i % 2)
            MPI_Info_delete(shared, key);
    }
}

static void test_threads(MPI_Info info)
{
    shared = info;
    run_threads(THREADS, edit_shared);
    CHECK(count_keys(info) == THREADS * KEYS / 2);
}

static void with_new_info(void (*test)(MPI_Info))
{
    MPI_Info info;
    MPI_Info_create(&info);
    test(info);
    MPI_Info_free(&info);
}

int main(void)
{
    start_returning(1);
    with_new_info(test_contents);
    with_new_info(test_short_buffers);
    with_new_info(test_limits);
    with_new_info(test_refusals);
    with_new_info(test_threads);
    return finish();
}
