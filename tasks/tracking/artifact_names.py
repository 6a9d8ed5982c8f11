"""What a run keeps among its artifacts."""

WEIGHTS = "weights"  # the folder of the trained model
RECIPE = "recipe.yaml"
CORPUS = "corpus.json"
EVALUATION = "evaluation.json"
SCORES = "test_scores.json"  # each test example's, for the gate
FINDINGS = "findings.json"  # for the report
REPORT = "report.html"
TRIALS = "trials.json"  # of a sweep
