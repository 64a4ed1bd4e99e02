/* Order between two threads that may run by way of another process, where ThreadSanitizer cannot
 * follow. A job of one rank has no such order, so there the tool is told nothing, and judges the
 * atomic operations themselves. */
#pragma once

#include "launch/job.h"
#include "util/sanitizer.h"

#define weft_tsan_release_to_peers(token) (weft_job.size > 1 ? weft_tsan_release(token) : (void)0)
#define weft_tsan_acquire_from_peers(token) (weft_job.size > 1 ? weft_tsan_acquire(token) : (void)0)
