// The number of steps in which each of the numbers from 1 to `len` reaches 1.
RUN(uint *__restrict__ counts, uint len) {
    const uint i = ID;
    if (i >= len) return;
    uint steps = 0;
    for (ulong n = i + 1; n > 1; steps++) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    counts[i] = steps;
}
