"""Packs what a machine with a GPU needs to check nncv into one archive, which runs wherever it is unpacked.

usage: gpu_bundle.py BUILD_FOLDER [ARCHIVE]
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from libraries import bundle_libraries

ROOT = Path(__file__).resolve().parent.parent
MOST_MEGABYTES = 40
COMPRESSOR = "xz --x86 --lzma2=preset=4,dict=64MiB -T0 --block-size=100MiB"
PROGRAMS = ["bin/nncv", "bin/nncv_tests", "lib/nncv/cuda.so", "lib/nncv/onednn.so"]

# From the folder of models beside the checkout, if it is there.
CASES = [
    "nnp/python-save-lenet",
    "nnp/spresense-audio",
    "onnx/antispoof-int8",
    "onnx/dnsmos-keras",
    "onnx/gtcrn-stream",
    "onnx/loop-small",
    "onnx/nnsplit-bilstm",
    "onnx/qlstm-scan",
    "onnx/tinybert",
    "onnx/yunet-dynamic",
    "paddle/ppocr-cls",
    "paddle/ppocrv3-det",
    "tflite/tiny-resnet-int8",
]


def add_programs(build: Path, bundle: Path) -> None:
    for name in PROGRAMS:
        (bundle / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(build / name, bundle / name)
    bundle_libraries(bundle, Path(os.environ["NNCV_ENV"]))


def add_cases(cases: Path) -> None:
    (cases / "digits").mkdir(parents=True)
    shutil.copy(ROOT / "testdata/digits.onnx", cases / "digits")
    (cases / "digits/case.json").write_text(json.dumps({"model": "digits.onnx"}))
    for source in (ROOT.parent / "shared/models" / name for name in CASES):
        if not source.exists():
            print(f"{source} is missing, and is left out", file=sys.stderr)
            continue
        (cases / source.name).mkdir()
        for file in source.iterdir():
            shutil.copyfile(file, cases / source.name / file.name)


def main() -> None:
    build = Path(sys.argv[1])
    archive = Path(sys.argv[2]) if len(sys.argv) > 2 else build.parent / "nncv-gpu.tar.xz"
    if not (build / "lib/nncv/cuda.so").exists():
        sys.exit("The CUDA plug-in was not built: it needs the CUDA toolkit and cuDNN 9.")

    with tempfile.TemporaryDirectory() as scratch:
        bundle = Path(scratch) / "nncv-gpu"
        shutil.copytree(ROOT / "tools/gpu", bundle, ignore=shutil.ignore_patterns("__pycache__"))
        add_programs(build, bundle)
        add_cases(bundle / "cases")
        subprocess.run(["tar", "-C", scratch, "-I", COMPRESSOR, "-cf", archive.resolve(), bundle.name], check=True)

    megabytes = archive.stat().st_size / 1e6
    print(f"{archive}: {megabytes:.1f} MB. Unpack it, and start nncv-gpu/run.")
    if megabytes >= MOST_MEGABYTES:
        sys.exit(f"It must stay under {MOST_MEGABYTES} MB.")


if __name__ == "__main__":
    main()
