#include "progress/failure.h"

#include "util/fatal.h"

void weft_failure_declare(int process, const char *cause)
{
    (void)process;
    weft_fatal("%s", cause);
}
