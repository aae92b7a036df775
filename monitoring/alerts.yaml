# Prometheus rules. With the Prometheus Operator, use these groups as a PrometheusRule's spec.
groups:
  - name: textcnn
    rules:
      - record: textcnn:texts:rate1h
        expr: sum by (model) (rate(textcnn_predictions_total[1h]))
      - record: textcnn:oov_rate:1h
        expr: sum by (model) (rate(textcnn_oov_rate_sum[1h])) / textcnn:texts:rate1h
      - record: textcnn:review_rate:1h
        expr: (sum by (model) (rate(textcnn_predictions_total{decision="review"}[1h])) or 0 * textcnn:texts:rate1h) / textcnn:texts:rate1h

      # Both compare with the same hour yesterday, and need about 100 texts an hour.
      - alert: TextcnnUnknownTokensRose
        expr: textcnn:oov_rate:1h > 2 * (textcnn:oov_rate:1h offset 1d) + 0.01 and textcnn:texts:rate1h > 0.03
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} gets far more unknown tokens. Run `textcnn drift` for the cause."
      - alert: TextcnnReviewRateRose
        expr: textcnn:review_rate:1h > (textcnn:review_rate:1h offset 1d) + 0.15 and textcnn:texts:rate1h > 0.03
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} sends far more texts to review. Run `textcnn drift` for the cause."
      - alert: TextcnnRequestsFail
        expr: sum by (model) (rate(textcnn_requests_total{status!="200"}[10m])) / sum by (model) (rate(textcnn_requests_total[10m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Over 5% of requests to {{ $labels.model }} are refused. Each answer gives its cause."
      - alert: TextcnnSlow
        expr: histogram_quantile(0.99, sum by (model, le) (rate(textcnn_request_seconds_bucket{verb="predict"}[10m]))) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The slowest 1% of predictions by {{ $labels.model }} take over 100 ms."
      - alert: TextcnnLogIsDropping
        expr: increase(textcnn_log_dropped_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} is not logging traffic. Its disk may be full, or its registry empty."
      - alert: TextcnnCollectorLacksTheModel
        expr: increase(textcnn_collector_events_total{outcome="unknown_version"}[15m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The collector's registry lacks the version that answers. Check its REGISTRY.
      - alert: TextcnnIsDown
        expr: absent(textcnn_model_info)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No textcnn server is being scraped.
      - alert: TextcnnIsBehindRegistry
        expr: textcnn_behind_registry == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} cannot load its registry's current version, and serves an older one."

      # These come from the dashboard, and expect drift to be run at least once a day.
      - alert: TextcnnDrift
        expr: textcnn_drift_cause{kind!~"class_mix|promise"} == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.project }} has drifted ({{ $labels.kind }}). The dashboard says what to do."
      - alert: TextcnnMissesItsPromise
        expr: textcnn_drift_cause{kind="promise"} == 1
        labels: {severity: critical}
        annotations:
          summary: "The true labels show that {{ $labels.project }} clearly misses its precision or recall target."
      - alert: TextcnnMonitorIsQuiet
        expr: textcnn_drift_check_age_seconds > 36 * 3600 or absent(textcnn_drift_check_age_seconds)
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Drift has not been checked for a day and a half, or the dashboard is not being scraped.
      - alert: TextcnnHasNoVerdict
        expr: textcnn_drift_verdict_age_seconds > 3 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.project }} has had no verdict for three days. Is its traffic reaching the log?"
