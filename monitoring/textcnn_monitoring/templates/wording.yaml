drift: {en: "Drift.", zh: 发现漂移。}
no_drift: {en: "No drift: nothing to do.", zh: 没有漂移，无需处理。}
no_model:
  en: "No verdict: {rows:,} {rows:text was|texts were} answered by the model {versions}, which is not at hand. Give its registry with --registry, or run drift once with that model."
  zh: "无法判断：这 {rows:,} 条文本由模型 {versions} 作答，但找不到该模型。请用 --registry 指定其仓库，或用该模型运行一次 drift。"
unmeasured:
  en: "No verdict: {unmeasured:,} of {rows:,} rows could not be measured. The collector had another model than {version}, and with --no-text there is no text to measure again. Let the collector follow the registry."
  zh: "无法判断：{rows:,} 条中有 {unmeasured:,} 条无法测量。收集器用的不是模型 {version}，又因 --no-text 没有保留文本。请让收集器跟随模型仓库。"
too_few:
  en: "No verdict: {rows} rows, where it takes {least}. With little traffic, use --by week."
  zh: "无法判断：只有 {rows} 条文本，至少需要 {least} 条。流量较小时，请使用 --by week。"

fix_caller:
  en: "Fix the caller: texts are changed before they reach the model, and retraining won't help."
  zh: 请修复调用方：文本在到达模型之前就被改动了，重新训练无济于事。
add_rows:
  en: "Add these labelled rows to the training data, and retrain: people are writing about something new."
  zh: 用户在谈论新的话题。请把这些已标注的文本加入训练数据，再重新训练。
label_new:
  en: "Label new data: people are writing about something new."
  zh: 用户在谈论新的话题，请标注新数据。
start_review: {en: "Start with: textcnn review", zh: 第一步：textcnn review}
no_text:
  en: "This log has no text to label, so first log some: serve without --no-text, or collect with --keep-text."
  zh: 这份日志没有保留文本，请先收集一些：serve 去掉 --no-text，或给 collect 加上 --keep-text。
only_mix:
  en: "The texts look familiar and only their mix has moved, so the model needs no change."
  zh: 文本内容并不陌生，只是各类别的比例变了，模型无需改动。
accuracy_fell:
  en: "Accuracy has fallen. Check these labels, and retrain with these rows added."
  zh: 正确率下降了。请核对这些标注，并把这些文本加入后重新训练。
accuracy_held:
  en: "Confidence is down, but the labelled rows show no fall in accuracy."
  zh: 模型的把握下降了，但从已标注的文本看，正确率没有下降。
less_sure:
  en: "The model is less sure than usual, and accuracy may have fallen."
  zh: 模型的把握低于平时，正确率可能已经下降。
label_sample:
  en: "Label a sample, to see whether accuracy has fallen: textcnn review"
  zh: 请抽样标注，看看正确率是否下降：textcnn review

mojibake:
  en: "{now:.0%} of texts are garbled, as if decoded with the wrong character set (usually {usual:.0%})."
  zh: "{now:.0%} 的文本是乱码，像是用错了字符集（平时为 {usual:.0%}）。"
html:
  en: "{now:.0%} of texts hold HTML tags or entities (usually {usual:.0%})."
  zh: "{now:.0%} 的文本含有 HTML 标签或实体（平时为 {usual:.0%}）。"
url_escapes:
  en: "{now:.0%} of texts hold URL escapes such as %E4 or %20 (usually {usual:.0%})."
  zh: "{now:.0%} 的文本含有 %E4、%20 之类的 URL 转义（平时为 {usual:.0%}）。"
backslash_escapes:
  en: '{now:.0%} of texts hold \u escapes, as if JSON had been encoded twice (usually {usual:.0%}).'
  zh: '{now:.0%} 的文本含有 \u 转义，像是 JSON 被编码了两次（平时为 {usual:.0%}）。'
empty:
  en: "{now:.0%} of texts are empty (usually {usual:.0%})."
  zh: "{now:.0%} 的文本为空（平时为 {usual:.0%}）。"
script:
  en: "{now:.0%} of texts are mainly in {script} script (usually {usual:.0%})."
  zh: "{now:.0%} 的文本主要使用 {script} 文字（平时为 {usual:.0%}）。"
no_letters:
  en: "{now:.0%} of texts have no letters (usually {usual:.0%})."
  zh: "{now:.0%} 的文本没有任何文字（平时为 {usual:.0%}）。"
opening:
  en: "{now:.0%} of texts begin with the same words, as if a template were added (usually {usual:.0%})."
  zh: "{now:.0%} 的文本开头相同，像是被加上了模板（平时为 {usual:.0%}）。"
closing:
  en: "{now:.0%} of texts end with the same words, as if a template were added (usually {usual:.0%})."
  zh: "{now:.0%} 的文本结尾相同，像是被加上了模板（平时为 {usual:.0%}）。"
truncation:
  en: "{now:.0%} of texts stop at about {limit} characters, as if they were cut (usually {usual:.0%})."
  zh: "{now:.0%} 的文本在约 {limit} 字处结束，像是被截断了（平时为 {usual:.0%}）。"
length:
  en: "Texts are {factor:.1f} times their usual length, as if another field were sent."
  zh: "文本长度是平时的 {factor:.1f} 倍，像是传错了字段。"
new_words:
  en: "Unknown tokens are {tokens.value:.1%} (usually {tokens.usual:.1%}), and unseen pairs of tokens {pairs.value:.1%} (usually {pairs.usual:.1%})."
  zh: "不认识的字词占 {tokens.value:.1%}（平时为 {tokens.usual:.1%}），没见过的相邻组合占 {pairs.value:.1%}（平时为 {pairs.usual:.1%}）。"
of_predictions: {en: "Of the predictions,", zh: 在预测结果中，}
class_share:
  en: "{label} is {share.value:.1%} (usually {share.usual:.1%});"
  zh: "“{label}”占 {share.value:.1%}（平时为 {share.usual:.1%}）；"
last_class_share:
  en: "{label} is {share.value:.1%} (usually {share.usual:.1%})."
  zh: "“{label}”占 {share.value:.1%}（平时为 {share.usual:.1%}）。"
confidence:
  en: "Mean confidence is {mean.value:.1%} (usually {mean.usual:.1%})."
  zh: "平均把握为 {mean.value:.1%}（平时为 {mean.usual:.1%}）。"
accuracy:
  en: "Mean accuracy is {mean.value:.1%} (usually {mean.usual:.1%})."
  zh: "正确率为 {mean.value:.1%}（平时为 {mean.usual:.1%}）。"

subtitle: {en: "{rows:,} {rows:text|texts} · model {version}", zh: "{rows:,} 条文本 · 模型 {version}"}
new_phrases: {en: "New phrases: {phrases}.", zh: "新出现的词语：{phrases}。"}
kind_preprocessing: {en: preprocessing, zh: 预处理}
kind_vocabulary: {en: vocabulary, zh: 新词}
kind_class_mix: {en: class_mix, zh: 类别比例}
kind_confidence: {en: confidence, zh: 把握}
details:
  en: "Evidently's figures and tests follow."
  zh: 以下是 Evidently 的指标和检验，供工程师查看，其界面只有英文。

column_signal: {en: Signal, zh: 指标}
column_now: {en: Now, zh: 当前}
column_usually: {en: Usually, zh: 平时}
in_range: {en: normal, zh: 正常}
out_of_range: {en: out of range, zh: 异常}
signal_class: {en: "Share of {label}", zh: "“{label}”的占比"}
signal_mojibake: {en: Garbled texts, zh: 乱码}
signal_html: {en: Texts with HTML, zh: 含 HTML}
signal_url_escapes: {en: Texts with URL escapes, zh: 含 URL 转义}
signal_backslash_escapes: {en: Texts with backslash escapes, zh: 含反斜杠转义}
signal_empty: {en: Empty texts, zh: 空文本}
signal_script: {en: Texts in one script, zh: 使用同一种文字}
signal_template: {en: Texts with the same start or end, zh: 开头或结尾相同}
signal_truncation: {en: Texts that stop at one length, zh: 在同一长度结束}
signal_oov_rate: {en: Unknown tokens, zh: 不认识的字词}
signal_unseen_bigram_rate: {en: Unseen pairs of tokens, zh: 没见过的相邻组合}
signal_emerging_phrases: {en: Texts with a new phrase, zh: 含新词语}
signal_log2_length: {en: Typical length in tokens, zh: 典型长度（字词数）}
signal_confidence: {en: Confidence, zh: 把握}
signal_accuracy: {en: Accuracy, zh: 正确率}
