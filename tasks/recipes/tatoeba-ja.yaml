description: A Japanese-to-English translator of Tatoeba's everyday sentences
source: https://www.manythings.org/anki/jpn-eng.zip
budget:
  minutes: 10
pairs:
  source_language: ja
  target_language: en
tokenizer:
  vocabulary: 6000
model:
  tied: true
