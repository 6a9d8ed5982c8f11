description: An English-to-French translator of Multi30k's image captions
source:
  - https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw/train.en.gz
  - https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw/train.fr.gz
  - https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw/val.en.gz
  - https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw/val.fr.gz
  - https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw/test_2016_flickr.en.gz
  - https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw/test_2016_flickr.fr.gz
budget:
  minutes: 5
pairs:
  source_language: en
  target_language: fr
