/* A second Sobel in C: two kernels from tables, a black border, and a quarter of the magnitude. */
#include <math.h>
#include <stdint.h>

static const int KERNEL_X[3][3] = {{1, 0, -1}, {2, 0, -2}, {1, 0, -1}};
static const int KERNEL_Y[3][3] = {{1, 2, 1}, {0, 0, 0}, {-1, -2, -1}};

static int convolve(const uint8_t *src, int width, int height, int stride, int x, int y, const int kernel[3][3]) {
    int sum = 0;
    for (int dy = -1; dy <= 1; dy++) {
        if (y + dy < 0 || y + dy >= height) continue;
        for (int dx = -1; dx <= 1; dx++) {
            if (x + dx >= 0 && x + dx < width) sum += kernel[dy + 1][dx + 1] * src[(y + dy) * stride + x + dx];
        }
    }
    return sum;
}

void sobel(const uint8_t *src, uint8_t *dst, int width, int height, int stride) {
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            int gx = convolve(src, width, height, stride, x, y, KERNEL_X);
            int gy = convolve(src, width, height, stride, x, y, KERNEL_Y);
            long level = lround(hypot(gx, gy) / 4);
            if (level > 255) level = 255;
            dst[y * stride + x] = (uint8_t)level;
        }
    }
}
