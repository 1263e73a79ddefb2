"""Replay a whole training step as one CUDA graph, so that the GPU never waits for Python."""

import os
import warnings
from collections.abc import Callable

import torch
from torch import Tensor

from gan.runner.hardware import Hardware

Step = Callable[..., dict[str, Tensor]]
WARM_UP_STEPS = 3


def uses_graphs(hardware: Hardware) -> bool:
    """If so, optimisers must be made `capturable`."""
    is_usable = hardware.device.type == "cuda" and hardware.processes == 1
    return is_usable and not os.environ.get("MIEN_NO_CUDA_GRAPHS")


def graphed(step: Step, hardware: Hardware) -> Step:
    """`step` takes tensors of fixed shapes, draws no random numbers and reads no tensor's value."""
    return _Replay(step) if uses_graphs(hardware) else step


class _Replay:
    def __init__(self, step: Step) -> None:
        self._step, self._calls = step, 0
        self._stream, self._graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        self._inputs: list[Tensor] = []
        self._outputs: dict[str, Tensor] = {}

    def __call__(self, *inputs: Tensor) -> dict[str, Tensor]:
        self._calls += 1
        if self._calls <= WARM_UP_STEPS:
            return self._warm_up(*inputs)
        if not self._inputs:
            self._inputs = [each.clone() for each in inputs]
            with torch.cuda.graph(self._graph, stream=self._stream):  # records, and runs nothing
                self._outputs = self._step(*self._inputs)
        for kept, new in zip(self._inputs, inputs, strict=True):
            kept.copy_(new)
        self._graph.replay()
        return {name: value.clone() for name, value in self._outputs.items()}

    def _warm_up(self, *inputs: Tensor) -> dict[str, Tensor]:
        """A real step, in which cuDNN picks its kernels and the optimisers make their state."""
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*capturable=True")
            outputs = self._step(*inputs)
        torch.cuda.synchronize()
        return outputs
