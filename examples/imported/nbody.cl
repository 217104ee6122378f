// One step of a simulation in which each body pulls on every other.

typedef enum { EDGE_OPEN, EDGE_BOUNCE } edge_t;

typedef struct {
    float3 position;
    float3 velocity;
    float mass;
} body_t;

typedef struct {
    float dt;
    float softening;
    edge_t edge;
    float boxSize;
} settings_t;

kernel void accelerate(global const body_t *bodies, int count, settings_t settings,
                       global float3 *accelerations) {
    int own = get_global_id(0);
    float3 sum = 0;
    for (int other = 0; other < count; other++) {
        float3 way = bodies[other].position - bodies[own].position;
        float square = dot(way, way) + settings.softening;
        sum += way * bodies[other].mass / (square * sqrt(square));
    }
    accelerations[own] = sum;
}

kernel void advance_bodies(global body_t *bodies, global const float3 *accelerations,
                           settings_t settings) {
    global body_t *body = &bodies[get_global_id(0)];
    body->velocity += accelerations[get_global_id(0)] * settings.dt;
    body->position += body->velocity * settings.dt;
    if (settings.edge == EDGE_BOUNCE)
        body->velocity = select(body->velocity, -body->velocity, fabs(body->position) > settings.boxSize);
}
