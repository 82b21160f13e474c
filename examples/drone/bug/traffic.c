/* Drones broadcast their intent. Of two that would meet, one waits, and the other passes it like a post.
 *
 * All judge by the same messages, those of the step before and their own among them, so they agree on who goes.
 */
#include "bug.h"

enum { ID, PLACE, GOAL = PLACE + 2, INTENT = GOAL + 2, SWERVES = INTENT + 2, NUMBERS };

/* A drone this near to another's goal ranks as if it were its own, so that it doesn't wait there. */
#define DOORWAY 4.0
/* A lower id counts as nearer to its goal by up to this, so that twins don't tie. */
#define HEAD_START 0.75
#define DRONE_RADIUS 1.0

void announce(const morphcheck_event *event, Vector intent, bool swerves, morphcheck_message *message) {
    const double *place = event->position, *goal = event->goal;
    *message = (morphcheck_message){
        NUMBERS, {event->id, place[0], place[1], goal[0], goal[1], intent.x, intent.y, swerves}};
}

static double in_doorway(const double *one, const double *other) {
    double away = distance(level(one + PLACE), level(other + GOAL));
    return away < DOORWAY ? away : INFINITY;
}

/* The lesser goes first. It is one number for each drone, so that three can't wait for each other in a ring. */
static double rank(const double *one, const morphcheck_event *event, const double *own) {
    double least = fmin(distance(level(one + PLACE), level(one + GOAL)), in_doorway(one, own));
    for (int64_t at = 0; at < event->inbox_count; at++) least = fmin(least, in_doorway(one, event->inbox[at].numbers));
    return least + HEAD_START * one[ID] / (one[ID] + 1);
}

static bool would_meet(const double *own, const double *other, double range, double apart) {
    Vector offset = minus(level(other + PLACE), level(own + PLACE));
    Vector closing = minus(level(own + INTENT), level(other + INTENT));
    if (length(offset) > range) return false;
    /* One that follows the other like a wall would be led along by it for ever. */
    if ((own[SWERVES] || other[SWERVES]) && length(offset) < range / 2 + DRONE_RADIUS) return true;
    double time = dot(offset, closing) > 0 ? dot(offset, closing) / dot(closing, closing) : 0;
    return distance(offset, times(closing, time)) < apart;
}

bool must_wait(const morphcheck_event *event, const morphcheck_message *own, Outlook outlook) {
    /* Both may be closing in, so the range is that of two drones. */
    double range = 2 * (outlook.reach + outlook.margin);
    for (int64_t at = 0; own->length == NUMBERS && at < event->inbox_count; at++) {
        const double *mine = own->numbers, *theirs = event->inbox[at].numbers;
        if (!would_meet(mine, theirs, range, 2 * outlook.margin)) continue;
        if (rank(mine, event, mine) > rank(theirs, event, mine)) return true;
    }
    return false;
}

bool is_drone(const morphcheck_event *event, Vector place) {
    for (int64_t at = 0; at < event->inbox_count; at++) {
        const double *theirs = event->inbox[at].numbers;
        /* The message is a step old. */
        if (distance(place, level(theirs + PLACE)) < DRONE_RADIUS + length(level(theirs + INTENT)) / 5) return true;
    }
    return false;
}
