"""The descriptor network: from the extraction network's channels around a minutia to 64 signs.

It reads a square that turns with the minutia and grows with the local ridge period, so neither the
finger's angle nor the image's scale changes what it sees.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ridgeline.extraction import maps
from ridgeline.lab.network.architecture import convolution
from ridgeline.template import DESCRIPTOR_BITS, USUAL_PERIOD

SAMPLES, SAMPLES_PER_PERIOD = 32, 3  # of the enhanced ridges, to a side
PERIOD_SAMPLES, PERIOD_SPACING = 5, 16.0  # to a side, and pixels between them
WIDTH = 24  # channels that the enhanced ridges are turned into; the features add 8


class DescriptorNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.ridges = nn.Sequential(convolution(1, WIDTH, 8, maps.STRIDE, padding=2), nn.ReLU())
        self.body = nn.Sequential(
            convolution(WIDTH + 8, 32),
            nn.ReLU(),
            convolution(32, 64, stride=2),
            nn.ReLU(),
            convolution(64, 256, 4, padding=0),
            nn.ReLU(),
        )
        # Normalised last, so that each bit is set for half of all minutiae.
        self.head = nn.Sequential(
            nn.Conv2d(256, DESCRIPTOR_BITS, 1, bias=False),
            nn.BatchNorm2d(DESCRIPTOR_BITS, affine=False),
        )

    def forward(self, said: Tensor, minutiae: Tensor, size: Tensor) -> Tensor:
        """`minutiae` is (pictures, n, 3), of x, y and angle. `size` is the width and height."""
        fixed = said.detach()  # only the features learn from the descriptor
        presence, period, mask = (
            fixed[:, k : k + 1] for k in (maps.PRESENCE, maps.PERIOD, maps.MASK)
        )
        mask = mask.sigmoid()
        weighted = torch.cat([mask * period, mask], 1)
        near = _squares(weighted, minutiae, size, PERIOD_SAMPLES, PERIOD_SPACING).sum((2, 3))
        step = USUAL_PERIOD / SAMPLES_PER_PERIOD * (near[:, 0] / (near[:, 1] + 0.01)).exp()
        step = step.view(minutiae.shape[0], -1, 1, 1)

        ridges = functional.pixel_shuffle(fixed[:, maps.RIDGES], maps.STRIDE)
        ridges = _squares(ridges, minutiae, size, SAMPLES, step)
        features = torch.cat([said[:, maps.FEATURES].tanh() * mask, presence.sigmoid(), mask], 1)
        features = _squares(features, minutiae, size, SAMPLES // maps.STRIDE, step * maps.STRIDE)
        return self.head(self.body(torch.cat([self.ridges(ridges), features], 1))).flatten(1)


def _squares(
    planes: Tensor, minutiae: Tensor, size: Tensor, samples: int, step: Tensor | float
) -> Tensor:
    """A square of samples around each minutia, which points to the right in it."""
    x, y, angle = (minutiae[:, :, k, None, None] for k in range(3))
    along = torch.arange(samples, device=planes.device, dtype=torch.float32) - (samples - 1) / 2
    across = along[:, None]
    cosine, sine = step * angle.cos(), step * angle.sin()
    x_scale, y_scale = 2 / size[0], 2 / size[1]
    x = ((x + 0.5 + along * cosine) * x_scale - 1) + across * (sine * x_scale)
    y = ((y + 0.5 - along * sine) * y_scale - 1) + across * (cosine * y_scale)
    grid = torch.stack([x, y], -1).flatten(2, 3)
    squares = functional.grid_sample(planes, grid, align_corners=False)
    return squares.transpose(1, 2).reshape(-1, int(planes.shape[1]), samples, samples)
