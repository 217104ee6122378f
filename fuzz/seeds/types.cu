// A kernel that gives DWARF each kind of type that its reader knows.
struct Base { char c; };
enum Mode { OFF = -1, ON };
typedef struct Node : Base {
    Node *next;
    const float grid[2][3];
    unsigned bits : 3;
    union { long whole; Mode mode; };
    void (*call)();
} Link;
union devcopy_box { Link *value; char align[8]; char number[1]; };

__constant__ int table[4];
__device__ const double scale = 2;
extern __shared__ short tile[];

extern "C" __global__ void k(Link link, volatile int *out, devcopy_box box) {
    *out = link.bits + table[link.c] * scale + tile[*box.number];
}
