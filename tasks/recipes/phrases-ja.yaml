description: 100 model-written Japanese phrases, learnt by heart by the original Transformer; needs no network
source: package:phrases-ja
budget:
  epochs: 150
pairs:
  source_language: ja
  target_language: en
split:
  validation: 0
  test: 0
tokenizer:
  kind: word
model:
  width: 128
  encoder_layers: 2
  layers: 2
  heads: 4
  blocks: classic
  activation: relu
  positions: sinusoidal
  dropout: 0.1
training:
  optimizer: adamw
  learning_rate: 0.002
  weight_decay: 0
  batch_size: 34
  casual: 0.5
