description: A character-level GPT of Heinrich Heine's Buch der Lieder
source: https://www.gutenberg.org/cache/epub/3498/pg3498.txt
budget:
  minutes: 2
split:
  validation: 0.03
  test: 0.1
tokenizer:
  kind: character
