description: SmolLM2-135M tuned on the speeches; the best text
source: https://data.millercenter.org/miller_center_speeches.tgz
start_from: hf:HuggingFaceTB/SmolLM2-135M
budget:
  minutes: 10
model:
  steering: true
