"""One extraction network and its descriptor network, with the state of their descent."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

from ridgeline.lab.network.architecture import RidgeNetwork
from ridgeline.lab.network.descriptor import DescriptorNetwork
from ridgeline.lab.network.losses import WEIGHTS, descriptor_loss, map_losses
from ridgeline.lab.network.pool import Batch
from ridgeline.lab.network.targets import SCALE
from ridgeline.lab.network.views import SIDE

WEIGHT_DECAY = 0.06
MUON_RATE = 4.0  # as a multiple of Adam's
MAX_GRADIENT = 2.0
STEPS_BEFORE_GRAPH = 3  # CUDA libraries must have made their allocations before a capture


class Learner:
    """Muon trains the convolutions of the two bodies, and Adam the rest."""

    def __init__(self, device: torch.device) -> None:
        self.reader, self.describer = RidgeNetwork(), DescriptorNetwork()
        self.networks = nn.ModuleList([self.reader, self.describer])
        self.networks.to(device, memory_format=torch.channels_last)
        self.seconds, self.steps = 0.0, 0  # of training so far
        self.losses = torch.zeros(len(WEIGHTS), device=device)  # running means, as WEIGHTS names
        self._device, self._rate = device, torch.zeros((), device=device)
        self._size = torch.full((2,), float(SIDE), device=device)

        shapes = defaultdict(list)  # convolutions of one shape step together
        for weights in (*self.reader.body.parameters(), *self.describer.body.parameters()):
            if weights.ndim == 4:
                shapes[weights.shape].append(weights)
        self._groups = list(shapes.values())
        self._momenta = [torch.zeros_like(torch.stack(group)) for group in self._groups]
        orthogonal = {weights for group in self._groups for weights in group}
        self._adam = torch.optim.Adam(
            [weights for weights in self.networks.parameters() if weights not in orthogonal],
            self._rate,
            (0.9, 0.98),
            capturable=device.type == "cuda",
        )
        self._replay = _Replay(self._descend) if device.type == "cuda" else self._descend

    def step(self, batch: Batch, rate: float) -> None:
        self._replay(batch, torch.full_like(self._rate, rate))
        self.steps += 1

    def save(self, path: Path) -> None:
        """The file is replaced whole or not at all."""
        state = {
            "networks": self.networks.state_dict(),
            "adam": self._adam.state_dict()["state"],
            "momenta": self._momenta,
            "seconds": self.seconds,
            "steps": self.steps,
        }
        torch.save(state, unfinished := path.with_suffix(".partial"))
        unfinished.replace(path)

    def load(self, path: Path) -> None:
        state = torch.load(path, self._device, weights_only=True)
        self.networks.load_state_dict(state["networks"])
        self._adam.load_state_dict(self._adam.state_dict() | {"state": state["adam"]})
        self._adam.param_groups[0]["lr"] = self._rate  # loading has copied it
        self._momenta, self.seconds, self.steps = (
            state[k] for k in ("momenta", "seconds", "steps")
        )

    def _descend(self, batch: Batch, rate: Tensor) -> None:
        self._rate.copy_(rate)
        self.networks.zero_grad()
        with torch.autocast(self._device.type, torch.bfloat16, cache_enabled=False):
            said = self.reader(batch.pixels.float())
        said = said.contiguous().float()
        terms = map_losses(said, batch.wanted / SCALE)
        values = self.describer(said, batch.minutiae, self._size)
        terms["descriptor"] = descriptor_loss(values, batch.shared, batch.databases)
        losses = torch.stack([weight * terms[name] for name, weight in WEIGHTS.items()])
        losses.sum().backward()
        self.losses.lerp_(losses.detach(), 0.01)
        nn.utils.clip_grad_norm_(self.networks.parameters(), MAX_GRADIENT)
        self._adam.step()
        for group, momentum in zip(self._groups, self._momenta, strict=True):
            _muon(group, momentum, self._rate)


class _Replay:
    """Runs a step as a CUDA graph on a stream of its own. Launching its kernels one by one would
    take longer than they run."""

    def __init__(self, step: Callable[[Batch, Tensor], None]) -> None:
        self._step, self._stream, self._graph = step, torch.cuda.Stream(), torch.cuda.CUDAGraph()
        self._inputs: list[Tensor] = []
        self._calls = 0

    def __call__(self, batch: Batch, rate: Tensor) -> None:
        feeder = torch.cuda.current_stream()
        feeder.wait_stream(self._stream)
        self._inputs = self._inputs or [new.contiguous().clone() for new in (*batch, rate)]
        for kept, new in zip(self._inputs, (*batch, rate), strict=True):
            kept.copy_(new)
        self._stream.wait_stream(feeder)
        arguments = Batch(*self._inputs[:-1]), self._inputs[-1]
        if self._calls == STEPS_BEFORE_GRAPH:
            with torch.cuda.graph(self._graph, stream=self._stream):
                self._step(*arguments)
        with torch.cuda.stream(self._stream):
            if self._calls < STEPS_BEFORE_GRAPH:
                self._step(*arguments)
            else:
                self._graph.replay()
        self._calls += 1


@torch.no_grad()
def _muon(group: list[Tensor], momentum: Tensor, rate: Tensor) -> None:
    """A step along the orthogonalised momentum. torch.optim.Muon takes no convolutions."""
    gradient = torch.stack([weights.grad for weights in group])
    momentum.lerp_(gradient, 0.05)
    step = gradient.lerp(momentum, 0.95).flatten(2)
    step = (step / (step.norm(dim=(1, 2), keepdim=True) + 1e-12)).bfloat16()
    for _ in range(4):  # Newton-Schulz
        gram = step @ step.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        step = torch.baddbmm(step, polynomial, step, beta=3.4445)
    change = rate * (MUON_RATE * step.view(gradient.shape) + WEIGHT_DECAY * torch.stack(group))
    for weights, own in zip(group, change, strict=True):
        weights -= own
