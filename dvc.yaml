stages:
  data:
    cmd: textcnn stage data
    params: [data.path]
    deps: [model/textcnn/workflows/demo.py]
    outs: [data/demo.tsv]

  prepare:
    cmd: textcnn stage prepare
    params: [data, prepare]
    deps:
      - ${data.path}
      - model/textcnn/workflows/stages.py
      - model/textcnn/data
      - model/textcnn/text
    outs: [data/prepared]

  train:
    cmd: textcnn stage train
    params: [train]
    deps:
      - data/prepared
      - model/textcnn/workflows/stages.py
      - model/textcnn/settings.py
      - model/textcnn/base
      - model/textcnn/data
      - model/textcnn/text
      - model/textcnn/inference
      - model/textcnn/training
    outs: [models/checkpoint.safetensors, reports/training]

  export:
    cmd: textcnn stage export
    params: [export]
    deps:
      - data/prepared
      - models/checkpoint.safetensors
      - model/textcnn/workflows/stages.py
      - model/textcnn/text
      - model/textcnn/inference
      - model/textcnn/evaluation
      - model/textcnn/training
    outs: [models/model.textcnn]

  evaluate:
    cmd: textcnn stage evaluate
    params: [evaluate]
    deps:
      - data/prepared
      - models/model.textcnn
      - model/textcnn/workflows/stages.py
      - model/textcnn/inference
      - model/textcnn/evaluation
      - model/textcnn/curation/learning_curve.py
    outs: [reports/test]

  drift:
    cmd: textcnn stage drift
    params: [drift]
    deps:
      - ${drift.path}
      - models/model.textcnn
      - model/textcnn/inference
      - monitoring/textcnn_monitoring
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
