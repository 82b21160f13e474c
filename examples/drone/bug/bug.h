/* A controller that takes up the drone paper's future work. `step.c` joins the parts that are declared here. */
#ifndef BUG_H
#define BUG_H

#include <math.h>
#include <stdbool.h>

#include "morphcheck_drone.h"

#define PI 3.14159265358979323846
#define SECTORS 360

/* Over the ground: east and north. */
typedef struct {
    double x, y;
} Vector;

static inline Vector level(const double *place) { return (Vector){place[0], place[1]}; }
static inline Vector minus(Vector a, Vector b) { return (Vector){a.x - b.x, a.y - b.y}; }
static inline Vector times(Vector a, double factor) { return (Vector){a.x * factor, a.y * factor}; }
static inline Vector polar(double size, double bearing) { return (Vector){size * cos(bearing), size * sin(bearing)}; }
static inline double dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y; }
static inline double length(Vector a) { return sqrt(dot(a, a)); }
static inline double distance(Vector a, Vector b) { return length(minus(a, b)); }
static inline double clamp(double value, double low, double high) { return fmin(fmax(value, low), high); }

/* scan.c: what stands at the drone's own height, within the influence range. */
typedef struct {
    double distance, bearing;
} Hit;

typedef struct {
    int count;
    Hit hits[SECTORS];
} Scan;

void read_scan(const morphcheck_event *event, Scan *scan);
double free_distance(const Scan *scan, double bearing, double margin);
Vector retreat(const Scan *scan, double margin, double speed);

/* walls.c: the way round. */
typedef struct {
    int side;    /* 1 when it has turned left, -1 right, and 0 while it flies straight at the goal. */
    double turn; /* From the goal's bearing, to that side. In a pocket it passes half a circle. */
} Detour;

typedef struct {
    double bearing; /* Of the goal. */
    double reach;   /* How far ahead the way must be clear. */
    double margin;  /* From the middle of the drone to anything. */
} Outlook;

bool follow_walls(Detour *detour, const Scan *scan, Outlook outlook);

/* heights.c: the way over or under. */
typedef struct {
    bool is_known;
    double low, high;
    Vector seen_from;
} Barrier;

double choose_height(Barrier *barrier, const morphcheck_event *event, Outlook outlook);
double climb_rate(const morphcheck_event *event, double height, double margin);

/* traffic.c: who goes first. */
void announce(const morphcheck_event *event, Vector intent, bool swerves, morphcheck_message *message);
bool must_wait(const morphcheck_event *event, const morphcheck_message *own, Outlook outlook);
bool is_drone(const morphcheck_event *event, Vector place);

#endif
