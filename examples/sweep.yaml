recipe:
  learner: {kind: xgboost}
  lever: {kind: ipw}
compare: [{kind: naive}]
replicates: 25
