# Every setting. textcnn's docs/settings.md explains each one.
data:
  path: data/demo.tsv  # the labelled rows
  text: null
  label: null
  time: null
  sheet: null
  separator: null
  label_names: null
  class_map: null  # a table of old and new names, if classes have changed
  out_of_scope: null  # the label that means none of the classes
  task: null
  label_separator: null
  container: null
  encoding: null
  header_row: null
  no_header: null

prepare:
  test_share: 0.2

train:
  preset: default
  seed: 0
  device: auto
  validation_share: 0.15
  min_freq: 2
  max_vocabulary: 50000
  token_dropout: 0.0
  imbalance: weights
  clip_norm: 1.0
  max_epochs: 50
  pretrained: null
  teacher: null
  unlabelled: null
  classes: null
  start_from: null
  codes: []  # long numbers that are not personal, and so are not masked
  # Where these are null, the preset decides. The comments give default's value, then classic's.
  context_dim: null  # 256, or 0
  embedding_dim: null  # 64, or 128
  widths: null  # [1, 2, 3], or [3, 4, 5]
  filters: null  # 128, or 256
  dropout: null  # 0.0, or 0.5
  label_smoothing: null  # 0.05, or 0
  adversarial: null  # 0.1, or 0
  average_epochs: null  # 0.7, or 0
  batch_size: null  # null, or 64
  warmup_steps: null  # 30, or 100
  learning_rate: null  # 0.007, or 0.001
  weight_decay: null  # 0.3, or 0
  patience: null  # 2, or 5
  min_delta: null  # 0.004, or 0.0001
  ngram_head: null  # true, or false
  refit: null  # true, or false
  max_size: null  # 3MB, or 20MB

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
  max_automation_loss: 5  # points of the share that is accepted without a person
  protect: {}
  must_pass: {}
  allow_label_removal: false
  allow_dropped_rules: false
  allow_dropped_targets: false
  registry: registry

deploy:
  name: textcnn  # on a cluster

drift:
  path: data/prepared/test.jsonl  # change this to a traffic log, or a file of recent texts
  text: null
  time: null
  by: null
  timezone: null
  last_days: null
