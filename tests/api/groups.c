/* ranks: 1 2 7 */
/* Every way to make a group, against a list of world ranks. */
#include "refusal.h"

enum { MOST = 8 };

struct list {
    int size;
    int ranks[MOST];
};

static MPI_Group world;

static int position(const struct list *list, int world_rank)
{
    for (int i = 0; i < list->size; i++)
        if (list->ranks[i] == world_rank)
            return i;
    return MPI_UNDEFINED;
}

static struct list whole_world(void)
{
    struct list list = {.size = size};
    ramp(list.ranks, size, 0);
    return list;
}

static struct list random_list(void)
{
    struct list list = whole_world();
    for (int i = 1; i < size; i++) {
        int other = (int)(random() % (i + 1)), moved = list.ranks[i];
        list.ranks[i] = list.ranks[other];
        list.ranks[other] = moved;
    }
    list.size = (int)(random() % (size + 1));
    return list;
}

/* `first`, and then those of `rest` that are, or are not, in `other`. */
static struct list extend(struct list first, struct list rest, bool inside, struct list other)
{
    for (int i = 0; i < rest.size; i++)
        if ((position(&other, rest.ranks[i]) != MPI_UNDEFINED) == inside)
            first.ranks[first.size++] = rest.ranks[i];
    return first;
}

static void check_and_free(MPI_Group group, struct list expected)
{
    int count, own, translated[MOST];
    MPI_Group_size(group, &count);
    MPI_Group_rank(group, &own);
    CHECK(count == expected.size && own == position(&expected, rank));
    CHECK((group == MPI_GROUP_EMPTY) == (count == 0));

    struct list all = whole_world();
    MPI_Group_translate_ranks(group, count, all.ranks, world, translated);
    CHECK(memcmp(translated, expected.ranks, count * sizeof(int)) == 0);
    MPI_Group_translate_ranks(world, size, all.ranks, group, translated);
    for (int i = 0; i < size; i++)
        CHECK(translated[i] == position(&expected, i));
    CHECK(MPI_Group_free(&group) == MPI_SUCCESS && group == MPI_GROUP_NULL);
}

static int likeness(struct list a, struct list b)
{
    if (a.size != b.size || extend((struct list){}, a, false, b).size > 0)
        return MPI_UNEQUAL;
    return memcmp(a.ranks, b.ranks, a.size * sizeof(int)) ? MPI_SIMILAR : MPI_IDENT;
}

static void test_pair(struct list a, struct list b)
{
    const struct list none = {};
    MPI_Group first, second, made;
    MPI_Group_incl(world, a.size, a.ranks, &first);
    MPI_Group_incl(world, b.size, b.ranks, &second);
    MPI_Group_excl(world, a.size, a.ranks, &made);
    check_and_free(made, extend(none, whole_world(), false, a));
    MPI_Group_union(first, second, &made);
    check_and_free(made, extend(a, b, false, a));
    MPI_Group_intersection(first, second, &made);
    check_and_free(made, extend(none, a, true, b));
    MPI_Group_difference(first, second, &made);
    check_and_free(made, extend(none, a, false, b));
    int result;
    MPI_Group_compare(first, second, &result);
    CHECK(result == likeness(a, b));
    check_and_free(first, a);
    check_and_free(second, b);
}

static void test_ranges(void)
{
    MPI_Group made;
    int ranges[][3] = {{6, 1, -2}, {1, 1, 5}, {3, 6, 2}};
    MPI_Group_range_incl(world, 3, ranges, &made);
    check_and_free(made, (struct list){6, {6, 4, 2, 1, 3, 5}});
    MPI_Group_range_excl(world, 2, ranges, &made);
    check_and_free(made, (struct list){3, {0, 3, 5}});

    REFUSED(MPI_Group_range_incl(world, 1, (int[][3]){{0, 3, 0}}, &made), MPI_ERR_ARG,
            "stride of 0");
    REFUSED(MPI_Group_range_incl(world, 1, (int[][3]){{0, 3, -1}}, &made), MPI_ERR_ARG, "of -1");
    REFUSED(MPI_Group_range_excl(world, 1, (int[][3]){{5, INT32_MAX, 1}}, &made), MPI_ERR_RANK,
            "rank 7 is not");
    REFUSED(MPI_Group_range_incl(world, 2, (int[][3]){{0, 4, 2}, {1, 4, 3}}, &made), MPI_ERR_RANK,
            "rank 4 is named twice");
}

static void test_edges(void)
{
    MPI_Group made = MPI_GROUP_NULL;
    int translated;
    MPI_Group_translate_ranks(world, 1, (int[]){MPI_PROC_NULL}, MPI_GROUP_EMPTY, &translated);
    CHECK(translated == MPI_PROC_NULL);
    MPI_Group_incl(world, 0, nullptr, &made);
    check_and_free(made, (struct list){});
    MPI_Comm_group(MPI_COMM_SELF, &made);
    check_and_free(made, (struct list){1, {rank}});

    made = MPI_GROUP_NULL;
    REFUSED(MPI_Group_incl(world, 1, (int[]){99}, &made), MPI_ERR_RANK, "rank 99 is not");
    REFUSED(MPI_Group_excl(world, 2, (int[]){0, 0}, &made), MPI_ERR_RANK, "rank 0 is named twice");
    REFUSED(MPI_Group_incl(world, -2, (int[]){0}, &made), MPI_ERR_ARG, "n -2");
    REFUSED(MPI_Group_incl(world, 1, nullptr, &made), MPI_ERR_ARG, "ranks is NULL");
    REFUSED(MPI_Group_translate_ranks(world, 1, (int[]){-7}, world, &translated), MPI_ERR_RANK,
            "-7");
    REFUSED(MPI_Group_union(world, MPI_GROUP_NULL, &made), MPI_ERR_GROUP,
            "group2 is MPI_GROUP_NULL");
    REFUSED(MPI_Group_free(&made), MPI_ERR_GROUP, "MPI_GROUP_NULL");
}

int main(void)
{
    start_returning(ANY_SIZE);
    CHECK(size <= MOST);
    MPI_Comm_group(WORLD, &world);
    srandom(rank + 1);
    for (int round = 0; round < 2000; round++)
        test_pair(random_list(), random_list());
    if (size == 7)
        test_ranges();
    test_edges();
    check_and_free(world, whole_world());
    return finish();
}
