/* PUZZLE names the function, and TAKES its arguments. */
#include "puzzles.c"

#ifndef PUZZLE
#define PUZZLE nested
#define TAKES x, n
#endif

int LLVMFuzzerTestOneInput(const uint8_t *x, size_t n) {
    uint8_t padded[8] = {0};
    int k, j;
    double t;
    memcpy(padded, x, n < 8 ? n : 8);
    memcpy(&k, padded, 4);
    memcpy(&j, padded + 4, 4);
    memcpy(&t, padded, 8);
    return PUZZLE(TAKES);
}
