"""What PyTorch has no single call for. nncv copies the functions that a model needs into its code."""

import torch
import torch.nn.functional as F
import torchvision


def pad_same(
    x: torch.Tensor, spans: list[int], strides: list[int], value: float = 0, more_before: bool = False
) -> torch.Tensor:
    """Pads so that windows of these spans give ceil(size / stride) results."""
    pads: list[int] = []
    for size, span, stride in zip(x.shape[2:], spans, strides, strict=True):
        total = max(span - 1 - (size - 1) % stride, 0)
        before = (total + more_before) // 2
        pads = [before, total - before, *pads]
    return F.pad(x, pads, value=value)


def pad_axis(x: torch.Tensor, dim: int, before: int, after: int, mode: str) -> torch.Tensor:
    """Repeats elements along any axis, and by any amount."""
    size = x.shape[dim]
    places = torch.arange(-before, size + after, device=x.device)
    if mode == "reflect":
        places = size - 1 - (places % max(2 * size - 2, 1) - size + 1).abs()
    return x.index_select(dim, places % size if mode == "circular" else places.clamp(0, size - 1))


def reshape_by(x: torch.Tensor, shape: torch.Tensor) -> torch.Tensor:
    """A 0 keeps the size that the axis has."""
    return x.reshape([size or x.shape[axis] for axis, size in enumerate(shape.tolist())])


def top_k(x: torch.Tensor, k: int, dim: int = -1, largest: bool = True) -> tuple[torch.Tensor, torch.Tensor]:
    """Unlike torch.topk, it takes the first of equal values."""
    values, places = x.sort(dim=dim, descending=largest, stable=True)
    return values.narrow(dim, 0, k), places.narrow(dim, 0, k)


def shifted(x: torch.Tensor, dim: int, first: float) -> torch.Tensor:
    return torch.cat([torch.full_like(x.narrow(dim, 0, 1), first), x.narrow(dim, 0, x.shape[dim] - 1)], dim)


def gather_in_batches(x: torch.Tensor, indices: torch.Tensor, batch_dims: int) -> torch.Tensor:
    samples = [
        torch.arange(size, device=x.device).reshape(-1, *[1] * (indices.ndim - 2 - axis))
        for axis, size in enumerate(x.shape[:batch_dims])
    ]
    return x[(*samples, *indices.unbind(-1))]


def look_up(x: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, default: float) -> torch.Tensor:
    matches = (x[..., None] == keys) | (x[..., None].isnan() & keys.isnan())
    return torch.where(matches.any(-1), values[matches.int().argmax(-1)], default)


def unique(x: torch.Tensor, dim: int, is_sorted: bool) -> tuple[torch.Tensor, ...]:
    """The distinct slices, where each first stands, which of them each slice is, and how often each occurs."""
    values, inverse, counts = x.unique(dim=dim, return_inverse=True, return_counts=True)
    places = torch.arange(len(inverse), device=x.device)
    firsts = torch.empty_like(counts).scatter_reduce(0, inverse, places, "amin", include_self=False)
    order = torch.arange(len(counts), device=x.device) if is_sorted else firsts.argsort()
    return values.index_select(dim, order), firsts[order], order.argsort()[inverse], counts[order]


def reverse_sequences(x: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    """Time is the first axis, and the batch the second."""
    times = torch.arange(len(x), device=x.device)[:, None]
    samples = torch.arange(len(lengths), device=x.device)
    return x[torch.where(times < lengths, lengths - 1 - times, times), samples]


def suppress_overlaps(
    boxes: torch.Tensor, scores: torch.Tensor, most: int, overlap: float, least_score: float, centred: bool = False
) -> torch.Tensor:
    """A row of sample, class and box for each box that is kept."""
    one, other = boxes.split(2, -1)
    if centred:
        one, other = one - other / 2, one + other / 2
    corners = torch.cat([torch.minimum(one, other), torch.maximum(one, other)], -1)
    rows = [torch.empty(0, 3, dtype=torch.int64, device=boxes.device)]
    for sample, classes in enumerate(scores):
        for label, score in enumerate(classes):
            kept = (score > least_score).nonzero()[:, 0]
            kept = kept[torchvision.ops.nms(corners[sample, kept], score[kept], overlap)[: max(most, 0)]]
            rows.append(torch.stack([torch.full_like(kept, sample), torch.full_like(kept, label), kept], 1))
    return torch.cat(rows)
