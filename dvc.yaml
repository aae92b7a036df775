# Written by `make compile`, from the template that `textcnn init` uses.
stages:
  data:
    cmd: textcnn stage data
    params: [data.path]
    outs: [data/demo.tsv]

  # This runs every time, and takes a second. It notes what DVC cannot see for itself: the installed
  # textcnn, the files that settings name, and the current model's targets and rules. The
  # other stages rerun only if their note has changed.
  inputs:
    cmd: textcnn stage inputs
    always_changed: true
    outs:
      - data/inputs/code.json
      - data/inputs/prepare.json
      - data/inputs/train.json
      - data/inputs/targets.json

  prepare:
    cmd: textcnn stage prepare
    params: [data, prepare]
    deps:
      - ${data.path}
      - data/inputs/code.json
      - data/inputs/prepare.json
    outs: [data/prepared]

  train:
    cmd: textcnn stage train
    params: [train]
    deps: [data/prepared, data/inputs/code.json, data/inputs/train.json]
    outs: [models/checkpoint.safetensors, reports/training]

  export:
    cmd: textcnn stage export
    params: [export]
    deps:
      - data/prepared
      - data/inputs/code.json
      - data/inputs/targets.json
      - models/checkpoint.safetensors
    outs: [models/model.textcnn]

  evaluate:
    cmd: textcnn stage evaluate
    params: [evaluate]
    deps: [data/prepared, data/inputs/code.json, models/model.textcnn]
    outs: [reports/test]

  drift:
    cmd: textcnn stage drift
    params: [drift]
    deps:
      - ${drift.path}
      - data/inputs/code.json
      - models/model.textcnn
    outs: [reports/drift]

metrics:
  - reports/test/metrics.json

plots:
  - Loss:
      x: step
      x_label: epoch
      y:
        reports/training/plots/metrics/train_loss.tsv: train_loss
        reports/training/plots/metrics/validation_loss.tsv: validation_loss
  - Validation accuracy of the CNN alone:
      x: step
      x_label: epoch
      y:
        reports/training/plots/metrics/validation_accuracy.tsv: validation_accuracy
  - Confusion matrix:
      template: confusion
      x: predicted
      y:
        reports/test/confusion.json: actual
