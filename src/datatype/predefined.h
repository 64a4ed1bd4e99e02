/* The predefined datatypes. Those of Fortran have gfortran's default sizes. */
#pragma once

#include <float.h>
#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

__extension__ typedef __int128 weft_int128;
__extension__ typedef unsigned __int128 weft_uint128;

#if LDBL_MANT_DIG == 113
typedef long double weft_float128;
#else
__extension__ typedef __float128 weft_float128;
#endif

// clang-format off

/* X(handle, C type, the standard's group for reductions, representation) */
#define WEFT_BASIC_DATATYPES(X)                                                    \
    X(MPI_PACKED,                  char,                NONE,      UINT8)          \
    X(MPI_BYTE,                    char,                BYTE,      UINT8)          \
    X(MPI_CHARACTER,               char,                NONE,      UINT8)          \
    X(MPI_WCHAR,                   wchar_t,             NONE,      UINT32)         \
    X(MPI_CHAR,                    char,                C_INTEGER, CHAR)           \
    X(MPI_SIGNED_CHAR,             signed char,         C_INTEGER, INT8)           \
    X(MPI_SHORT,                   short,               C_INTEGER, INT16)          \
    X(MPI_INT,                     int,                 C_INTEGER, INT32)          \
    X(MPI_LONG,                    long,                C_INTEGER, INT64)          \
    X(MPI_LONG_LONG,               long long,           C_INTEGER, INT64)          \
    X(MPI_UNSIGNED_CHAR,           unsigned char,       C_INTEGER, UINT8)          \
    X(MPI_UNSIGNED_SHORT,          unsigned short,      C_INTEGER, UINT16)         \
    X(MPI_UNSIGNED,                unsigned,            C_INTEGER, UINT32)         \
    X(MPI_UNSIGNED_LONG,           unsigned long,       C_INTEGER, UINT64)         \
    X(MPI_UNSIGNED_LONG_LONG,      unsigned long long,  C_INTEGER, UINT64)         \
    X(MPI_INT8_T,                  int8_t,              C_INTEGER, INT8)           \
    X(MPI_INT16_T,                 int16_t,             C_INTEGER, INT16)          \
    X(MPI_INT32_T,                 int32_t,             C_INTEGER, INT32)          \
    X(MPI_INT64_T,                 int64_t,             C_INTEGER, INT64)          \
    X(MPI_UINT8_T,                 uint8_t,             C_INTEGER, UINT8)          \
    X(MPI_UINT16_T,                uint16_t,            C_INTEGER, UINT16)         \
    X(MPI_UINT32_T,                uint32_t,            C_INTEGER, UINT32)         \
    X(MPI_UINT64_T,                uint64_t,            C_INTEGER, UINT64)         \
    X(MPI_AINT,                    MPI_Aint,            INTEGER,   INT64)          \
    X(MPI_COUNT,                   MPI_Count,           INTEGER,   INT64)          \
    X(MPI_OFFSET,                  MPI_Offset,          INTEGER,   INT64)          \
    X(MPI_INTEGER,                 int32_t,             INTEGER,   INT32)          \
    X(MPI_INTEGER1,                int8_t,              INTEGER,   INT8)           \
    X(MPI_INTEGER2,                int16_t,             INTEGER,   INT16)          \
    X(MPI_INTEGER4,                int32_t,             INTEGER,   INT32)          \
    X(MPI_INTEGER8,                int64_t,             INTEGER,   INT64)          \
    X(MPI_INTEGER16,               weft_int128,         INTEGER,   INT128)         \
    X(MPI_C_BOOL,                  bool,                LOGICAL,   UINT8)          \
    X(MPI_CXX_BOOL,                bool,                LOGICAL,   UINT8)          \
    X(MPI_LOGICAL,                 int32_t,             LOGICAL,   INT32)          \
    X(MPI_LOGICAL1,                int8_t,              LOGICAL,   INT8)           \
    X(MPI_LOGICAL2,                int16_t,             LOGICAL,   INT16)          \
    X(MPI_LOGICAL4,                int32_t,             LOGICAL,   INT32)          \
    X(MPI_LOGICAL8,                int64_t,             LOGICAL,   INT64)          \
    X(MPI_LOGICAL16,               weft_int128,         LOGICAL,   INT128)         \
    X(MPI_FLOAT,                   float,               REAL,      FLOAT)          \
    X(MPI_DOUBLE,                  double,              REAL,      DOUBLE)         \
    X(MPI_LONG_DOUBLE,             long double,         REAL,      LONG_DOUBLE)    \
    X(MPI_REAL,                    float,               REAL,      FLOAT)          \
    X(MPI_DOUBLE_PRECISION,        double,              REAL,      DOUBLE)         \
    X(MPI_REAL2,                   uint16_t,            REAL,      HALF)           \
    X(MPI_REAL4,                   float,               REAL,      FLOAT)          \
    X(MPI_REAL8,                   double,              REAL,      DOUBLE)         \
    X(MPI_REAL16,                  weft_float128,       REAL,      QUAD)           \
    X(MPI_C_FLOAT_COMPLEX,         float[2],            COMPLEX,   FLOAT2)         \
    X(MPI_C_DOUBLE_COMPLEX,        double[2],           COMPLEX,   DOUBLE2)        \
    X(MPI_C_LONG_DOUBLE_COMPLEX,   long double[2],      COMPLEX,   LONG_DOUBLE2)   \
    X(MPI_CXX_FLOAT_COMPLEX,       float[2],            COMPLEX,   FLOAT2)         \
    X(MPI_CXX_DOUBLE_COMPLEX,      double[2],           COMPLEX,   DOUBLE2)        \
    X(MPI_CXX_LONG_DOUBLE_COMPLEX, long double[2],      COMPLEX,   LONG_DOUBLE2)   \
    X(MPI_COMPLEX,                 float[2],            COMPLEX,   FLOAT2)         \
    X(MPI_DOUBLE_COMPLEX,          double[2],           COMPLEX,   DOUBLE2)        \
    X(MPI_COMPLEX4,                uint16_t[2],         COMPLEX,   HALF2)          \
    X(MPI_COMPLEX8,                float[2],            COMPLEX,   FLOAT2)         \
    X(MPI_COMPLEX16,               double[2],           COMPLEX,   DOUBLE2)        \
    X(MPI_COMPLEX32,               weft_float128[2],    COMPLEX,   QUAD2)

/* X(handle, name in C, C type of the value, of the index, their datatypes, how it is padded) */
#define WEFT_PAIR_DATATYPES(X)                                                                      \
    X(MPI_2INT,            two_ints,        int,         int,     MPI_INT,         MPI_INT, NOT)    \
    X(MPI_FLOAT_INT,       float_int,       float,       int,     MPI_FLOAT,       MPI_INT, NOT)    \
    X(MPI_SHORT_INT,       short_int,       short,       int,     MPI_SHORT,       MPI_INT, INSIDE) \
    X(MPI_LONG_INT,        long_int,        long,        int,     MPI_LONG,        MPI_INT, AFTER)  \
    X(MPI_DOUBLE_INT,      double_int,      double,      int,     MPI_DOUBLE,      MPI_INT, AFTER)  \
    X(MPI_LONG_DOUBLE_INT, long_double_int, long double, int,     MPI_LONG_DOUBLE, MPI_INT, AFTER)  \
    X(MPI_2INTEGER,        two_integers,    int32_t,     int32_t, MPI_INTEGER,     MPI_INTEGER, NOT)\
    X(MPI_2REAL,           two_reals,       float,       float,   MPI_REAL,        MPI_REAL, NOT)   \
    X(MPI_2DOUBLE_PRECISION, two_doubles,   double,      double,  MPI_DOUBLE_PRECISION,             \
      MPI_DOUBLE_PRECISION, NOT)

// clang-format on

static_assert(sizeof(long) == 8 && sizeof(MPI_Aint) == 8, "the tables assume LP64");

/* Where a predefined type is in a table of WEFT_DATATYPE_SLOTS entries. */
#define WEFT_DATATYPE_SLOT(handle) ((uintptr_t)(handle) - WEFT_DATATYPE_FIRST)

/* The named pair of these two types, or MPI_DATATYPE_NULL. */
MPI_Datatype weft_datatype_pair_of(MPI_Datatype value, MPI_Datatype index);

/* The type of the value in a named pair. */
MPI_Datatype weft_datatype_pair_value(MPI_Datatype pair);
