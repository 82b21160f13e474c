/* Climbing and diving, for a lidar with rings above and below the horizon. The ground is taken to be level, at 0. */
#include "bug.h"

/* From the lidar to whatever it passes over or under. */
#define HEADROOM 0.8
#define LOWEST 0.8
/* Above the goal. The drone goes round anything that needs more. */
#define HIGHEST 4.0
/* No ring looks straight up or down, so a barrier is remembered for so many metres after its last hit. */
#define BLIND 2.0
#define GAIN 1.0
#define FASTEST 1.5

/* Widens the barrier by every hit along the way to the goal. The rings sweep its face as the drone moves. */
static void survey(Barrier *barrier, const morphcheck_event *event, Outlook outlook) {
    Vector here = level(event->position);
    if (distance(here, barrier->seen_from) > BLIND) barrier->is_known = false;
    for (int64_t ray = 0; ray < event->ray_count; ray++) {
        double range = event->ranges[ray];
        if (range >= event->influence[1]) continue;
        double away = range * cos(event->elevations[ray]), bearing = event->yaw + event->angles[ray];
        Vector hit = polar(away, bearing - outlook.bearing);
        if (fabs(hit.y) > outlook.margin || hit.x < -outlook.margin || hit.x > outlook.reach + outlook.margin) continue;
        /* Two drones that dived under each other would meet lower down. */
        if (is_drone(event, minus(here, polar(-away, bearing)))) continue;
        double height = event->position[2] + range * sin(event->elevations[ray]);
        if (!barrier->is_known) barrier->low = barrier->high = height;
        *barrier = (Barrier){true, fmin(barrier->low, height), fmax(barrier->high, height), here};
    }
}

static bool is_planar(const morphcheck_event *event) {
    return event->elevations[0] == event->elevations[event->ray_count - 1];
}

double choose_height(Barrier *barrier, const morphcheck_event *event, Outlook outlook) {
    double wanted = event->goal[2];
    if (is_planar(event)) return wanted;
    survey(barrier, event, outlook);
    double under = barrier->low - HEADROOM, over = barrier->high + HEADROOM;
    if (!barrier->is_known || wanted <= under || wanted >= over) return wanted;
    if (under >= LOWEST && wanted - under < over - wanted) return under;
    if (over <= wanted + HIGHEST) return over;
    return under >= LOWEST ? under : wanted;
}

/* Towards that height, but not into a roof or a ledge. */
double climb_rate(const morphcheck_event *event, double height, double margin) {
    double rate = clamp(GAIN * (height - event->position[2]), -FASTEST, FASTEST);
    for (int64_t ray = 0; rate != 0 && ray < event->ray_count; ray++) {
        double range = event->ranges[ray], elevation = event->elevations[ray];
        if (range >= margin || elevation * rate <= 0) continue;
        if (range * cos(elevation) < HEADROOM && fabs(range * sin(elevation)) < HEADROOM) return 0;
    }
    return rate;
}
