/* A second dilation and erosion: the image is shifted once for each cell of the element, and wraps round. */
#include <stdint.h>
#include <string.h>

static int wrap(int index, int length) {
    index %= length;
    return index < 0 ? index + length : index;
}

static void sweep(const uint8_t *src, const uint8_t *element, uint8_t *dst, int width, int height, int cols, int rows, int grows) {
    memset(dst, grows ? 0 : 255, (size_t)(width * height));
    for (int cell = 0; cell < rows * cols; cell++) {
        if (!element[cell]) continue;
        int dy = cell / cols - rows / 2;
        int dx = cell % cols - cols / 2;
        if (grows) {
            dy = -dy;
            dx = -dx;
        }
        for (int y = 0; y < height; y++) {
            for (int x = 0; x < width; x++) {
                uint8_t level = src[wrap(y + dy, height) * width + wrap(x + dx, width)];
                uint8_t *best = &dst[y * width + x];
                if (grows ? level > *best : level < *best) *best = level;
            }
        }
    }
}

void dilate(const uint8_t *src, const uint8_t *element, uint8_t *dst, int width, int height, int cols, int rows) {
    sweep(src, element, dst, width, height, cols, rows, 1);
}

void erode(const uint8_t *src, const uint8_t *element, uint8_t *dst, int width, int height, int cols, int rows) {
    sweep(src, element, dst, width, height, cols, rows, 0);
}
