"""A stand-in GPU: tensors say that they are on cuda:0, while the CPU does the arithmetic.

It raises where an operation mixes devices, counts waits for the device, and records and replays CUDA graphs. It says
nothing about speed or kernels.
"""

import socket
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from deplot_ft.model.attention import cached_varlen_works, varlen_works

GPU = torch.device("cuda", 0)
WAITS = {"item", "tolist", "nonzero", "__bool__", "__float__", "__int__", "cpu"}
# These take tensors from the host by design. The fused optimizer sorts its tensors by their true device.
MAY_MIX = {"copy_", "_fused_adamw_", "_has_compatible_shallow_copy_type", "__set__"}


def is_on_gpu(tensor):
    with torch._C.DisableTorchFunction():
        return not tensor.is_mkldnn and getattr(tensor.untyped_storage(), "is_on_gpu", False)


def mark(result):
    for tensor in tensors_in(result):
        tensor.untyped_storage().is_on_gpu = True
    return result


def tensors_in(value):
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, Tensor)]


def names_gpu(value):
    return isinstance(value, str | torch.device) and str(value).startswith("cuda")


class Graph:
    """Replays the captured calls on the same tensors, as a CUDA graph replays kernels on the same addresses."""

    def __init__(self):
        self.calls = []

    def replay(self):
        with torch._C.DisableTorchFunction():
            for func, args, kwargs, result in self.calls:
                for held, new in zip(tensors_in(result), tensors_in(func(*args, **kwargs)), strict=True):
                    if held.untyped_storage() is not new.untyped_storage():
                        held.copy_(new)


class StandInGpu(TorchFunctionMode):
    def __init__(self, patch):
        super().__init__()
        self.free_bytes, self.waits, self.capturing, self.graphs = 16 * 10**9, 0, None, []
        self.watch = lambda name, args, kwargs: None
        """Sees each call on the GPU, and may raise."""
        stream = SimpleNamespace(wait_stream=lambda other: None)
        answers = {
            "is_available": True,
            "device_count": 1,
            "current_device": 0,
            "get_device_name": "Stand-in GPU",
            "get_device_capability": (9, 0),
            "get_arch_list": ["sm_75", "sm_90"],
            "get_device_properties": SimpleNamespace(total_memory=self.free_bytes, major=9),
            "is_current_stream_capturing": False,
            "max_memory_reserved": 1234,
            "get_rng_state": torch.zeros(16, dtype=torch.uint8),
            **dict.fromkeys(("memory_reserved", "memory_allocated"), 0),
            **dict.fromkeys(("set_device", "set_rng_state", "synchronize", "empty_cache"), None),
            **dict.fromkeys(("Stream", "current_stream"), stream),
            **dict.fromkeys(("stream", "device"), nullcontext()),
        }
        for name, answer in answers.items():
            patch.setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
        patch.setattr(torch.cuda, "mem_get_info", lambda *_: (self.free_bytes, self.free_bytes))
        patch.setattr(torch.nn.attention.varlen, "varlen_attn", self._varlen_attn)
        varlen_works.cache_clear()
        cached_varlen_works.cache_clear()
        patch.setattr(torch, "compile", self._compile)
        patch.setattr(Tensor, "pin_memory", Tensor.clone)
        patch.setattr(torch.cuda, "CUDAGraph", Graph)
        patch.setattr(torch.cuda, "graph", self._capture)
        start = torch.autocast.__init__
        patch.setattr(torch.autocast, "__init__", lambda own, device_type, *a, **k: start(own, "cpu", *a, **k))

    def _varlen_attn(
        self, query, key, value, query_starts, key_starts, most_queries, most_keys, *, scale, seqused_k=None
    ):
        """What its docs promise, from one masked product; and what its kernel demands."""
        assert query.dtype == key.dtype == value.dtype != torch.float32 and query.shape[-1] % 8 == 0
        for counts in (query_starts, key_starts, *[seqused_k] * (seqused_k is not None)):
            assert counts.dtype == torch.int32 and is_on_gpu(counts) and counts.is_contiguous()
        self.watch("varlen_attn", (query, key, value, query_starts, key_starts), {"seqused_k": seqused_k})

        def attend():
            assert (query_starts.diff().max(), key_starts.diff().max()) == (most_queries, most_keys)
            asking, asked = (torch.repeat_interleave(starts.diff()) for starts in (query_starts, key_starts))
            is_hidden = asking[:, None] != asked
            if seqused_k is not None:
                is_hidden |= torch.arange(len(key)) - key_starts[asked] >= seqused_k[asked]
            with torch.autocast("cpu", enabled=False):
                scores = scale * torch.einsum("qhw,khw->hqk", query.float(), key.float())
                weights = scores.masked_fill(is_hidden, -torch.inf).softmax(-1)
                return torch.einsum("hqk,khw->qhw", weights, value.float()).to(query.dtype)

        with torch._C.DisableTorchFunction():
            result = mark(attend())
        if self.capturing:
            self.capturing.calls.append((attend, (), {}, result))
        return result

    def _compile(self, function, **_):
        """Dynamo cannot trace through this mode. The real compiler is tested on the CPU."""
        self.watch("compile", (function,), {})
        return lambda *args: (self.watch("compiled", (function,), {}), function(*args))[1]

    @contextmanager
    def _capture(self, graph, **_):
        self.capturing = graph
        self.graphs.append(graph)
        try:
            yield
        finally:
            self.capturing = None

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(func, "__name__", "")
        if name == "__get__":
            attribute, result = func.__self__.__name__, func(*args)
            said = {"device": GPU, "is_cuda": True, "is_cpu": False}
            return said.get(attribute, mark(result)) if is_on_gpu(args[0]) else result
        if name in ("to", "cpu", "cuda"):
            return self._move(name, args, kwargs)
        if name == "_parse_to":
            return func(*args, **kwargs)
        is_made_there = names_gpu(kwargs.get("device"))
        if is_made_there:
            kwargs["device"] = "cpu"
        tensors = tensors_in((args, kwargs))
        if not is_made_there and not any(map(is_on_gpu, tensors[:1] if name == "copy_" else tensors)):
            return func(*args, **kwargs)

        is_indexing = name in ("__getitem__", "__setitem__") and is_on_gpu(args[0])
        on_host = [
            t for t in tensors if t.ndim and not is_on_gpu(t) and not (is_indexing and not t.is_floating_point())
        ]
        if name == "numpy" or (on_host and name not in MAY_MIX):
            raise AssertionError(f"{name} mixes devices: a tensor on the GPU meets the host's memory")
        if name in WAITS or (name == "tensor" and self.capturing):
            self._wait(name)
        self.watch(name, args, kwargs)
        result = mark(func(*args, **kwargs))
        if self.capturing:
            self.capturing.calls.append((func, args, kwargs, result))
        return result

    def _move(self, name, args, kwargs):
        tensor, *rest = args
        given = [kwargs.pop("device", None), *rest, name if name != "to" else None]
        devices = [each.device if isinstance(each, Tensor) else each for each in given]
        target = next((each for each in devices if isinstance(each, str | torch.device)), None)
        others = [each for each in rest if not isinstance(each, str | torch.device | None)]
        like = next((each for each in rest if isinstance(each, Tensor)), None)
        was_there = is_on_gpu(tensor)
        goes_there = is_on_gpu(like) if like is not None else was_there if target is None else names_gpu(target)
        dtype = next((each.dtype if each is like else each for each in others if not isinstance(each, bool)), None)
        options = {"dtype": dtype or kwargs.get("dtype") or tensor.dtype, "copy": kwargs.get("copy", False)}
        if goes_there != was_there:
            options["copy"] = True
            if (was_there and not kwargs.get("non_blocking")) or self.capturing:
                self._wait(name)
        result = tensor.to(**options)
        if self.capturing:
            self.capturing.calls.append((Tensor.to, (tensor,), options, result))
        return mark(result) if goes_there else result

    def _wait(self, name):
        if self.capturing:
            raise RuntimeError(f"{name} is not permitted while a graph is captured")
        self.waits += 1


def cut_network(patch):
    """Gives the list in which every attempt to reach another machine is noted."""
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError("The network is off")

    patch.setattr(socket.socket, "connect", refuse)
    patch.setattr(socket, "getaddrinfo", refuse)
    return attempts
