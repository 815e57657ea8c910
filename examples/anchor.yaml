# A sweep: fund a tenth of the declines, and spend their labels in two ways.
recipe:
  learner:
    kind: xgboost
    params: {n_estimators: 80, learning_rate: 0.08, reg_lambda: 10, colsample_bytree: 0.5}
  calibration: none
  lever: {kind: anchor, rate: 0.1}
compare: [{kind: explore, rate: 0.1}]
worlds: [{kind: flat}, {kind: scm}, {kind: nonlinear}]
stop_at_failure: false
