/* Marks the places where a thread that stops for a moment opens a race. Sanitizer builds stop
 * there at random, so that tests reach in seconds what would otherwise take weeks. */
#pragma once

#ifdef WEFT_JITTER
void weft_race_window(void);
#else
#define weft_race_window() ((void)0)
#endif
