/* A third Sobel in C: row pointers, a mirrored border, and the magnitude as floats. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>

static int mirrored(int index, int length) {
    if (length == 1) return 0;
    if (index < 0) return -index;
    return index >= length ? 2 * length - 2 - index : index;
}

void sobel(const uint8_t *src, float *dst, int width, int height) {
    for (int y = 0; y < height; y++) {
        const uint8_t *top = src + (size_t)mirrored(y - 1, height) * width;
        const uint8_t *mid = src + (size_t)y * width;
        const uint8_t *bottom = src + (size_t)mirrored(y + 1, height) * width;
        for (int x = 0; x < width; x++) {
            int left = mirrored(x - 1, width), right = mirrored(x + 1, width);
            int falling = bottom[right] - top[left], rising = top[right] - bottom[left];
            float gx = falling + rising + 2 * (mid[right] - mid[left]);
            float gy = falling - rising + 2 * (bottom[x] - top[x]);
            *dst++ = sqrtf(gx * gx + gy * gy);
        }
    }
}
