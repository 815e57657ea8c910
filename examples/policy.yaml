name: smb-pd
recipe:
  learner: {kind: logistic, params: {C: 0.03}}
  calibration: none
  lever: {kind: ipw}
