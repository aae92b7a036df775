# Every setting. textcnn's docs/settings.md explains each one.
data:
  path: data/demo.tsv  # the labelled rows
  text: null
  label: null
  time: null
  sheet: null
  separator: null
  label_names: null
  task: null
  label_separator: null

prepare:
  test_share: 0.2

train:
  preset: default
  seed: 0
  device: auto
  validation_share: 0.15
  min_freq: 2
  max_vocabulary: 50000
  context_dim: 256
  embedding_dim: 64
  widths: [1, 2, 3]
  filters: 128
  dropout: 0.0
  token_dropout: 0.0
  label_smoothing: 0.05
  adversarial: 0.1
  average_epochs: 1.0
  imbalance: weights
  batch_size: 64
  learning_rate: 0.003
  weight_decay: 0.3
  warmup_steps: 100
  clip_norm: 1.0
  max_epochs: 50
  patience: 3
  min_delta: 0.002
  ngram_head: true
  refit: true
  max_size: 3MB
  pretrained: null
  teacher: null
  unlabelled: null
  start_from: null

export:
  max_quantisation_loss: 0.5
  precision: null
  recall: {}
  threshold: {}
  keep_in_scope: null
  rules: null  # a table of phrases that overrule the model
  keep_rules: true
  keep_targets: true

evaluate:
  language: auto
  learning_curve: false

gate:
  floor: 0.5
  protect: {}
  must_pass: {}
  allow_label_removal: false
  allow_dropped_rules: false
  allow_dropped_targets: false
  registry: registry

drift:
  path: data/prepared/test.jsonl  # change this to a traffic log, or a file of recent texts
  text: null
  time: null
  by: null
  timezone: null
  last_days: null
