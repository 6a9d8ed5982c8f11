description: GPT-2 fine-tuned on the speeches
source: https://data.millercenter.org/miller_center_speeches.tgz
start_from: hf:openai-community/gpt2
budget:
  minutes: 10
model:
  context: 512
  steering: true
