/* Messages to the host. A message is a slot of 64-bit words: its number, the work-item's position,
   and then its values. The host has the text. Word 0 of the buffer holds two counters. The slot of
   the first failure follows, and then the slots of the printed lines. */
#ifdef DEVCOPY_REPORTS
#define devcopy_counter(n) ((volatile DEVCOPY_GLOBAL uint *)devcopy_reports + (n))
#define devcopy_put(at, word, bits) if (at) devcopy_reports[(at) + (word)] = (bits)
#define devcopy_failure_slot(message) (atomic_cmpxchg(devcopy_counter(0), 0u, 1u) == 0 ? 1u : 0u)
#define devcopy_line_slot(message) devcopy_next_line(devcopy_counter(1))
static inline DEVCOPY_FN uint devcopy_next_line(volatile DEVCOPY_GLOBAL uint *lines) {
    /* The counter stops just past the last slot, so that it cannot wrap. */
    if (atomic_or(lines, 0u) > DEVCOPY_MAX_LINES) return 0;
    const uint line = atomic_add(lines, 1u);
    return line < DEVCOPY_MAX_LINES ? 1 + (line + 1) * DEVCOPY_SLOT_WORDS : 0;
}
#else
/* A printed source that is loaded by hand has no such buffer, and prints the words. */
#define devcopy_put(at, word, bits) \
    printf("  word %d: 0x%08x%08x\n", word, (uint)((ulong)(bits) >> 32), (uint)(bits))
#define devcopy_failure_slot(message) printf("failed: message %d\n", message)
#define devcopy_line_slot(message) printf("printed: message %d\n", message)
#endif
#define devcopy_begin(at, message) \
    devcopy_put(at, 0, message); devcopy_put(at, 1, global_id(0)); \
    devcopy_put(at, 2, global_id(1)); devcopy_put(at, 3, global_id(2))
