/* Which MPI function a thread is in, read off its stack, so that no call has to record its name. */
#pragma once

struct weft_call_stack {
    void *frames[16]; /* the innermost first */
    int count;
};

void weft_call_stack_capture(struct weft_call_stack *stack);

/* The innermost of the library's entry points, such as "MPI_Recv", or null. Any thread may ask. */
const char *weft_call_stack_find_entry(const struct weft_call_stack *stack);
