/* The job's shared memory: one sparse, unnamed file, in which only touched pages cost anything.
 * Zeroes are a valid first state for all of it, so no process waits for another to start.
 * Places are named by their offset, since each process maps pieces where it likes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { WEFT_PAGE = 4096 };

/* It starts at `origin` in the file. The first `fixed_bytes` after WEFT_ARENA_FIXED are the
 * caller's to lay out. Nothing that it puts there may cross a multiple of WEFT_PAGE. */
enum { WEFT_ARENA_FIXED = WEFT_PAGE };
void weft_arena_open(int file, uint64_t origin, uint64_t fixed_bytes);
void weft_arena_close(void);

void *weft_arena_at(uint64_t offset);

/* Whole, zeroed pages. */
uint64_t weft_arena_allocate(size_t bytes);

/* Returns the pages to the system. They stay mapped, and read as zeroes. */
void weft_arena_discard(uint64_t offset, size_t bytes);

/* ---- Segments: memory for the program, of any size, from the far end of the file ---- */

struct weft_segment {
    uint64_t place; /* in the file; zero if there was no room */
    uint64_t bytes;
};

/* By one process, which tells the others, and releases it once they have done with it. */
struct weft_segment weft_segment_reserve(uint64_t bytes);
void weft_segment_release(struct weft_segment segment);

/* Zeroes at first. Null, with errno set, if it cannot. Undone by munmap(). */
void *weft_segment_map(struct weft_segment segment);
