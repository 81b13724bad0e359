"""Writes the weights of version-1.nncv, as the safetensors specification lays them out."""

import json
import struct
from pathlib import Path

matrix = struct.pack("<18f", *range(18))
nibbles = struct.pack("18b", *range(-8, 8), 0, 1)
header = {
    "layer/w": {"dtype": "F32", "shape": [2, 9], "data_offsets": [0, len(matrix)]},
    "nibbles": {"dtype": "U8", "shape": [18], "data_offsets": [len(matrix), len(matrix) + len(nibbles)]},
}
text = json.dumps(header).encode()
Path(__file__).with_name("version-1.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + matrix + nibbles)
