/* Store buffering, for all models. A model defines THREADS (at most 4) and WORDS, and gives each
 * thread a number in `me`.
 *
 * What the C writes with plain, relaxed or release stores is a word here, numbered from 1. A store
 * waits in its thread's buffer, where only that thread sees it, until the hardware retires it. As
 * on ARM64, it may pass older stores to other words unless it releases. Loads are not reordered.
 *
 * What the C writes only with read-modify-writes or sequentially consistent stores is an ordinary
 * variable, changed inside fenced(), or inside relaxed() if the operation orders nothing. */
#define DEPTH 3

typedef Buffer {
    byte word[DEPTH]; /* oldest first; zero in a free slot */
    byte value[DEPTH];
    bool releases[DEPTH]
};

byte memory[WORDS + 1];
Buffer buffer[THREADS];
hidden byte slot, core;

inline retire(thread, first) {
    memory[buffer[thread].word[first]] = buffer[thread].value[first];
    for (slot : first .. DEPTH - 2) {
        buffer[thread].word[slot] = buffer[thread].word[slot + 1];
        buffer[thread].value[slot] = buffer[thread].value[slot + 1];
        buffer[thread].releases[slot] = buffer[thread].releases[slot + 1]
    }
    buffer[thread].word[DEPTH - 1] = 0;
    buffer[thread].value[DEPTH - 1] = 0;
    buffer[thread].releases[DEPTH - 1] = false
}

/* These three are for use inside a d_step. */

inline flush(thread) {
    do
    :: buffer[thread].word[0] -> retire(thread, 0)
    :: else -> break
    od;
    skip
}

/* What a membarrier does, and what a short sleep is trusted to outlast. */
inline flush_all() {
    for (core : 0 .. THREADS - 1) {
        flush(core)
    }
    skip
}

inline issue(to, what, is_release) {
    if
    :: buffer[me].word[DEPTH - 1] -> retire(me, 0)
    :: else
    fi;
    slot = (buffer[me].word[0] != 0) + (buffer[me].word[1] != 0);
    buffer[me].value[slot] = what;
    buffer[me].releases[slot] = is_release;
    buffer[me].word[slot] = to
}

#define store(to, what) d_step { issue(to, what, false) }
#define store_release(to, what) d_step { issue(to, what, true) }
#define fenced(...) d_step { flush(me); __VA_ARGS__ }
#define relaxed(...) d_step { __VA_ARGS__ }

#define own(n, from, otherwise) (buffer[me].word[n] == from -> buffer[me].value[n] : otherwise)
#define load(from) own(2, from, own(1, from, own(0, from, memory[from])))

#define may_pass(thread, n) (buffer[thread].word[n] && !buffer[thread].releases[n] && \
    buffer[thread].word[n] != buffer[thread].word[0] && \
    buffer[thread].word[n] != buffer[thread].word[n - 1])
#define RETIREMENTS(thread) \
    :: d_step { buffer[thread].word[0] -> retire(thread, 0) } \
    :: d_step { may_pass(thread, 1) -> retire(thread, 1) } \
    :: d_step { may_pass(thread, 2) -> retire(thread, 2) }

active proctype hardware() {
end:
    do
    RETIREMENTS(0)
    RETIREMENTS(1)
#if THREADS > 2
    RETIREMENTS(2)
#endif
#if THREADS > 3
    RETIREMENTS(3)
#endif
    od
}
