drift: {en: "Drift.", zh: 发现漂移。}
no_drift: {en: "No drift in the texts.", zh: 文本没有漂移。}
nothing_to_do: {en: "No drift: nothing to do.", zh: 没有漂移，无需处理。}
not_measured:
  en: "{title} has not been measured, so the target of {target:.1%} may not hold. Label the spot checks, and load them with textcnn feedback."
  zh: "{title}尚未测量，不知道是否达到 {target:.1%} 的目标。请标注抽检文本，再用 textcnn feedback 导入。"
perhaps_missed:
  en: "{title} is {share.value:.1%} against a target of {share.usual:.1%}, which may be chance. More labels will tell."
  zh: "{title}为 {share.value:.1%}，目标是 {share.usual:.1%}，差距可能出于偶然。标签更多时才能判断。"
too_few_labels:
  en: "{title} rests on only {rows} {rows:label|labels}, which cannot show that its target is met."
  zh: "{title}只依据 {rows} 条标签，还不足以说明达到了目标。"
targets_unknown:
  en: "The targets of the serving version are not known. Give its registry with --registry."
  zh: 不知道线上版本的目标。请用 --registry 指定其仓库。
not_answered:
  en: "No verdict: {version} is serving after a rollback, and has answered no recent text."
  zh: "无法判断：回滚后由 {version} 提供服务，它近期还没有处理过文本。"
windows_drifted: {en: "{drifted} of {all} windows have drifted.", zh: "{all} 个时段中有 {drifted} 个发现漂移。"}
no_model:
  en: "No verdict: {rows:,} {rows:text was|texts were} answered by the model {versions}, which is not at hand. Give its registry with --registry, or run drift once with that model."
  zh: "无法判断：这 {rows:,} 条文本由模型 {versions} 作答，但找不到该模型。请用 --registry 指定其仓库，或用该模型运行一次 drift。"
unmeasured:
  en: "No verdict: {window.unmeasured:,} of {window.rows:,} rows could not be measured. The collector had another model than {window.version}, and with --no-text there is no text to measure again. Let the collector follow the registry."
  zh: "无法判断：{window.rows:,} 条中有 {window.unmeasured:,} 条无法测量。收集器用的不是模型 {window.version}，又因 --no-text 没有保留文本。请让收集器跟随模型仓库。"
too_few:
  en: "No verdict: {rows} rows, where it takes {least}. With little traffic, use --by week."
  zh: "无法判断：只有 {rows} 条文本，至少需要 {least} 条。流量较小时，请使用 --by week。"

fix_caller:
  en: "Fix the caller: texts are changed before they reach the model, and retraining won't help."
  zh: 请修复调用方：文本在到达模型之前就被改动了，重新训练无济于事。
fix_caller_first:
  en: "Fix the caller first: texts are changed before they reach the model. Then run drift again, to see which of the other causes remain."
  zh: 请先修复调用方：文本在到达模型之前就被改动了。之后再运行 drift，看看其他问题是否仍然存在。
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
add_class:
  en: "Teach it the new class: add the labelled texts to the data with textcnn merge, and retrain."
  zh: 出现了新的类别。请用 textcnn merge 把已标注的文本加入数据，再重新训练。
meet_target:
  en: "The model misses its target. Add the labelled texts to the data with textcnn merge, and retrain. Until then, make it stricter with textcnn policy."
  zh: 模型没有达到目标。请用 textcnn merge 把已标注的文本加入数据，再重新训练。在此之前，可用 textcnn policy 提高目标。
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
  en: "Accuracy is {share.value:.1%} (usually {share.usual:.1%})."
  zh: "正确率为 {share.value:.1%}（平时为 {share.usual:.1%}）。"
precision:
  en: "Of {rows:,} accepted answers with a label, {share.value:.1%} are right, against a target of {share.usual:.1%}."
  zh: "有标注的 {rows:,} 条自动通过的结果中，{share.value:.1%} 正确，而目标是 {share.usual:.1%}。"
recall:
  en: "Of {rows:,} texts of {label}, {share.value:.1%} were found, against a target of {share.usual:.1%}."
  zh: "“{label}”的 {rows:,} 条文本中，找出了 {share.value:.1%}，而目标是 {share.usual:.1%}。"
new_class:
  en: "{share.value:.0%} of the labelled texts are of a class that the model lacks: {label}."
  zh: "已标注的文本中有 {share.value:.0%} 属于模型没有的类别：{label}。"
served_accuracy:
  en: "{served.labelled_share:.1%} of the texts have a true label. Served accuracy is {served.accuracy:.1%} ({served.accuracy_interval[0]:.1%} to {served.accuracy_interval[1]:.1%})."
  zh: "{served.labelled_share:.1%} 的文本有真实标签。线上正确率为 {served.accuracy:.1%}（{served.accuracy_interval[0]:.1%} 至 {served.accuracy_interval[1]:.1%}）。"
served_picked:
  en: "{served.labelled_share:.1%} of the texts have a true label, but only texts with one decision. So the accuracy is unmeasured."
  zh: "{served.labelled_share:.1%} 的文本有真实标签，但都来自同一种处理结果，因此无法测得正确率。"
served_precision:
  en: "Of the accepted answers, {served.precision:.1%} are right ({served.precision_interval[0]:.1%} to {served.precision_interval[1]:.1%})."
  zh: "自动通过的结果中，{served.precision:.1%} 正确（{served.precision_interval[0]:.1%} 至 {served.precision_interval[1]:.1%}）。"
took_over:
  en: "{time}: {version} took over from {before}."
  zh: "{time}：{version} 接替了 {before}。"
side_by_side:
  en: "{time}: {versions} answered side by side, until {end}."
  zh: "{time}：{versions} 同时提供服务，直到 {end}。"

state_drift: {en: Drift, zh: 发现漂移}
state_not_updated: {en: No recent check, zh: 近期未检查}
state_no_traffic: {en: No recent traffic, zh: 近期没有流量}
state_no_drift: {en: No drift, zh: 没有漂移}
state_no_verdict: {en: No verdict, zh: 无法判断}
state_healthy: {en: Healthy, zh: 健康}
about_not_updated:
  en: "textcnn drift has not been run on this service's log for two days."
  zh: 已有两天没有对这份日志运行 textcnn drift。
about_no_traffic:
  en: "The log has no text from the last two days. Is the traffic reaching it?"
  zh: 日志中没有最近两天的文本。请确认流量是否写入了日志。
about_no_verdict:
  en: "There is no served traffic yet. Run textcnn drift on the folder that the server logs to."
  zh: 还没有线上流量。请对服务器的日志文件夹运行 textcnn drift。
found: {en: "Cause: {kind}.", zh: "原因：{kind}。"}
of_model: {en: "Model: {version}.", zh: "模型：{version}。"}

new_phrases: {en: "New phrases: {phrases}.", zh: "新出现的词语：{phrases}。"}
kind_preprocessing: {en: preprocessing, zh: 预处理}
kind_vocabulary: {en: vocabulary, zh: 新词}
kind_class_mix: {en: class_mix, zh: 类别比例}
kind_confidence: {en: confidence, zh: 把握}
kind_promise: {en: promise, zh: 承诺的目标}
kind_new_class: {en: new_class, zh: 新类别}
back: {en: Back, zh: 返回}
details:
  en: "Evidently's tests follow."
  zh: 以下是 Evidently 的检验，供工程师查看，其界面只有英文。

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
signal_precision: {en: Precision of accepted answers, zh: 自动通过结果的精确率}
signal_recall: {en: "Recall of {label}", zh: "“{label}”的召回率"}
signal_new_class: {en: Texts of a class that the model lacks, zh: 属于模型没有的类别}

page_title: {en: Model health, zh: 模型健康状况}
other_language: {en: 中文, zh: English}
all_names: {en: All services, zh: 全部服务}
no_names: {en: No windows yet, zh: 还没有数据}
no_names_hint: {en: "Run textcnn drift with this workspace, and reload.", zh: 请用这个工作区运行 textcnn drift，然后刷新。}
not_found: {en: "This workspace has no such service, file test or window.", zh: 工作区中没有这个服务、文件测试或时段。}
damaged:
  en: "{count:,} {count:file is|files are} damaged, and left out: {files}. Run textcnn drift again to rebuild the windows that are still in the log."
  zh: "有 {count:,} 个文件已损坏，未予显示：{files}。再次运行 textcnn drift，可重建日志中仍有的时段。"
since: {en: "{state} since {day}", zh: "{state}（自 {day} 起）"}
last_verdict: {en: "The last verdict was: {verdict}", zh: "最近一次的结论是：{verdict}"}
new_labels:
  en: "True labels have come since the last check. Run textcnn drift to count them."
  zh: 上次检查之后又收到了真实标签。请运行 textcnn drift，把它们计入。
figure_model: {en: Model, zh: 模型}
figure_accuracy: {en: Served accuracy, zh: 线上正确率}
figure_precision: {en: Precision of accepted, zh: 自动通过的精确率}
target: {en: "target {target:.1%}", zh: "目标 {target:.1%}"}
figure_automated: {en: Automated, zh: 自动处理比例}
figure_day: {en: Traffic in the newest day, zh: 最近一天的流量}
figure_week: {en: Traffic in the newest week, zh: 最近一周的流量}
figure_newest: {en: Newest text, zh: 最新文本}
figure_updated: {en: Last checked, zh: 上次检查}
texts: {en: "{rows:,} {rows:text|texts}", zh: "{rows:,} 条"}
unmeasured_figure: {en: not measured, zh: 未测量}
needs_feedback: {en: "It takes true labels: textcnn feedback", zh: 需要真实标签：textcnn feedback}
interval: {en: "{ends[0]:.1%} to {ends[1]:.1%}", zh: "{ends[0]:.1%} 至 {ends[1]:.1%}"}
labels_since: {en: "{rows:,} {rows:label|labels} since {day}", zh: "{day} 以来的 {rows:,} 条标签"}
changes: {en: Changes of version, zh: 版本变更}
earlier_changes: {en: "{count:,} earlier", zh: "更早的 {count:,} 次"}
timeline: {en: Traffic and verdicts, zh: 流量与结论}
timeline_hint:
  en: "Green is healthy, striped red is drift, and grey has no verdict. A dashed line is a change of version."
  zh: 绿色为健康，红色斜纹为漂移，灰色为无法判断。虚线表示版本变更。
normal_band: {en: "The pale band is normal.", zh: 浅色区域为正常范围。}
chart_precision: {en: Precision, zh: 精确率}
hint_precision: {en: "Of the accepted answers with a true label. The thin line is the target.", zh: 依据有真实标签的自动通过结果。细线为目标。}
chart_accuracy: {en: Accuracy, zh: 正确率}
hint_accuracy: {en: "Of all answers, estimated from those with a true label.", zh: 全部结果的正确率，由有真实标签的部分估计。}
chart_automated: {en: Automated, zh: 自动处理比例}
hint_automated: {en: "The share of answers that were accepted.", zh: 自动通过的结果所占的比例。}
chart_altered: {en: Altered texts, zh: 被改动的文本}
hint_altered: {en: "Garbled, cut or wrapped beyond chance. Fix the caller.", zh: 乱码、截断或被加上模板。请修复调用方。}
chart_unknown: {en: Unknown tokens, zh: 不认识的字词}
hint_unknown: {en: "If this rises alone, label new data.", zh: 若只有这一项上升，请标注新数据。}
chart_pairs: {en: Unseen pairs of tokens, zh: 没见过的相邻组合}
hint_pairs: {en: "The first sign of a new topic.", zh: 新话题最早的迹象。}
chart_mix: {en: Mix of classes, zh: 类别比例}
hint_mix: {en: "How far the share of any class has moved.", zh: 各类别占比的最大变化。}
chart_confidence: {en: Confidence, zh: 把握}
hint_confidence: {en: "The mean probability of the label.", zh: 所给类别的平均概率。}
windows: {en: Windows, zh: 各时段}
windows_hint: {en: "A date opens that window's report. Days are in {zone}.", zh: "点击日期可查看该时段的报告。日期按 {zone} 时区。"}
earlier_windows: {en: Earlier windows, zh: 更早的时段}
later_windows: {en: Later windows, zh: 较新的时段}
checks: {en: File tests, zh: 文件测试}
checks_hint:
  en: "Files, and other calendars. They are no part of the history, and do not change the health."
  zh: 对文件或按其他周期做的测试。它们不计入历史，也不影响健康状况。
check_of: {en: "Test of {source}", zh: "对 {source} 的测试"}
the_log: {en: earlier runs, zh: 以往的运行}
by_day: {en: by day, zh: 按天}
by_week: {en: by week, zh: 按周}
column_from: {en: From, zh: 日期}
column_source: {en: What, zh: 对象}
column_texts: {en: Texts, zh: 条数}
column_verdict: {en: Verdict, zh: 结论}
column_why: {en: Why, zh: 原因}
