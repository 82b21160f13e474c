/* Bug-style wall following. Each hit rules out an arc of headings, and the drone steers along the edge of those arcs.
 *
 * It keeps to one side, and counts its turns as Pledge's algorithm does: it leaves a wall only once it has turned all
 * the way back to the goal. That takes it out of a pocket, though not always into one that holds the goal.
 */
#include "bug.h"

/* Keeps a heading on the edge of an arc outside it, whatever the rounding. */
#define SLACK 1e-6
#define LEAST_REACH 0.5
/* So far inside the margin, only the heading straight away from a hit is left. */
#define DEEPEST 1.0

typedef struct {
    int count;
    struct {
        double middle, half; /* Anticlockwise from the goal. */
    } each[SECTORS];
} Arcs;

static double half_arc(double away, Outlook outlook) {
    double reach = outlook.reach, margin = outlook.margin;
    /* The arc grows past a half circle, which drives the drone off something that moves towards it. */
    if (away <= margin) return PI / 2 * (1 + fmin((margin - away) / DEEPEST, 0.9));
    if (away * away <= reach * reach + margin * margin) return asin(margin / away);
    /* Only the end of the stretch comes near, so the arc opens smoothly as a hit comes into range. */
    return acos(fmin((away * away + reach * reach - margin * margin) / (2 * away * reach), 1));
}

static void find_arcs(const Scan *scan, Outlook outlook, Arcs *arcs) {
    arcs->count = 0;
    for (int at = 0; at < scan->count; at++) {
        Hit hit = scan->hits[at];
        if (hit.distance >= outlook.reach + outlook.margin) continue;
        arcs->each[arcs->count].middle = hit.bearing - outlook.bearing;
        arcs->each[arcs->count++].half = half_arc(hit.distance, outlook);
    }
}

/* How much further than `turn` the outer edge of an arc lies, from 0 to a full circle. */
static double to_edge(const Arcs *arcs, int at, int side, double turn) {
    double angle = side * arcs->each[at].middle + arcs->each[at].half - turn;
    return angle - 2 * PI * floor(angle / (2 * PI));
}

/* The first free turn from `from` outwards. It is infinite when every heading is ruled out. */
static double turn_out(const Arcs *arcs, int side, double from) {
    double turn = from, before;
    do {
        before = turn;
        for (int at = 0; at < arcs->count; at++) {
            double rest = to_edge(arcs, at, side, turn);
            if (rest < 2 * arcs->each[at].half) turn += rest + SLACK;
        }
        if (turn - from > 2 * PI) return INFINITY;
    } while (turn > before);
    return turn;
}

/* From a free turn back to the wall, or to the goal if that comes first. */
static double turn_in(const Arcs *arcs, int side, double from) {
    double turn = 0;
    for (int at = 0; at < arcs->count; at++) turn = fmax(turn, from + to_edge(arcs, at, side, from) - 2 * PI + SLACK);
    return turn;
}

/* The side with the smaller turn, looking as far as the scan allows, since the nearer end of a wall may be in sight. */
static int choose_side(const Scan *scan, Outlook outlook) {
    Arcs arcs;
    for (outlook.reach *= 3; outlook.reach >= LEAST_REACH; outlook.reach /= 2) {
        find_arcs(scan, outlook, &arcs);
        double left = turn_out(&arcs, 1, 0), right = turn_out(&arcs, -1, 0);
        if (isfinite(left)) return left < right - 4 * SLACK ? 1 : -1;
    }
    return -1;
}

static bool steer(Detour *detour, const Scan *scan, Outlook outlook) {
    Arcs arcs;
    find_arcs(scan, outlook, &arcs);
    double turn = turn_out(&arcs, detour->side ? detour->side : 1, detour->turn);
    if (isinf(turn)) return false;
    if (detour->side) {
        detour->turn = turn > detour->turn ? turn : turn_in(&arcs, detour->side, turn);
        if (detour->turn == 0) detour->side = 0;
    } else if (turn > 0) {
        detour->side = choose_side(scan, outlook);
        detour->turn = detour->side == 1 ? turn : fmin(turn_out(&arcs, -1, 0), 2 * PI);
    }
    return true;
}

/* False when the drone is hemmed in. In a tight place it first settles for a shorter clear stretch. */
bool follow_walls(Detour *detour, const Scan *scan, Outlook outlook) {
    while (!steer(detour, scan, outlook)) {
        outlook.reach /= 2;
        if (outlook.reach < LEAST_REACH) return false;
    }
    return true;
}
