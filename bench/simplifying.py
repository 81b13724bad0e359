"""Counts the nodes that `nncv convert --simplify`, onnxsim and onnxslim leave of the same models."""

import subprocess
import sys
from pathlib import Path

import onnx
from models import PUBLISHED
from processes import Command, output_of

EXPORTS = PUBLISHED.parent / "cases/exports"


def node_count(graph: onnx.GraphProto) -> int:
    """With those of subgraphs. A Constant is only another way to store a weight."""
    nodes = [node for node in graph.node if node.op_type != "Constant"]
    return len(nodes) + sum(node_count(part.g) for node in nodes for part in node.attribute if part.HasField("g"))


def nodes_in(model: Path) -> int:
    return node_count(onnx.load(model).graph)


def nodes_left_by(peer: str, model: Path, written: Path) -> int:
    """A model that the peer fails on stays as it was."""
    command = [str(Path(sys.executable).with_name(peer)), str(model), str(written)]
    return nodes_in(written if subprocess.run(command, capture_output=True, check=False).returncode == 0 else model)


def compare_simplifying(nncv: Path, folder: Path) -> None:
    written, rows = folder / "simplified.onnx", []
    for model in sorted(EXPORTS.glob("*/model.onnx")):
        ours: Command = [nncv, "convert", model, written, "--simplify", "--no-verify"]
        output_of(ours)
        own = nodes_in(written)
        peers = [nodes_left_by(peer, model, written) for peer in ("onnxsim", "onnxslim")]
        rows.append((nodes_in(model), own, *peers))

    print(f"| {len(rows)} exports | Source | nncv | onnxsim | onnxslim |\n|---|--:|--:|--:|--:|")
    columns = range(len(rows[0]))
    print(f"| Nodes in all | {' | '.join(str(sum(row[k] for row in rows)) for k in columns)} |")
    print(f"| Models that grew | | {' | '.join(str(sum(row[k] > row[0] for row in rows)) for k in columns[1:])} |")
    fewest = (sum(row[k] == min(row[1:]) for row in rows) for k in columns[1:])
    print(f"| Models with the fewest nodes | | {' | '.join(map(str, fewest))} |\n", flush=True)
