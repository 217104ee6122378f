"""Times an iteration of the cg example in PyTorch, to stand beside it.

The matrix is in CSR form with 32-bit indices, and the scalars stay on the device, so no iteration
waits for the host. Each size is timed with plain calls, and as a CUDA graph of ten iterations.
"""

import statistics
import time
import warnings
from collections.abc import Callable

import torch

DEVICE = "cuda"
BATCH = 10


def poisson(side: int) -> torch.Tensor:
    """The five-point Laplacian of a square of side * side points."""
    point = torch.arange(side * side, device=DEVICE)
    x, y = point % side, point // side
    exists = torch.stack([y > 0, x > 0, point >= 0, x < side - 1, y < side - 1], dim=1)
    columns = point[:, None] + torch.tensor([-side, -1, 0, 1, side], device=DEVICE)
    values = torch.tensor([-1.0, -1.0, 4.0, -1.0, -1.0], device=DEVICE).expand(len(point), 5)
    starts = torch.cat([point.new_zeros(1), exists.sum(dim=1).cumsum(dim=0)])
    return torch.sparse_csr_tensor(
        starts.int(),
        columns[exists].int(),
        values[exists],
        size=(len(point), len(point)),
        check_invariants=True,
    )


class Solver:
    """Conjugate gradients. All state is updated in place, as a CUDA graph needs."""

    def __init__(self, side: int) -> None:
        self.a = poisson(side)
        self.b = self.a @ (torch.rand(side * side, device=DEVICE) - 0.5)
        self.x, self.r, self.p = (torch.empty_like(self.b) for _ in range(3))
        self.r_dot_r = [self.b.new_zeros(()) for _ in range(2)]

    def start(self) -> None:
        self.x.zero_()
        self.r.copy_(self.b)
        self.p.copy_(self.b)
        torch.dot(self.r, self.r, out=self.r_dot_r[0])

    def batch(self) -> None:
        for number in range(BATCH):
            old, new = self.r_dot_r[number % 2], self.r_dot_r[1 - number % 2]
            q = self.a @ self.p
            alpha = old / torch.dot(self.p, q)
            self.x.addcmul_(self.p, alpha)
            self.r.addcmul_(q, alpha, value=-1)
            torch.dot(self.r, self.r, out=new)
            torch.addcmul(self.r, self.p, new / old, out=self.p)

    def micros(self, batch: Callable[[], None], batches: int) -> float:
        """The median time of an iteration, over the first batches of a solve."""

        def sample() -> float:
            self.start()
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(batches):
                batch()
            torch.cuda.synchronize()
            return (time.perf_counter() - start) / (batches * BATCH)

        seconds = statistics.median([sample() for _ in range(18)][3:])
        residual = float((self.b - self.a @ self.x).norm() / self.b.norm())
        assert residual < 0.05, f"the relative residual is {residual}"
        return seconds * 1e6


def main() -> None:
    warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}")
    cases = [(Solver(100), 10), (Solver(3163), 2)]
    for solver, batches in cases:
        micros = solver.micros(solver.batch, batches)
        print(f"{len(solver.b)} unknowns: {micros:.1f} µs an iteration", flush=True)
    for solver, batches in cases:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            solver.batch()
        micros = solver.micros(graph.replay, batches)
        print(f"{len(solver.b)} unknowns, as a graph: {micros:.1f} µs an iteration", flush=True)


if __name__ == "__main__":
    main()
