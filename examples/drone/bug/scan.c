/* Flattens a scan of any number of rings into the nearest hit in each degree. */
#include "bug.h"

/* What lies further above or below the lidar than this passes the body with room to spare. */
#define HALF_SLAB 0.5
/* So far inside its margin, the drone retreats at full speed. */
#define FULL_RETREAT 0.5

void read_scan(const morphcheck_event *event, Scan *scan) {
    short slots[SECTORS] = {0}; /* One more than the index of each sector's hit. */
    scan->count = 0;
    for (int64_t ray = 0; ray < event->ray_count; ray++) {
        double range = event->ranges[ray], elevation = event->elevations[ray];
        if (range >= event->influence[1] || range <= event->influence[0]) continue;
        if (elevation != 0 && fabs(range * sin(elevation)) > HALF_SLAB) continue;
        Hit hit = {elevation == 0 ? range : range * cos(elevation), event->yaw + event->angles[ray]};
        short *slot = &slots[(int)(event->angles[ray] * SECTORS / (2 * PI) + 0.5) % SECTORS];
        if (*slot == 0) {
            scan->hits[scan->count++] = hit;
            *slot = (short)scan->count;
        } else if (hit.distance < scan->hits[*slot - 1].distance) {
            scan->hits[*slot - 1] = hit;
        }
    }
}

/* How far the drone can fly on a bearing before something ahead comes within the margin. */
double free_distance(const Scan *scan, double bearing, double margin) {
    double least = INFINITY;
    for (int at = 0; at < scan->count; at++) {
        Vector hit = polar(scan->hits[at].distance, scan->hits[at].bearing - bearing);
        if (hit.x > 0 && fabs(hit.y) < margin) least = fmin(least, hit.x - sqrt(margin * margin - hit.y * hit.y));
    }
    return fmax(least, 0);
}

/* The velocity of a drone that stays where it is, unless something comes within the margin. */
Vector retreat(const Scan *scan, double margin, double speed) {
    Vector away = {0, 0};
    double deepest = 0;
    for (int at = 0; at < scan->count; at++) {
        double depth = margin - scan->hits[at].distance;
        if (depth <= 0) continue;
        away = minus(away, polar(depth * depth, scan->hits[at].bearing));
        deepest = fmax(deepest, depth);
    }
    return length(away) > 0 ? times(away, speed * fmin(deepest / FULL_RETREAT, 1) / length(away)) : away;
}
