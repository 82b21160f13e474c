/* Ten functions that abort on a rare input. puzzles.py has the same. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int magic(int k) {
    if (k == 1234567) abort();
    return 0;
}

int affine(int k) {
    if (3 * (int64_t)k + 7 == 3703708) abort();
    return 0;
}

int pair(int k, int j) {
    if ((int64_t)k + j == 100000 && (int64_t)k - j == 4242) abort();
    return 0;
}

int narrow(double t) {
    if (t > 1234.5 && t < 1234.501) abort();
    return 0;
}

int nested(const uint8_t *x, size_t n) {
    if (n >= 4 && x[0] == 'F' && x[1] == 'U' && x[2] == 'Z' && x[3] == 'Z') abort();
    return 0;
}

int keyword(const uint8_t *x, size_t n) {
    if (n >= 12 && memcmp(x, "HTTP/1.1", 8) == 0 && memcmp(x + 8, " 418", 4) == 0) abort();
    return 0;
}

int header(const uint8_t *x, size_t n) {
    if (n < 8) return 0;
    uint32_t mark = (uint32_t)x[0] << 24 | x[1] << 16 | x[2] << 8 | x[3];
    size_t length = x[4] | x[5] << 8;
    if (mark == 0xCAFED00D && length == n && x[6] > 250) abort();
    return 0;
}

int checksum(const uint8_t *x, size_t n) {
    size_t sum = 0;
    for (size_t i = 0; i < n; i++) sum += (i + 1) * x[i];
    if (n >= 8 && x[0] == 'C' && sum == 9999) abort();
    return 0;
}

int masked(const uint8_t *x, size_t n) {
    static const uint8_t key[8] = {17, 203, 94, 8, 151, 66, 240, 129};
    if (n < 8) return 0;
    for (size_t i = 0; i < 8; i++)
        if ((x[i] ^ 0x5a) != key[i]) return 0;
    abort();
}

int machine(const uint8_t *x, size_t n) {
    int state = 0;
    for (size_t i = 0; i < n; i++) {
        if (state == 0 && x[i] == 7) state = 1;
        else if (state == 1 && x[i] == 200) state = 2;
        else if (state == 2 && x[i] == 31) state = 3;
        else if (state == 3 && x[i] == x[0] + 100) state = 4;
        else if (state == 4 && x[i] == 99) abort();
        else state = 0;
    }
    return 0;
}
