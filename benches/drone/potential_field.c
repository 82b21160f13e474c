/* A port of examples/drone/potential_field.py. */
#include <math.h>
#include <stdbool.h>

#include "morphcheck_drone.h"

/* Once the drone is pushed, it keeps to its escape for so many seconds. */
#define HOLD 1.0

typedef struct {
    double place[3], until;
} escape;

/* The direction in which Khatib's repulsive potential, summed over the rays, falls fastest. */
static bool push(const morphcheck_event *event, double away[2]) {
    double nearest = event->influence[0], furthest = event->influence[1];
    away[0] = away[1] = 0;
    for (int64_t ray = 0; ray < event->ray_count; ray++) {
        double distance = event->ranges[ray];
        if (nearest < distance && distance < furthest) {
            double nearness = 1 / distance - 1 / furthest, potential = 0.5 * nearness * nearness;
            away[0] -= potential * cos(event->yaw + event->angles[ray]);
            away[1] -= potential * sin(event->yaw + event->angles[ray]);
        }
    }
    return away[0] != 0 || away[1] != 0;
}

static void towards(const double place[3], const morphcheck_event *event, double velocity[3]) {
    double offset[3];
    for (int axis = 0; axis < 3; axis++) offset[axis] = place[axis] - event->position[axis];
    double distance = hypot(hypot(offset[0], offset[1]), offset[2]);
    double factor = fmin(event->speed / fmax(distance, 1e-9), 2.0);
    for (int axis = 0; axis < 3; axis++) velocity[axis] = factor * offset[axis];
}

void step(void *state, const morphcheck_event *event, morphcheck_output *output) {
    escape *fleeing = state;
    const double *here = event->position;
    double away[2];
    if (event->time >= fleeing->until && push(event, away)) {
        double stride = event->speed * HOLD / hypot(away[0], away[1]);
        *fleeing = (escape){{here[0] + stride * away[0], here[1] + stride * away[1], here[2]}, event->time + HOLD};
    }
    output->avoiding = event->time < fleeing->until;
    towards(output->avoiding ? fleeing->place : event->goal, event, output->velocity);
}
