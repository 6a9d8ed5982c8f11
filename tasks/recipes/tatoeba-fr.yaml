description: A French-to-English translator of Tatoeba's everyday sentences
source: https://www.manythings.org/anki/fra-eng.zip
budget:
  minutes: 10
pairs:
  source_language: fr
  target_language: en
tokenizer:
  vocabulary: 12000
model:
  tied: true
