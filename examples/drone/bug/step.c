/* One step: look as far as the speed demands, then go over, under or round what is there, or wait for another drone. */
#include "bug.h"

/* What the drone is trusted with: metres a second squared, and the seconds before it answers. */
#define BRAKING 2.0
#define REACTION 0.6
/* The clear stretch that it wants even at rest. */
#define NEAR 2.5
/* From the middle of the drone: what it must be able to stop short of. */
#define BUMPER 0.8
/* It counts as at its height within this. */
#define LEVEL 0.25

typedef struct {
    Vector goal;
    Detour detour;
    Barrier barrier;
    morphcheck_message said;
} State;

_Static_assert(sizeof(State) <= MORPHCHECK_STATE_BYTES, "the state must fit");

static double stopping_distance(double speed) { return REACTION * speed + speed * speed / (2 * BRAKING); }

static double speed_to_stop_in(double room) {
    return BRAKING * (sqrt(REACTION * REACTION + 2 * fmax(room, 0) / BRAKING) - REACTION);
}

/* The range in use grows with the speed, up to the mission's influence range. */
static Outlook look_out(const morphcheck_event *event) {
    Vector to_goal = minus(level(event->goal), level(event->position));
    double margin = 1.0 + 0.4 * event->speed, wanted = NEAR + stopping_distance(length(level(event->velocity)));
    double reach = fmin(fmin(wanted, event->influence[1] - margin), length(to_goal));
    return (Outlook){atan2(to_goal.y, to_goal.x), fmax(reach, 0.1), margin};
}

/* It can stop at the goal, within what it heeds, and before whatever its momentum carries it towards. */
static double safe_speed(const morphcheck_event *event, const Scan *scan, double heading) {
    Vector drift = level(event->velocity);
    double room = fmin(distance(level(event->goal), level(event->position)), event->influence[1] - BUMPER);
    if (dot(drift, polar(1, heading)) > 0) room = fmin(room, free_distance(scan, atan2(drift.y, drift.x), BUMPER));
    return fmin(event->speed, speed_to_stop_in(room));
}

void step(void *memory, const morphcheck_event *event, morphcheck_output *output) {
    State *state = memory;
    if (distance(state->goal, level(event->goal)) > 0) state->detour = (Detour){0};
    state->goal = level(event->goal);

    Scan scan;
    read_scan(event, &scan);
    Outlook outlook = look_out(event);
    double height = choose_height(&state->barrier, event, outlook);
    bool is_off_route = height != event->goal[2];
    /* Under a roof it can't climb, and must fly on until it can. */
    double rise = climb_rate(event, height, outlook.margin);
    bool is_changing_level = is_off_route && rise != 0 && fabs(height - event->position[2]) > LEVEL;
    if (is_changing_level) state->detour = (Detour){0};

    bool has_way = follow_walls(&state->detour, &scan, outlook);
    double heading = outlook.bearing + state->detour.side * state->detour.turn;
    Vector velocity = polar(safe_speed(event, &scan, heading), heading);
    bool waits = !has_way || must_wait(event, &state->said, outlook) || (is_changing_level && state->detour.side);

    /* A waiting drone still tells where it would fly, or the conflict would seem to be over. */
    announce(event, velocity, state->detour.side != 0, &state->said);
    if (waits) velocity = retreat(&scan, outlook.margin, event->speed);
    output->velocity[0] = velocity.x;
    output->velocity[1] = velocity.y;
    output->velocity[2] = rise;
    output->avoiding = waits || is_off_route || state->detour.side;
    output->broadcast = state->said;
}
