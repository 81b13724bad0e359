"""The graphs of the cases for ONNX Runtime's own ops, written as in `onnx_rows.py`. OP is the name up to its hyphen."""

from __future__ import annotations

import numpy as np

GIVEN = {
    "signed_zero": np.array(-3, np.int8),
    "no_zero": np.array(0, np.uint8),
    "zero_b": np.array(131, np.uint8),
    "ends": np.array([3, 2], np.int32),
    "ends_and_starts": np.array([3, 2, 1, 0], np.int32),
    "padding": np.array([[1, 1, 1], [1, 1, 0]], np.int32),
    "padding_of_5": np.array([[1, 0, 1, 1, 1], [1, 1, 1, 1, 0]], np.int32),
    "pairs_seen": np.array([[[1, 0, 1], [1, 1, 0], [0, 1, 1]], [[1, 1, 1], [0, 0, 0], [0, 0, 1]]], np.int32),
    "last_of_3": np.array([2, 2], np.int32),
    "last_of_6": np.array([5], np.int32),
    "uneven_prompts": np.array([2, 1], np.int32),
    "uneven_pasts": np.array([4, 2], np.int32),
    "two_steps": np.array([2], np.int32),
    "total_3": np.array(3, np.int32),
    "total_5": np.array(5, np.int32),
    "total_6": np.array(6, np.int32),
    "groups_stored": np.arange(32, dtype=np.int32) % 2,
    "sentences": np.array(["The old oak, and an elm.", "a  b", "", "Größe-42 ok"]),
}

ATTENTION = "OP<num_heads = 2{}>(u2x3x8, u8x24, u24{})"
GROUPED = "y, y2, y3 = OP<num_heads = 4, kv_num_heads = 2{}>({})"
PROMPT = 'u2x3x64, u2x3x32, u2x3x32_b, "", "", {}, total_3'
STEP = "u2x1x64, u2x1x32, u2x1x32_b, u2x2x4x16, u2x2x4x16_b, uneven_pasts, total_5"
MORE_PROMPT = "u1x2x64, u1x2x32, u1x2x32_b, u1x2x4x16, u1x2x4x16_b, last_of_6, total_6"
BLOCKS = "y = OP<K = {}, N = 3, bits = {}, block_size = 16>({})"
# ONNX Runtime quantizes the states of each thread's samples together, so the batch is 1.
LSTM = "y, y2, y3 = OP<hidden_size = 2{}>(u4x1x3, c{n}x3x8_stored, c{n}x2x8_stored, {}, s, z, s, z)"
LSTM_SCALES = "s = Mul(p{n}x8, #0.004) z = Sub(c{n}x8, c{n}x8) "
TOKENIZER = 'y = OP<pad_value = "#", {}>(sentences)'

ROWS = {
    # Transformers
    "Attention": "y = " + ATTENTION.format("", ""),
    "Attention-ends": "y = " + ATTENTION.format(", scale = 0.3", ", ends"),
    "Attention-starts": "y = " + ATTENTION.format("", ", ends_and_starts"),
    "Attention-padding": "y = " + ATTENTION.format(", mask_filter_value = -2.0", ', padding, "", u1x2x3x3'),
    "Attention-pairs": "y = " + ATTENTION.format("", ", pairs_seen"),
    "Attention-past": "y, y2 = " + ATTENTION.format(", unidirectional = 1", ", padding_of_5, u2x2x2x2x4"),
    "Attention-widths": "y = OP<num_heads = 2, qkv_hidden_sizes = [4,4,6]>(u2x3x8, u8x14, u14)",
    "MultiHeadAttention": "y = OP<num_heads = 2>(f2x3x8, f2x5x8, f2x5x4, f20, padding_of_5, f2x1x3x5)",
    "MultiHeadAttention-cross": "y = OP<num_heads = 2, scale = 0.2>(f2x3x8, f2x2x5x4, f2x2x5x4_b, f24)",
    "MultiHeadAttention-ends": 'y, y2, y3 = OP<num_heads = 2>(f2x3x8, f2x3x8_b, f2x3x8_c, "", ends)',
    "MultiHeadAttention-past": """y, y2, y3 = OP<num_heads = 2, unidirectional = 1>(
        f2x3x8, f2x3x8_b, f2x3x8_c, "", "", "", f2x2x2x4, f2x2x2x4_b)""",
    "GroupQueryAttention": GROUPED.format("", PROMPT.format("last_of_3")),
    "GroupQueryAttention-padded": GROUPED.format("", PROMPT.format("uneven_prompts")),
    "GroupQueryAttention-packed": GROUPED.format(", softcap = 0.5", 'f2x3x128, "", "", "", "", last_of_3, total_3'),
    "GroupQueryAttention-step": GROUPED.format(", do_rotary = 1", STEP + ", u9x8, u9x8_b"),
    "GroupQueryAttention-window": GROUPED.format(", local_window_size = 2, scale = 0.9", MORE_PROMPT),
    "GroupQueryAttention-positions": GROUPED.format(
        ", do_rotary = 1, rotary_interleaved = 1", MORE_PROMPT + ", u9x8, u9x8_b, i1x2"
    ),
    "GroupQueryAttention-prompt-positions": GROUPED.format(
        ", do_rotary = 1", PROMPT.format("last_of_3") + ", u9x8, u9x8_b, i2x3"
    ),
    "GroupQueryAttention-bias": GROUPED.format("", STEP + ', "", "", "", f2x1x1x5'),
    "GroupQueryAttention-smooth": GROUPED.format(", smooth_softmax = 1", STEP),
    "GroupQueryAttention-sinks": GROUPED.format("", MORE_PROMPT + ', "", "", "", "", f4'),
    "GroupQueryAttention-spare-room": GROUPED.format("", STEP.replace("x4x16", "x7x16")),
    "RotaryEmbedding": "y = OP(f2x3x8, i2x3, u5x2, u5x2_b)",
    "RotaryEmbedding-part": (
        "y = OP<interleaved = 1, num_heads = 2, rotary_embedding_dim = 4>(f2x2x3x6, #[2], u5x2, u5x2_b)"
    ),
    "EmbedLayerNormalization": "y, y2, y3 = OP(k2x3, k2x3_b, f3x4, f5x4, f3x4_b, f4, f4_b, padding)",
    "EmbedLayerNormalization-positions": 'y, y2 = OP<epsilon = 0.1>(k2x3, "", f3x4, f5x4, "", f4, f4_b, "", k1x3)',
    "SkipLayerNormalization": 'y, "", "", y2 = OP<epsilon = 0.1>(f2x3x4, f1x3x4, f4, f4_b, f4_c)',
    "SkipSimplifiedLayerNormalization": 'y, "", "", y2 = OP<epsilon = 0.1>(f2x3x4, f3x4, f4, f4_b)',
    "SimplifiedLayerNormalization": "y = SimplifiedLayerNormalization<axis = 1>(f2x3x4, f3x4)",
    "SimplifiedLayerNormalization-scale": "y, y2 = SimplifiedLayerNormalization<epsilon = 0.1>(f2x3x4, f4)",
    # Fused layers
    "Gelu": "y = OP(f3x5)",
    "BiasGelu": "y = OP(f3x5, f5)",
    "FastGelu": "y = OP(f3x5, f5)",
    "QuickGelu": "y = OP<alpha = 1.2>(f3x5)",
    "FusedConv": """y = OP<activation = "HardSigmoid", activation_params = [0.1,0.4], pads = [1,0,1,0], group = 2>(
        f1x4x3x4, u2x2x3x2, f2, f1x2x3x3)""",
    "FusedConv-clip": 'y = OP<activation = "Clip", activation_params = [-1.0,0.5], strides = [2]>(f1x2x7, u3x2x3)',
    "FusedGemm": 'y = OP<activation = "LeakyRelu", activation_alpha = 0.2, transB = 1, beta = 0.5>(f3x4, f5x4, f5)',
    "FusedMatMul": "y = OP<alpha = 0.5, transB = 1>(f2x3x4, f5x4)",
    "FusedMatMul-batch": "y = OP<transBatchA = 1, transA = 1, transBatchB = 1>(f4x2x3, f4x2x5)",
    # Weights in blocks
    "MatMulNBits": BLOCKS.format(40, 4, 'f2x2x40, q3x3x8_stored, u9, q6_stored, "", f3'),
    "MatMulNBits-2": BLOCKS.format(32, 2, "f2x32, q3x2x4_stored, u3x2"),
    "MatMulNBits-8": BLOCKS.format(32, 8, "u2x32, q3x2x16_stored, u3x2, q3x2_stored"),
    "MatMulNBits-fractions": BLOCKS.format(32, 4, "f2x32, q3x2x8_stored, u3x2, p3x2"),
    "MatMulNBits-groups": BLOCKS.format(32, 4, 'f2x32, q3x2x8_stored, u3x2, "", groups_stored'),
    "GatherBlockQuantized": "y = OP<block_size = 16>(q3x24_stored, i2x2, u3x3, q3x2_stored)",
    "GatherBlockQuantized-8": "y = OP<block_size = 16, bits = 8>(q3x32_stored, k4, u3x2)",
    # Eight bits
    "QuantizeLinear": "y = OP<axis = 0>(f3x5, p3, q3)",
    "DequantizeLinear": "y = OP(c3x5, #0.1, signed_zero)",
    "QLinearAdd": "y = OP(q3x5, #0.11, zero, q5, #0.07, zero_b, #0.13, zero)",
    "QLinearMul": "y = OP(c3x5, #0.011, signed_zero, c3x1, #0.07, signed_zero, #0.13, signed_zero)",
    "QLinearSigmoid": "y = OP(q3x5, #0.031, zero, #0.0043, no_zero)",
    "QLinearLeakyRelu": "y = OP<alpha = 0.3>(c3x5, #0.031, signed_zero, #0.043, signed_zero)",
    "QLinearSoftmax": "y = OP<axis = 1, opset = 13>(q2x3x4, #0.011, zero, #0.00390625, no_zero)",
    "QLinearSoftmax-flat": "y = OP<axis = 1, opset = 11>(q2x3x2, #0.011, zero, #0.00390625, no_zero)",
    "QLinearAveragePool": "y = OP<kernel_shape = [2,2], pads = [1,0,0,1]>(q1x2x3x4, #0.11, zero, #0.13, zero_b)",
    "QLinearGlobalAveragePool": "y = OP<channels_last = 1>(q2x3x3x4, #0.11, zero, #0.03, zero_b)",
    "QLinearConcat": "y = OP<axis = -1>(#0.13, zero, q2x3, #0.11, zero_b, q2x2, #0.13, zero)",
    "QLinearWhere": "y = OP(b3x5, q3x5, #0.11, zero, q5, #0.07, zero_b, #0.13, zero)",
    "QLinearConv": "y = OP<channels_last = 1>(q1x4x4x2, #0.11, zero, q3x2x2x2, #0.003, zero_b, #0.13, zero, w3)",
    "QGemm": "y = OP<transB = 1, alpha = 0.5>(q2x4, #0.011, zero, q3x4, p3, q3, w3)",
    "QGemm-integers": 'y = OP<transA = 1>(q4x2, #0.011, zero, q4x3, #0.02, zero_b, "", #0.03, zero)',
    "DynamicQuantizeMatMul": "y = OP(f2x3x4, q4x5, p5, q5, f5)",
    "MatMulIntegerToFloat": "y = OP(q2x3x4, q4x5, #0.02, p5, zero, q5, f5)",
    "QAttention": """y, y2 = OP<num_heads = 2, unidirectional = 1>(
        q2x3x8, q8x24, u24, #0.004, #0.006, padding_of_5, zero, zero_b, u2x2x2x2x4)""",
    "QEmbedLayerNormalization": """y, y2 = OP(k2x3, k2x3_b, q3x4, q5x4, q3x4_b, q4, q4_b, padding,
        #0.01, #0.02, #0.03, #0.04, #0.05, zero, zero_b, zero, zero_b, zero)""",
    "DynamicQuantizeLSTM": LSTM_SCALES.format(n=1) + LSTM.format("", 'u1x16, "", u1x1x2, u1x1x2_b, u1x6', n=1),
    "DynamicQuantizeLSTM-both-ways": LSTM_SCALES.format(n=2)
    + LSTM.format(', direction = "bidirectional", clip = 0.9', '"", two_steps, "", "", ""', n=2),
    # Text
    "Tokenizer": TOKENIZER.format('mark = 0, mincharnum = 2, tokenexp = "[a-zA-Z0-9_]+"'),
    "Tokenizer-separators": TOKENIZER.format('mark = 1, mincharnum = 1, separators = [" ", "[,.-]"]'),
    "Tokenizer-characters": TOKENIZER.format('mark = 0, mincharnum = 1, separators = [""]'),
}
