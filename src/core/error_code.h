/* Error classes and codes: the standard's, and those that a program adds. */
#pragma once

#include <mpi.h>

/* The value of MPI_LASTUSEDCODE. */
extern int weft_last_error_class;

/* The class of `code`, or MPI_UNDEFINED if there is no such code. */
int weft_error_class_of(int code);

/* Such as "MPI_ERR_RANK", or null if `code` is not one of the standard's. */
const char *weft_error_name(int code);

/* Empty for an added code with no string, and for a number that is not a code. */
void weft_error_text(int code, char text[MPI_MAX_ERROR_STRING]);

/* The rest return an error code. */
int weft_error_add_class(int *class);
int weft_error_add_code(int class, int *code);
int weft_error_remove_class(int class);
int weft_error_remove_code(int code);

/* Null removes the string. */
int weft_error_set_text(int code, const char *text);
