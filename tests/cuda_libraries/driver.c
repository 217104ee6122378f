/* Stands in for the CUDA driver: it can list cards and open a context, and runs nothing.
   The test defines VERSION, and CARDS as a list of compute capabilities. */
#include <stdio.h>

static const int cards[] = {CARDS};

int cuInit(unsigned flags) { return 0; }
int cuDriverGetVersion(int *version) { *version = VERSION; return 0; }
int cuDeviceGetCount(int *count) { *count = sizeof cards / sizeof *cards; return 0; }
int cuDeviceGet(int *device, int index) { *device = index; return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = 1 << 30; return 0; }

int cuDeviceGetName(char *name, int capacity, int device) {
    snprintf(name, capacity, "Card %d", device);
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    enum { MAJOR = 75, MINOR = 76 };
    switch (attribute) {
    case MAJOR: *value = cards[device] / 10; break;
    case MINOR: *value = cards[device] % 10; break;
    default: *value = 1024;
    }
    return 0;
}

/* A real NVRTC calls this function of any driver that it finds, and crashes if there is none. */
int cuGetExportTable(const void **table, const void *id) {
    enum { NOT_SUPPORTED = 801 };
    return NOT_SUPPORTED;
}

int cuDevicePrimaryCtxRetain(const void **context, int device) {
    *context = &cards[device];
    return 0;
}

int cuCtxGetCurrent(void **context) { *context = NULL; return 0; }
int cuCtxSetCurrent(void *context) { return 0; }
int cuStreamCreate(const void **stream, unsigned flags) { *stream = cards; return 0; }
