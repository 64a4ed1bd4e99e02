/* What ThreadSanitizer cannot see by itself: the inline assembly of ConcurrencyKit and liburcu.
 * In any other build these are empty. */
#pragma once

#if defined(__SANITIZE_THREAD__)
#define WEFT_TSAN 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define WEFT_TSAN 1
#endif
#endif

#if defined(WEFT_TSAN) || defined(__SANITIZE_ADDRESS__)
#define WEFT_INSTRUMENTED 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define WEFT_INSTRUMENTED 1
#endif
#endif

#ifdef WEFT_TSAN
#include <sanitizer/tsan_interface.h>
void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);
#define weft_tsan_release(token) __tsan_release(token)
#define weft_tsan_acquire(token) __tsan_acquire(token)
#define weft_tsan_enter_library() AnnotateIgnoreWritesBegin(__FILE__, __LINE__)
#define weft_tsan_leave_library() AnnotateIgnoreWritesEnd(__FILE__, __LINE__)
#else
#define weft_tsan_release(token) (0 ? (void)(token) : (void)0)
#define weft_tsan_acquire(token) (0 ? (void)(token) : (void)0)
#define weft_tsan_enter_library() ((void)0)
#define weft_tsan_leave_library() ((void)0)
#endif

/* The library that checks a user's program (WEFT_WATCH_BUFFERS) reports an operation's access to
 * its buffer when the operation starts, and hides the copy, which any thread may do at any time.
 * The build that checks Weft itself hides nothing. */
#ifdef WEFT_WATCH_BUFFERS
#define weft_tsan_begin_copy() weft_tsan_enter_library()
#define weft_tsan_end_copy() weft_tsan_leave_library()
#else
#define weft_tsan_begin_copy() ((void)0)
#define weft_tsan_end_copy() ((void)0)
#endif
