/* The predefined operators: which datatypes each is defined on, and the kernel for each pairing. */
#include "op/predefined.h"

#include "core/error.h"

/* The standard's groups of datatypes. INTEGER has Fortran's and the multi-language types. */
enum group {
    NONE = 0,
    C_INTEGER = 1 << 0,
    INTEGER = 1 << 1,
    REAL = 1 << 2,
    COMPLEX = 1 << 3,
    LOGICAL = 1 << 4,
    BYTE = 1 << 5,
    PAIR = 1 << 6,
};

/* X(name, the groups that it is defined on) */
#define REDUCTIONS(X)                                                                              \
    X(SUM, C_INTEGER | INTEGER | REAL | COMPLEX)                                                   \
    X(PROD, C_INTEGER | INTEGER | REAL | COMPLEX)                                                  \
    X(MIN, C_INTEGER | INTEGER | REAL)                                                             \
    X(MAX, C_INTEGER | INTEGER | REAL)                                                             \
    X(BAND, C_INTEGER | INTEGER | BYTE)                                                            \
    X(BOR, C_INTEGER | INTEGER | BYTE)                                                             \
    X(BXOR, C_INTEGER | INTEGER | BYTE)                                                            \
    X(LAND, C_INTEGER | LOGICAL)                                                                   \
    X(LOR, C_INTEGER | LOGICAL)                                                                    \
    X(LXOR, C_INTEGER | LOGICAL)                                                                   \
    X(MINLOC, PAIR)                                                                                \
    X(MAXLOC, PAIR)

#define OP_SLOT(handle) ((uintptr_t)(handle) - WEFT_OP_FIRST)

#define OBJECT(op, commutes)                                                                       \
    [OP_SLOT(MPI_##op)] = {                                                                        \
        .kind = WEFT_KIND_OP, .commutative = (commutes), .handle = MPI_##op, .name = "MPI_" #op},
#define REDUCTION_OBJECT(op, groups) OBJECT(op, true)

struct weft_op weft_predefined_ops[WEFT_OP_SLOTS] = {
    REDUCTIONS(REDUCTION_OBJECT) OBJECT(REPLACE, false) OBJECT(NO_OP, false)};

#define RULE(op, groups) [OP_SLOT(MPI_##op)] = {WEFT_##op, groups},

static const struct rule {
    uint8_t operation;
    uint8_t groups;
} rules[WEFT_OP_SLOTS] = {REDUCTIONS(RULE)};

#define BASIC_OPERAND(handle, Type, group, representation)                                         \
    [WEFT_DATATYPE_SLOT(handle)] = {group, WEFT_##representation, WEFT_##representation, #handle},
#define PAIR_OPERAND(handle, pair, ...)                                                            \
    [WEFT_DATATYPE_SLOT(handle)] = {PAIR, WEFT_PADDED_##pair, WEFT_PACKED_##pair, #handle},

static const struct operand {
    uint8_t group;
    uint8_t in_array; /* the representation in an array of the predefined type */
    uint8_t packed;
    const char *name; /* the type's own can be changed by the program */
} operands[WEFT_DATATYPE_SLOTS] = {WEFT_BASIC_DATATYPES(BASIC_OPERAND)
                                       WEFT_PAIR_DATATYPES(PAIR_OPERAND)};

static const struct operand *operand_of(const struct weft_datatype *type)
{
    return &operands[WEFT_DATATYPE_SLOT(type->basic)];
}

static weft_kernel *find_kernel(const struct weft_op *op, size_t representation)
{
    size_t operation = rules[OP_SLOT(op->handle)].operation;
    weft_kernel *kernel = (*weft_vector_kernels())[representation][operation];
    return kernel ? kernel : weft_scalar_kernels[representation][operation];
}

weft_kernel *weft_op_kernel(const struct weft_op *op, const struct weft_datatype *type)
{
    const struct operand *operand = operand_of(type);
    return find_kernel(op, weft_datatype_predefined(type) ? operand->in_array : operand->packed);
}

weft_kernel *weft_op_packed_kernel(const struct weft_op *op, const struct weft_datatype *basic)
{
    return find_kernel(op, operand_of(basic)->packed);
}

bool weft_datatype_is_integer(const struct weft_datatype *type)
{
    return operand_of(type)->group & (C_INTEGER | INTEGER);
}

bool weft_datatype_is_discrete(const struct weft_datatype *type)
{
    return operand_of(type)->group & (C_INTEGER | INTEGER | LOGICAL | BYTE);
}

int weft_op_check(const struct weft_op *op, const struct weft_datatype *type)
{
    if (!weft_op_predefined(op))
        return MPI_SUCCESS;
    unsigned groups = rules[OP_SLOT(op->handle)].groups;
    if (groups == NONE)
        return weft_error(MPI_ERR_OP, "%s is only for one-sided accumulation", op->name);
    if (type->size == 0)
        return MPI_SUCCESS;
    if (!type->basic)
        return weft_error(MPI_ERR_OP, "%s is not defined on a mix of predefined datatypes",
                          op->name);
    const struct operand *operand = operand_of(type);
    if (!(groups & operand->group))
        return weft_error(MPI_ERR_OP, "%s is not defined on %s", op->name, operand->name);
    if (!weft_op_kernel(op, type))
        return weft_error(MPI_ERR_OP,
                          "the compiler that built this library has no arithmetic on %s",
                          operand->name);
    return MPI_SUCCESS;
}

/* Data with gaps is packed, combined and unpacked, in pieces that stay in the nearest cache. */
static WEFT_NOINLINE void combine_packed(weft_kernel *kernel, size_t element_size,
                                         const struct weft_buffer *result, const void *left,
                                         const void *right)
{
    enum { PIECE_BYTES = 4096 };
    alignas(WEFT_CACHE_LINE) char a[PIECE_BYTES], b[PIECE_BYTES];
    size_t piece = PIECE_BYTES / element_size * element_size;
    for (size_t done = 0; done < result->bytes; done += piece) {
        size_t bytes = weft_min(piece, result->bytes - done);
        weft_layout_pack(result->layout, left, done, a, bytes);
        weft_layout_pack(result->layout, right, done, b, bytes);
        kernel(a, b, b, bytes / element_size);
        weft_layout_unpack(result->layout, result->base, done, b, bytes);
    }
}

void weft_op_combine_predefined(const struct weft_op *op, const struct weft_datatype *type,
                                const void *left, const void *right, void *result, MPI_Count count)
{
    weft_kernel *kernel = weft_op_kernel(op, type);
    if (weft_datatype_predefined(type)) {
        kernel(left, right, result, (size_t)count);
        return;
    }
    size_t element_size = (size_t)weft_predefined_datatypes[WEFT_DATATYPE_SLOT(type->basic)].size;
    struct weft_buffer target = weft_datatype_buffer(type, result, count);
    if (target.layout)
        combine_packed(kernel, element_size, &target, left, right);
    else
        kernel(weft_displace(left, type->true_lb), weft_displace(right, type->true_lb), target.base,
               target.bytes / element_size);
}
