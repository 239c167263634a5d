"""Writes data/every_dtype.safetensors: how PyTorch promotes, wraps and rounds in each dtype.

Each key is a GDScript expression, and its tensor is the answer. Where PyTorch cannot compute with
an unsigned type, the answer is NumPy's.

pip install numpy safetensors torch && python tests/reference/every_dtype.py
"""

import json
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

NAMES = "bool uint8 int8 uint16 int16 uint32 int32 uint64 int64 float16 bfloat16 float32 float64"
DTYPES = {name: getattr(torch, name) for name in [*NAMES.split(), "complex64", "complex128"]}
UNSIGNED = (torch.uint16, torch.uint32, torch.uint64)
# The last two lie half way between two 16-bit floats.
FRACTIONS = [0.0, 0.1, -2.5, 3.5, -100.75, 1.00390625, 1.00048828125]
OPERATORS = {"add": "x + y", "sub": "x - y", "mul": "x * y", "div": "x / y", "eq": "x == y"}
METHODS = {
    "add(200)": "x + 200",
    "mul(3)": "x * 3",
    "mul(0.1)": "x * 0.1",
    "div(256)": "x / 256",
    "pow(3)": "x ** 3",
    "neg()": "-x",
    "abs()": "abs(x)",
    "square()": "x * x if x.dtype != torch.bool else x.square()",
    "gt(2)": "x > 2",
    "sqrt()": "x.sqrt()",
    "tanh()": "x.tanh()",
    "sign()": "x.sign()",
    "clamp(1, 100)": "x.clamp(1, 100)",
    "slice(0, 0, 4).sum()": "x[:4].sum()",
    "max()": "x.max()",
    "argmin()": "x.argmin()",
    "conj()": "x.conj()",
    "angle()": "x.angle()",
    "fft()": "torch.fft.fft(x)",
    "ifft()": "torch.fft.ifft(x)",
    "reshape([7, 1]).matmul(X.reshape([1, 7]))": "x.reshape(7, 1) @ x.reshape(1, 7)",
}


def sample(dtype: torch.dtype) -> torch.Tensor:
    if dtype == torch.bool:
        return torch.tensor([False, True, True, False, True, False, True])
    if dtype.is_complex:
        return torch.tensor([complex(x, at - 3) for at, x in enumerate(FRACTIONS)], dtype=dtype)
    if dtype.is_floating_point:
        return torch.tensor(FRACTIONS, dtype=dtype)
    ends = torch.iinfo(dtype)
    return torch.tensor([0, 1, 3, 100, ends.max, ends.min + 2, ends.max // 2 + 2], dtype=dtype)


def answer(code: str, **operands: torch.Tensor) -> torch.Tensor | None:
    """`None` where neither library has one."""

    def by_numpy() -> torch.Tensor:
        arrays = {name: operand.numpy() for name, operand in operands.items()}
        return torch.from_numpy(np.array(eval(code, {"torch": torch}, arrays)))

    ways: list[Callable[[], torch.Tensor]] = [lambda: eval(code, {"torch": torch}, operands)]
    # NumPy's quotients and functions have other dtypes than PyTorch's, so only those count.
    if any(operand.dtype in UNSIGNED for operand in operands.values()) and "/" not in code:
        ways.append(by_numpy)
    for way in ways:
        try:
            return way()
        except (AttributeError, RuntimeError, TypeError):
            continue
    return None


def cases() -> Iterator[tuple[str, torch.Tensor | None]]:
    samples = {f"x_{name}": sample(dtype) for name, dtype in DTYPES.items()}
    yield from samples.items()
    for name, x in samples.items():
        for method, code in METHODS.items():
            yield f"{name}.{method.replace('X', name)}", answer(code, x=x)
        for other, y in samples.items():
            # A negative float has no agreed value in the wide unsigned types.
            if y.dtype not in UNSIGNED or not (x.is_floating_point() or x.is_complex()):
                yield f"{name}.cast(Tensor.{other[2:].upper()})", x.to(y.dtype)
            for method, code in OPERATORS.items():
                if method == "add" or other == name:
                    yield f"{name}.{method}({other})", answer(code, x=x, y=y)
            single = f"{other}.slice(0, 2, 3).reshape([])"
            if x.dtype not in UNSIGNED and y.dtype not in UNSIGNED:
                yield f"{name}.mul({single})", answer("x * y", x=x, y=y[2])


def main() -> None:
    warnings.simplefilter("ignore")
    kept = {
        key: it.resolve_conj()
        for key, it in cases()
        if it is not None and it.dtype in DTYPES.values()
    }
    pairs = [key for key, tensor in kept.items() if tensor.dtype == torch.complex128]
    stored = {key: torch.view_as_real(it) if key in pairs else it for key, it in kept.items()}
    path = Path(__file__).parent / "data" / "every_dtype.safetensors"
    copies = {key: tensor.contiguous().clone() for key, tensor in stored.items()}
    save_file(copies, path, {"noggin.complex128": json.dumps(pairs)})


if __name__ == "__main__":
    main()
