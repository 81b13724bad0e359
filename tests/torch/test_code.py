"""Trains and exports the PyTorch code that nncv writes.

It needs torch, torchvision, transformers, safetensors, onnxscript and onnxruntime. $NNCV is the program, and `ruff`
must be on the path.
"""

import os
import runpy
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import onnx
import onnx.parser
import onnxruntime
import torch
import torchvision
import transformers
from safetensors.torch import save_file

DIGITS = Path(__file__).resolve().parents[2] / "testdata/digits.onnx"


class Encoder(torch.nn.Module):
    def __init__(self):
        super().__init__()
        sizes = {"hidden_size": 64, "num_attention_heads": 4, "intermediate_size": 128, "num_hidden_layers": 12}
        self.bert = transformers.BertModel(transformers.BertConfig(vocab_size=100, **sizes))

    def forward(self, ids, mask):
        return self.bert(ids, mask).pooler_output


class Packed(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = torch.nn.LSTM(8, 16, num_layers=2, bidirectional=True)

    def forward(self, x, lengths):
        rnn = torch.nn.utils.rnn
        return rnn.pad_packed_sequence(self.lstm(rnn.pack_padded_sequence(x, lengths))[0])[0]


def seeded(module):
    """Exporters merge weights that are equal, and drop those that do nothing."""
    torch.manual_seed(0)
    with torch.no_grad():
        for parameter in module.parameters():
            parameter += 0.02 * torch.randn_like(parameter)
    return module.eval()


def sentences(count, length):
    return torch.randint(100, (count, length)), (torch.arange(length) < length - torch.arange(count)[:, None]).long()


class WrittenCode(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def nncv(self, *words):
        return subprocess.run(
            [os.environ["NNCV"], *map(str, words)], capture_output=True, text=True, check=False, cwd=self.folder
        )

    def revived(self, source):
        done = self.nncv("convert", source, "model.py", "--judge", sys.executable)
        self.assertRegex(done.stdout, "verified.* in torch", done.stderr)
        subprocess.run(["ruff", "check", "--isolated", "--no-cache", "--quiet", self.folder / "model.py"], check=True)
        return runpy.run_path(str(self.folder / "model.py"))["load"]()

    def check_round_trip(self, original, example, others, axes, **exporting):
        names = [f"input{k}" for k in range(len(example))]
        torch.onnx.export(
            original,
            example,
            self.folder / "source.onnx",
            input_names=names,
            dynamic_axes=dict.fromkeys(names, axes),
            **exporting,
        )
        model = self.revived("source.onnx")
        self.assertLessEqual(len((self.folder / "model.py").read_text().splitlines()), 150)
        expected = original(*others).detach()
        torch.testing.assert_close(model(*others), expected, rtol=1e-3, atol=1e-4)

        free = dict.fromkeys(axes, torch.export.Dim.DYNAMIC)
        torch.onnx.export(
            model,
            example,
            self.folder / "again.onnx",
            input_names=names,
            dynamic_shapes=[free] * len(names),
            verbose=False,
        )
        (again,) = onnxruntime.InferenceSession(self.folder / "again.onnx").run(
            None, {name: x.numpy() for name, x in zip(names, others, strict=True)}
        )
        torch.testing.assert_close(torch.from_numpy(again), expected, rtol=1e-3, atol=1e-4)

        self.assertEqual(*(sum(weight.numel() for weight in module.parameters()) for module in (model, original)))
        before = model.train()(*others).square().mean()
        before.backward()
        self.assertEqual(
            [name for name, weight in model.named_parameters() if weight.grad is None or not weight.grad.any()], []
        )
        torch.optim.SGD(model.parameters(), 1e-3).step()
        self.assertLess(model(*others).square().mean(), before)

    def test_resnet18(self):
        images = [(torch.randn(count, 3, 64, 64),) for count in (2, 3)]
        self.check_round_trip(
            seeded(torchvision.models.resnet18()), *images, {0: "batch"}, dynamo=False, do_constant_folding=False
        )

    def test_bert(self):
        self.check_round_trip(
            seeded(Encoder()), sentences(2, 7), sentences(3, 11), {0: "batch", 1: "length"}, dynamo=False
        )

    def test_no_name_becomes_code(self):
        model, evil = onnx.load(DIGITS), '"""\nimport os; os._exit(9) #\\'
        for name, value in zip(("self", evil), (model.graph.input[0], model.graph.output[0]), strict=True):
            for node in model.graph.node:
                for names in (node.input, node.output):
                    names[:] = [name if old == value.name else old for old in names]
            value.name = name
            value.type.tensor_type.shape.dim[0].dim_param = evil
        for k, node in enumerate(model.graph.node):
            node.name = f"/{['forward', 'class', evil, 'F'][k % 4]}/{k}"
        onnx.save(model, self.folder / "odd.onnx")
        self.revived("odd.onnx")

    def test_trained_weights_are_not_replaced(self):
        model = self.revived(DIGITS)
        self.assertEqual(self.nncv("convert", DIGITS, "model.py", "--no-verify").returncode, 0)
        save_file({key: value + 1 for key, value in model.state_dict().items()}, self.folder / "model.safetensors")
        trained = (self.folder / "model.safetensors").read_bytes()
        self.assertEqual(self.nncv("convert", DIGITS, "model.py", "--no-verify").returncode, 2)
        self.assertEqual((self.folder / "model.safetensors").read_bytes(), trained)

    def test_holds_for_empty_axes_and_for_those_that_only_share_a_symbol(self):
        graph = """g (float[S] x, float[S] m) => (float[?] y) <int64[1] zero = {0}, int64[1] back = {-1}> {
            length = Shape(m)  head = Slice(x, zero, length)  all = Shape(x)  last = Slice(x, back, all)
            y = Concat<axis = 0>(head, last) }"""
        onnx.save(onnx.parser.parse_model('<ir_version: 10, opset_import: ["": 21]>' + graph), self.folder / "m.onnx")
        model = self.revived("m.onnx")
        self.assertEqual(model(torch.arange(4.0), torch.zeros(2)).tolist(), [0, 1, 3])
        self.assertEqual(model(torch.zeros(0), torch.zeros(0)).tolist(), [])

    def test_collects_the_steps_of_loops_that_become_blocks(self):
        torch.manual_seed(0)
        source, steps = Packed().eval(), (torch.randn(5, 3, 8), torch.tensor([5, 4, 2]))
        torch.onnx.export(source, steps, self.folder / "m.onnx", dynamo=False, input_names=["x", "lengths"])
        self.assertEqual(self.nncv("convert", "m.onnx", "model.py", "--no-verify").returncode, 0)
        torch.testing.assert_close(runpy.run_path(str(self.folder / "model.py"))["load"]()(*steps), source(*steps))


if __name__ == "__main__":
    unittest.main()
