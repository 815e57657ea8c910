name: smb-pd
recipe:
  learner:
    kind: sklearn-gbm
    params: {max_iter: 40, learning_rate: 0.12, l2_regularization: 20, max_features: 0.5}
  calibration: none
  lever: {kind: incumbent-score}
