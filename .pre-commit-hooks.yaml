- id: nncv-check
  name: nncv check
  description: Finds the faults that would keep a neural network from running. Builds nncv when it is first used.
  entry: nncv check --changed
  language: python
  # Models, their weights, and the files of Fluid and of ONNX's external data, which have any name.
  files: '\.(onnx|nnp|nntxt|pdmodel|json|nncv|pb|pbtxt|prototxt|model|pdiparams|h5|protobuf|safetensors|data|onnx_data|bin|weights?|bias|[wb]_\d+)$|(^|/)[^./]+$'
  # nncv spreads the models over the cores itself.
  require_serial: true
