/* Handles of any type as integers, for languages that cannot hold a pointer. */
#pragma once

int weft_handle_to_number(void *handle);

/* Null, which is an invalid handle of every type, if no handle has this number. */
void *weft_handle_from_number(int number);
