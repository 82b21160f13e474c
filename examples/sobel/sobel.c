/* Sobel gradient magnitude of an 8-bit image whose rows lie `stride` bytes apart. */
#include <math.h>
#include <stdint.h>

static int clamp(int value, int low, int high) {
    return value < low ? low : value > high ? high : value;
}

void sobel(const uint8_t *input, uint8_t *output, int width, int height, int stride) {
    for (int y = 0; y < height; y++) {
        /* Beyond the border, the nearest pixel repeats. */
        const uint8_t *above = input + clamp(y - 1, 0, height - 1) * stride;
        const uint8_t *row = input + y * stride;
        const uint8_t *below = input + clamp(y + 1, 0, height - 1) * stride;
        for (int x = 0; x < width; x++) {
            int left = clamp(x - 1, 0, width - 1);
            int right = clamp(x + 1, 0, width - 1);
            int across = above[right] + 2 * row[right] + below[right] - above[left] - 2 * row[left] - below[left];
            int down = below[left] + 2 * below[x] + below[right] - above[left] - 2 * above[x] - above[right];
            int magnitude = (int)(sqrt(across * across + down * down) + 0.5);
            output[y * stride + x] = (uint8_t)clamp(magnitude, 0, 255);
        }
    }
}
