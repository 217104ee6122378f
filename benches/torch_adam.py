"""Times PyTorch's fused Adam on the tensors of the fused_adam example, to stand beside it."""

import csv
import pathlib
import statistics
import time

import torch

SIZES = pathlib.Path(__file__).parent.parent / "examples/fused_adam/resnet50-tensors.csv"
STEPS = 20


def main() -> None:
    with SIZES.open() as rows:
        weights = [torch.randn(int(row["elements"]), device="cuda") for row in csv.DictReader(rows)]
    for weight in weights:
        weight.grad = torch.randn_like(weight)
    optimizer = torch.optim.Adam(weights, fused=True)

    def sample() -> float:
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(STEPS):
            optimizer.step()
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / STEPS

    micros = statistics.median([sample() for _ in range(34)][3:]) * 1e6
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}: {micros:.0f} µs a step")


if __name__ == "__main__":
    main()
