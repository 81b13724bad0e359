- id: nncv-check
  name: nncv check
  description: Finds the faults that would keep a neural network from running. Needs nncv on the PATH.
  entry: nncv check
  language: system
  files: '(\.(onnx|nnp|nntxt|pdmodel|nncv)|(^|/)(__model__|predict_net\.pb))$'
  # nncv spreads the models over the cores itself.
  require_serial: true
