description: A character-level GPT of Tiny Shakespeare, tested on its last tenth
source: https://raw.githubusercontent.com/karpathy/char-rnn/master/data/tinyshakespeare/input.txt
budget:
  minutes: 2
split:
  validation: 0.02
  test: 0.1
tokenizer:
  kind: character
