"""From trained networks to a model's section: two ONNX graphs, whose bodies work in 8 bits."""

import io
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnxruntime import quantization
from torch import Tensor, nn

from ridgeline.lab.network.architecture import RidgeNetwork
from ridgeline.lab.network.descriptor import DescriptorNetwork
from ridgeline.lab.network.samples import Sample
from ridgeline.lab.network.views import SIDE
from ridgeline.model import Section

Inputs = dict[str, Tensor]


def export(
    reader: RidgeNetwork, describer: DescriptorNetwork, examples: Sequence[Sample]
) -> Section:
    """The examples show which range of values each layer must hold."""
    reader, describer = reader.cpu().eval(), describer.cpu().eval()
    pictures = [{"pixels": torch.tensor(each.pixels[:1]).float()} for each in examples]
    with torch.no_grad():
        readings = [
            {
                "maps": reader(**picture).contiguous(),
                "minutiae": torch.tensor(each.minutiae[:1]),
                "size": torch.full((2,), float(SIDE)),
            }
            for picture, each in zip(pictures, examples, strict=True)
        ]
    sides = {2: "rows", 3: "columns"}
    return {
        "network": _graph(reader, pictures, {"pixels": sides}),
        "descriptor": _graph(describer, readings, {"maps": sides, "minutiae": {1: "count"}}),
    }


def _graph(
    network: nn.Module, examples: list[Inputs], free_axes: dict[str, dict[int, str]]
) -> NDArray[np.uint8]:
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            tuple(examples[0].values()),
            file,
            input_names=list(examples[0]),
            dynamic_axes=free_axes,
            dynamo=False,
        )
    return _quantised(onnx.load_from_string(file.getvalue()), examples)


def _quantised(graph: onnx.ModelProto, examples: list[Inputs]) -> NDArray[np.uint8]:
    with TemporaryDirectory() as folder:
        file = Path(folder, "graph.onnx")
        quantization.quant_pre_process(
            graph, file, skip_optimization=True, skip_symbolic_shape=True
        )
        quantization.quantize_static(
            file,
            file,
            _Examples(examples),
            quantization.QuantFormat.QOperator,
            per_channel=True,
            # Without VNNI, sums of full 8-bit products saturate, and CPUs would disagree.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            nodes_to_quantize=[n.name for n in graph.graph.node if n.name.startswith("/body")],
        )
        return np.fromfile(file, np.uint8)


class _Examples(quantization.CalibrationDataReader):
    def __init__(self, examples: Iterable[Inputs]) -> None:
        self._examples = iter(examples)

    def get_next(self) -> dict[str, Any] | None:
        example = next(self._examples, None)
        return example and {name: tensor.numpy() for name, tensor in example.items()}
