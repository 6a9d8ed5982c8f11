description: A GPT of the Miller Center's presidential speeches
source: https://data.millercenter.org/miller_center_speeches.tgz
budget:
  minutes: 10
model:
  steering: true
