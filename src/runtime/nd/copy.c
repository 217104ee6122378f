/* Each work-item copies one word. Neighbouring work-items write neighbouring words. */
DEVCOPY_KERNEL(copy_nd) {
    DEVCOPY_FUNCTOR(f);
    ulong rest = global_id(0), from = 0, to = 0;
    if (rest >= f->loops.len) return;
    for (uint k = 0; k < N; k++) {
        if (k == f->loops.inner_count) break;
        Axis axis = f->loops.inner[k];
        ulong quotient = rest / axis.extent, index = rest - quotient * axis.extent;
        from += index * axis.from;
        to += index * axis.to;
        rest = quotient;
    }
    f->to.ptr[to + rest * f->loops.outer.to] = f->from.ptr[from + rest * f->loops.outer.from];
}
