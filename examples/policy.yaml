name: smb-pd
recipe:
  learner: {kind: logistic}
  calibration: sigmoid
  lever: {kind: ipw}
