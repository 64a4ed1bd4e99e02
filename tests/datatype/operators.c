/* ranks: 1 */
/* Every predefined operator on every predefined type: the exact result where the standard defines
 * the pairing, at every length and alignment that a vector loop treats apart, and else an error. */
#include "model.h"

#include <float.h>

__extension__ typedef __int128 wide;
__extension__ typedef unsigned __int128 unsigned_wide;
#if LDBL_MANT_DIG == 113
typedef long double quad;
#else
__extension__ typedef __float128 quad;
#endif

enum { ARITHMETIC = 1, ORDER = 2, BITS = 4, LOGIC = 8, LOCATION = 16 };

static const struct {
    MPI_Op op;
    int family;
} operators[] = {{MPI_SUM, ARITHMETIC}, {MPI_PROD, ARITHMETIC}, {MPI_MIN, ORDER},
                 {MPI_MAX, ORDER},      {MPI_BAND, BITS},       {MPI_BOR, BITS},
                 {MPI_BXOR, BITS},      {MPI_LAND, LOGIC},      {MPI_LOR, LOGIC},
                 {MPI_LXOR, LOGIC},     {MPI_MINLOC, LOCATION}, {MPI_MAXLOC, LOCATION},
                 {MPI_REPLACE, 0},      {MPI_NO_OP, 0}};

/* Gives one element a random value in `a` and in `b`, and in `result` that of a op b. It has
 * `bytes` bytes; on entry all three hold noise, and `result` the same as `b`. */
typedef void make_case(MPI_Op op, size_t bytes, void *a, void *b, void *result);

static unsigned_wide random_integer(void *place, size_t bytes, bool is_signed)
{
    unsigned_wide value = (unsigned_wide)(draw(3) - 1);
    for (int i = 0, parts = draw(2) * 8; i < parts; i++)
        value = value << 16 | (unsigned)draw(1 << 16);
    size_t unused = 128 - 8 * bytes;
    memcpy(place, &value, bytes); /* little-endian */
    return is_signed ? (unsigned_wide)((wide)(value << unused) >> unused)
                     : value << unused >> unused;
}

static void integer_case(MPI_Op op, size_t bytes, void *a, void *b, void *result, bool is_signed)
{
    unsigned_wide x = random_integer(a, bytes, is_signed), y = random_integer(b, bytes, is_signed);
    unsigned_wide z = op == MPI_SUM    ? x + y
                      : op == MPI_PROD ? x * y
                      : op == MPI_MIN  ? ((wide)x < (wide)y ? x : y)
                      : op == MPI_MAX  ? ((wide)x > (wide)y ? x : y)
                      : op == MPI_BAND ? x & y
                      : op == MPI_BOR  ? x | y
                      : op == MPI_BXOR ? x ^ y
                      : op == MPI_LAND ? x && y
                      : op == MPI_LOR  ? x || y
                                       : !x != !y;
    memcpy(result, &z, bytes);
}

static void signed_case(MPI_Op op, size_t bytes, void *a, void *b, void *result)
{
    integer_case(op, bytes, a, b, result, true);
}

static void unsigned_case(MPI_Op op, size_t bytes, void *a, void *b, void *result)
{
    integer_case(op, bytes, a, b, result, false);
}

static void char_case(MPI_Op op, size_t bytes, void *a, void *b, void *result)
{
    integer_case(op, bytes, a, b, result, (char)-1 < 0);
}

// NOLINTBEGIN(bugprone-macro-parentheses): types cannot be in parentheses

/* Values are fractions, so that every step rounds; `volatile` keeps steps from being fused. Steps
 * on two-byte numbers are done in single precision, so those get exact values. */
#define FLOATING_CASES(name, Type)                                                                 \
    static Type random_##name(void)                                                                \
    {                                                                                              \
        return (Type)(draw(41) - 20) / (Type)(sizeof(Type) == 2 ? 4 : 1 + draw(999));              \
    }                                                                                              \
    static void name##_case(MPI_Op op, size_t bytes, void *a, void *b, void *result)               \
    {                                                                                              \
        Type *x = a, *y = b, *z = result;                                                          \
        bool is_complex = bytes > sizeof(Type);                                                    \
        for (int i = 0; i <= is_complex; i++) {                                                    \
            x[i] = random_##name();                                                                \
            y[i] = random_##name();                                                                \
            z[i] = op == MPI_SUM                      ? x[i] + y[i]                                \
                   : op == MPI_PROD                   ? x[i] * y[i]                                \
                   : (op == MPI_MIN) == (x[i] < y[i]) ? x[i]                                       \
                                                      : y[i];                                      \
        }                                                                                          \
        if (is_complex && op == MPI_PROD) {                                                        \
            volatile Type terms[] = {x[0] * y[0], x[1] * y[1], x[0] * y[1], x[1] * y[0]};          \
            z[0] = terms[0] - terms[1];                                                            \
            z[1] = terms[2] + terms[3];                                                            \
        }                                                                                          \
    }

#define PAIR_CASE(name, Value, Index)                                                              \
    static void name##_case(MPI_Op op, size_t bytes, void *a, void *b, void *result)               \
    {                                                                                              \
        struct {                                                                                   \
            Value value;                                                                           \
            Index index;                                                                           \
        } *x = a, *y = b, *z = result;                                                             \
        CHECK(bytes == sizeof *x);                                                                 \
        int u = draw(3) - 1, v = draw(3) - 1, i = draw(9) - 4, j = draw(9) - 4;                    \
        bool first_wins = u == v ? i < j : (op == MPI_MINLOC) == (u < v);                          \
        x->value = (Value)u, y->value = (Value)v, z->value = (Value)(first_wins ? u : v);          \
        x->index = (Index)i, y->index = (Index)j, z->index = (Index)(first_wins ? i : j);          \
    }

// NOLINTEND(bugprone-macro-parentheses)

FLOATING_CASES(float, float)
FLOATING_CASES(double, double)
FLOATING_CASES(long_double, long double)
FLOATING_CASES(quad, quad)
#ifdef __FLT16_MAX__
__extension__ typedef _Float16 half;
FLOATING_CASES(half, half)
#endif

PAIR_CASE(short_int, short, int)
PAIR_CASE(two_ints, int, int)
PAIR_CASE(long_int, long, int)
PAIR_CASE(float_int, float, int)
PAIR_CASE(double_int, double, int)
PAIR_CASE(long_double_int, long double, int)
PAIR_CASE(two_floats, float, float)
PAIR_CASE(two_doubles, double, double)

enum { REAL = ARITHMETIC | ORDER, INTEGER = REAL | BITS, C_INTEGER = INTEGER | LOGIC };

static const struct group {
    int families;
    make_case *make;
    MPI_Datatype types[10];
} groups[] = {
    {0, nullptr, {MPI_PACKED, MPI_WCHAR, MPI_CHARACTER}},
    {BITS, unsigned_case, {MPI_BYTE}},
    {C_INTEGER, char_case, {MPI_CHAR}},
    {C_INTEGER,
     signed_case,
     {MPI_SIGNED_CHAR, MPI_SHORT, MPI_INT, MPI_LONG, MPI_LONG_LONG, MPI_INT8_T, MPI_INT16_T,
      MPI_INT32_T, MPI_INT64_T}},
    {C_INTEGER,
     unsigned_case,
     {MPI_UNSIGNED_CHAR, MPI_UNSIGNED_SHORT, MPI_UNSIGNED, MPI_UNSIGNED_LONG,
      MPI_UNSIGNED_LONG_LONG, MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T}},
    {INTEGER,
     signed_case,
     {MPI_AINT, MPI_COUNT, MPI_OFFSET, MPI_INTEGER, MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4,
      MPI_INTEGER8, MPI_INTEGER16}},
    {LOGIC,
     unsigned_case,
     {MPI_C_BOOL, MPI_CXX_BOOL, MPI_LOGICAL, MPI_LOGICAL1, MPI_LOGICAL2, MPI_LOGICAL4, MPI_LOGICAL8,
      MPI_LOGICAL16}},
    {REAL, float_case, {MPI_FLOAT, MPI_REAL, MPI_REAL4}},
    {REAL, double_case, {MPI_DOUBLE, MPI_DOUBLE_PRECISION, MPI_REAL8}},
    {REAL, long_double_case, {MPI_LONG_DOUBLE}},
    {REAL, quad_case, {MPI_REAL16}},
    {ARITHMETIC,
     float_case,
     {MPI_C_FLOAT_COMPLEX, MPI_CXX_FLOAT_COMPLEX, MPI_COMPLEX, MPI_COMPLEX8}},
    {ARITHMETIC,
     double_case,
     {MPI_C_DOUBLE_COMPLEX, MPI_CXX_DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX, MPI_COMPLEX16}},
    {ARITHMETIC, long_double_case, {MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX}},
    {ARITHMETIC, quad_case, {MPI_COMPLEX32}},
#ifdef __FLT16_MAX__
    {REAL, half_case, {MPI_REAL2}},
    {ARITHMETIC, half_case, {MPI_COMPLEX4}},
#else
    {0, nullptr, {MPI_REAL2, MPI_COMPLEX4}},
#endif
    {LOCATION, short_int_case, {MPI_SHORT_INT}},
    {LOCATION, two_ints_case, {MPI_2INT, MPI_2INTEGER}},
    {LOCATION, long_int_case, {MPI_LONG_INT}},
    {LOCATION, float_int_case, {MPI_FLOAT_INT}},
    {LOCATION, double_int_case, {MPI_DOUBLE_INT}},
    {LOCATION, long_double_int_case, {MPI_LONG_DOUBLE_INT}},
    {LOCATION, two_floats_case, {MPI_2REAL}},
    {LOCATION, two_doubles_case, {MPI_2DOUBLE_PRECISION}},
};

/* Zeroes the six bytes of an x87 number that are no part of its value. */
static void clear_padding(const struct group *group, size_t extent, unsigned char *element)
{
    size_t numbers = group->make == long_double_case ? extent / sizeof(long double)
                                                     : group->make == long_double_int_case;
    for (size_t i = 0; LDBL_MANT_DIG == 64 && i < numbers; i++)
        memset(element + i * sizeof(long double) + 10, 0, sizeof(long double) - 10);
}

/* With a `stride` of 0, the elements are passed as themselves, and else as one derived item. */
static void check_values(const struct group *group, MPI_Datatype type, MPI_Op op, int count,
                         int stride)
{
    MPI_Aint lb, extent;
    MPI_Type_get_extent(type, &lb, &extent);
    size_t step = (size_t)(extent * most(stride, 1)), first = (size_t)(extent * draw(3));
    size_t bytes = first + (size_t)count * step + 64;
    unsigned char *a = noise(bytes), *b = noise(bytes), *result = memcpy(noise(bytes), b, bytes);
    for (size_t at = first; at < first + (size_t)count * step; at += step)
        group->make(op, (size_t)extent, a + at, b + at, result + at);

    if (stride == 0) {
        CHECK(MPI_Reduce_local(a + first, b + first, count, type, op) == MPI_SUCCESS);
    } else {
        MPI_Datatype derived;
        MPI_Type_vector(count, 1, stride, type, &derived);
        MPI_Type_commit(&derived);
        CHECK(MPI_Reduce_local(a + first, b + first, 1, derived, op) == MPI_SUCCESS);
        MPI_Type_free(&derived);
    }
    for (size_t at = first; at < first + (size_t)count * step; at += step) {
        clear_padding(group, (size_t)extent, b + at);
        clear_padding(group, (size_t)extent, result + at);
    }
    CHECK(memcmp(b, result, bytes) == 0);
    free(a);
    free(b);
    free(result);
}

static void check_type(const struct group *group, MPI_Datatype type)
{
    static const int counts[] = {0, 1, 2, 3, 7, 8, 15, 17, 33, 63, 64, 65, 127, 200, 511, 1100};
    char name[MPI_MAX_OBJECT_NAME], a[64] = {}, b[64] = {};
    int length;
    MPI_Type_get_name(type, name, &length);
    fprintf(stderr, "%s\n", name);
    for (int i = 0; i < LENGTH(operators); i++) {
        MPI_Op op = operators[i].op;
        if (!(group->families & operators[i].family)) {
            EXPECT_ERROR(MPI_Reduce_local(a, b, 1, type, op), MPI_ERR_OP,
                         operators[i].family ? name : "one-sided");
            continue;
        }
        for (int c = 0; c < LENGTH(counts); c++)
            for (int stride = 0; stride < 3; stride++)
                check_values(group, type, op, counts[c], stride);
    }
}

/* Where neither operand is the greater, the left one is kept, in vector loops and their tails. */
static void check_ties(MPI_Op op)
{
    enum { COUNT = 67 };
    const double nan = __builtin_nan(""),
                 cases[][2] = {{0.0, -0.0}, {-0.0, 0.0}, {nan, 1}, {1, nan}};
    for (int c = 0; c < LENGTH(cases); c++) {
        double a[COUNT], b[COUNT];
        for (int i = 0; i < COUNT; i++) {
            a[i] = cases[c][0];
            b[i] = cases[c][1];
        }
        MPI_Reduce_local(a, b, COUNT, MPI_DOUBLE, op);
        CHECK(memcmp((char *)a, (char *)b, sizeof a) == 0);
    }
}

int main(void)
{
    start(1);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    for (int g = 0; g < LENGTH(groups); g++)
        for (const MPI_Datatype *type = groups[g].types; *type; type++)
            check_type(&groups[g], *type);
    check_ties(MPI_MIN);
    check_ties(MPI_MAX);
    return finish();
}
