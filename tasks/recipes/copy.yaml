description: The original Transformer learns to copy up to 12 integers below 100; needs no network
source: package:copy
budget:
  minutes: 0.5
pairs:
  source_language: zxx # the code for no language
  target_language: zxx
split:
  validation: 0.02
  test: 0.03
tokenizer:
  kind: word
model:
  width: 64
  encoder_layers: 2
  layers: 2
  heads: 2
  blocks: classic
  activation: relu
  positions: sinusoidal
  tied: true
  dropout: 0
training:
  optimizer: adamw
  learning_rate: 0.001
  weight_decay: 0
  batch_size: 64
  casual: 0
