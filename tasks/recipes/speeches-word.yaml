description: The classic word-level model of the speeches, with 1.1 million parameters
source: https://data.millercenter.org/miller_center_speeches.tgz
budget:
  minutes: 2
tokenizer:
  kind: word
  vocabulary: 16000
model:
  width: 32
  feed_forward: 128
  layers: 4
  heads: 2
  context: 64
  blocks: classic
  activation: relu
  positions: sinusoidal
  steering: true
training:
  optimizer: adamw
  learning_rate: 0.012
  batch_size: 32
