#include "util/call_stack.h"

#include "util/compiler.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <string.h>

void weft_call_stack_capture(struct weft_call_stack *stack)
{
    stack->count = backtrace(stack->frames, weft_length_of(stack->frames));
}

const char *weft_call_stack_find_entry(const struct weft_call_stack *stack)
{
    for (int frame = 0; frame < stack->count; frame++) {
        Dl_info symbol;
        /* A return address may lie just past its function's end. */
        if (!dladdr((char *)stack->frames[frame] - 1, &symbol) || !symbol.dli_sname)
            continue;
        const char *name = symbol.dli_sname + (symbol.dli_sname[0] == 'P');
        if (strncmp(name, "MPI_", strlen("MPI_")) == 0)
            return name;
    }
    return nullptr;
}
