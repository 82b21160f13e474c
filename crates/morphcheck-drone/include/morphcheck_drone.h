/* A drone controller for morphcheck, in C or C++:
 *
 *     void step(void *state, const morphcheck_event *event, morphcheck_output *output);
 *
 * `state` is MORPHCHECK_STATE_BYTES of this drone's own, zero at first. Keep nothing anywhere else, since one process
 * flies many drones. `output` is zero on entry. Places are east, north and up, in metres; angles are in radians.
 */
#ifndef MORPHCHECK_DRONE_H
#define MORPHCHECK_DRONE_H

#include <stdint.h>

#define MORPHCHECK_STATE_BYTES 65536
#define MORPHCHECK_MESSAGE_NUMBERS 16

typedef struct {
    int64_t length; /* How many of the numbers are meant. A message of none is not sent. */
    double numbers[MORPHCHECK_MESSAGE_NUMBERS];
} morphcheck_message;

/* One of the mission's own `params` that is a number or a boolean. */
typedef struct {
    char name[56];
    double value;
} morphcheck_param;

typedef struct {
    int64_t id;
    double time;
    double position[3], velocity[3], goal[3];
    double yaw; /* Anticlockwise from east. */
    double speed, influence[2], tolerance;
    int64_t ray_count;
    const double *ranges;     /* Infinite where clear. */
    const double *angles;     /* Anticlockwise from the nose. */
    const double *elevations; /* Above the horizon. */
    int64_t inbox_count;
    const morphcheck_message *inbox; /* What the other drones broadcast in the step before. */
    int64_t param_count;
    const morphcheck_param *params;
} morphcheck_event;

enum { MORPHCHECK_SIMULATOR_DECIDES, MORPHCHECK_REACHED, MORPHCHECK_NOT_REACHED };

typedef struct {
    double velocity[3]; /* In the world frame. */
    int64_t avoiding;
    int64_t reached; /* One of the three above. */
    morphcheck_message broadcast;
    double yaw_rate; /* Anticlockwise. */
} morphcheck_output;

#endif
