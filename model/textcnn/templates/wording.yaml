title: {en: "How well does the classifier work?", zh: 这个分类器效果如何？}
subtitle:
  en: "Measured on {rows:,} labelled {rows:text|texts} in {classes} classes · model {version}"
  zh: "在 {rows:,} 条已标注文本、{classes} 个类别上测得 · 模型 {version}"
set_aside_model_labelled:
  en: "{rows:,} {rows:row is|rows are} set aside because a model gave the label."
  zh: "有 {rows:,} 条文本的类别由模型给出，未计入。"
set_aside_trained_on:
  en: "{rows:,} {rows:row is|rows are} set aside because a model under test trained on {rows:it|them}."
  zh: "有 {rows:,} 条文本参与过训练，未计入。"
set_aside_near_copy:
  en: "{rows:,} {rows:row is|rows are} set aside as {rows:a near-copy|near-copies} of training rows."
  zh: "有 {rows:,} 条文本与训练文本几乎相同，未计入。"
set_aside_picked:
  en: "{rows:,} {rows:row is|rows are} set aside because {rows:it was|they were} not sampled at random."
  zh: "有 {rows:,} 条文本不是随机抽样得到的，未计入。"
cross_validated:
  en: "{rows:,} of these rows are traffic that the model has learnt, so they are scored by cross-validation. If they also set its thresholds, the precision on them is somewhat too high."
  zh: "其中 {rows:,} 条是模型已学习过的线上文本，因此按交叉验证计分。如果阈值也是用它们设定的，这里的精确率会略微偏高。"
weighted:
  en: Each share is weighted, so that these rows stand for the traffic. Counts of rows are not.
  zh: 各项比例已按抽样权重计算，以代表线上流量；条数未加权。
rests_on_traffic:
  en: "The thresholds rest on {rows:,} random texts from traffic."
  zh: "阈值依据 {rows:,} 条随机抽取的线上文本设定。"
rests_on_training_file:
  en: "The thresholds are a first guess. They rest on {rows:,} rows of the training file, and not yet on traffic."
  zh: "阈值只是初步估计：依据的是训练文件中的 {rows:,} 条文本，还不是线上文本。"
rests_on_other_file:
  en: "The thresholds are a first guess. They rest on {rows:,} rows that are not marked as a random sample of traffic."
  zh: "阈值只是初步估计：依据的 {rows:,} 条文本未标明是线上文本的随机样本。"
rests_on_unrecorded:
  en: "The thresholds are a first guess. They rest on rows that were not recorded as a sample of traffic."
  zh: 阈值只是初步估计：没有记录表明它依据的是线上文本的样本。
stand_in:
  en: "The model has learnt the newest rows too. So these figures are those of a stand-in, trained in the same way without the test rows."
  zh: 该模型也学习了最新的数据。因此这里的数字来自一个替身模型：训练方法相同，但不含测试文本。
few_groups:
  en: "There {groups:is|are} only {groups:,} different {groups:text|texts}, so the figures are rough. About 100 give the accuracy within ten points."
  zh: "不同的文本只有 {groups:,} 条，数字仅供参考。约 100 条才能把正确率的误差控制在十个百分点以内。"
unmeasured:
  en: "Nothing was measured, so the model stays unmeasured. Bring about 100 ordinary rows that people labelled, and that the model has not trained on."
  zh: "没有可用于测量的文本。请提供约 100 条经人工标注、且未参与训练的普通文本。"
baseline_seen:
  en: "The linear baseline was fitted on {seen:,} of these rows, so its figures are too good."
  zh: "线性模型训练时用到了其中 {seen:,} 条文本，因此它的数字偏高。"
unknown_labels:
  en: "The model has no class {labels}: {rows:,} {rows:row counts|rows count} as wrong for that."
  zh: "模型没有这些类别：{labels}。相应的 {rows:,} 条文本都算作错误。"
no_label:
  en: "{rows:,} {rows:text|texts} got no label, because the model knows nothing in {rows:it|them}. That counts as wrong."
  zh: "有 {rows:,} 条文本没有得到类别，因为其中没有模型认识的字词。它们都算作错误。"
absent_labels:
  en: "No rows of {labels}: macro-F1 leaves those classes out."
  zh: "这批文本中没有这些类别：{labels}。宏平均 F1 不包含它们。"
misses_precision_clearly:
  en: "The model misses its target on these rows: {reached:.1%} of its accepted answers are right, and it was set for {target:.1%}."
  zh: "模型在这批文本上未达到目标：自动处理的结果有 {reached:.1%} 正确，而目标是 {target:.1%}。"
misses_precision_narrowly:
  en: "{reached:.1%} of the accepted answers are right, which misses the target of {target:.1%}. Chance could explain a gap this small."
  zh: "自动处理的结果有 {reached:.1%} 正确，未达到 {target:.1%} 的目标。差距较小，可能是偶然。"
misses_recall_clearly:
  en: "The model misses its target on these rows: it finds {reached:.1%} of “{label}”, and it was set for {target:.1%}."
  zh: "模型在这批文本上未达到目标：“{label}”的召回率为 {reached:.1%}，而目标是 {target:.1%}。"
misses_recall_narrowly:
  en: "The model finds {reached:.1%} of “{label}”, which misses the target of {target:.1%}. Chance could explain a gap this small."
  zh: "“{label}”的召回率为 {reached:.1%}，未达到 {target:.1%} 的目标。差距较小，可能是偶然。"
target_precision:
  en: "Its target is that {target:.1%} of the accepted answers are right."
  zh: "模型的目标是：自动处理的结果有 {target:.1%} 正确。"
target_recall:
  en: "It is set to find {target:.1%} of “{label}”."
  zh: "模型的目标是：“{label}”的召回率达到 {target:.1%}。"
tile_accuracy: {en: of texts get the right label, zh: 的文本分类正确}
tile_f1: {en: "macro-F1, where each class counts equally", zh: 宏平均 F1（各类别同等重要）}
tile_baseline: {en: macro-F1 of a standard linear model, zh: 常规线性模型的宏平均 F1}
tile_automated: {en: "skip a person under the model's thresholds, with {precision} of those right", zh: "的文本按模型的阈值无需人工，其中 {precision} 正确"}
tile_automated_few:
  en: "skip a person. That is {rows:,} {rows:text|texts}: too few to say how often they are right"
  zh: "的文本无需人工，只有 {rows:,} 条，不足以判断其正确率"
tile_no_thresholds:
  en: "skip a person, as the model has no thresholds. {precision} of those are right"
  zh: "的文本不经人工（模型未设阈值），其中 {precision} 正确"
summary: {en: In short, zh: 结论}
summary_accuracy:
  en: "Of every 100 texts, about {right:.0f} get the right label. On similar texts, expect between {low:.0%} and {high:.0%}."
  zh: "每 100 条文本中约有 {right:.0f} 条分类正确。在同类文本上，正确率预计在 {low:.0%} 到 {high:.0%} 之间。"
tile_all_labels: {en: "of texts get all their labels, and no other", zh: 的文本所有类别全部正确}
summary_all_labels:
  en: "Of every 100 texts, about {right:.0f} get exactly their labels. On similar texts, expect between {low:.0%} and {high:.0%}. Counted label by label, micro-F1 is {micro:.1%}."
  zh: "每 100 条文本中约有 {right:.0f} 条的类别完全正确。在同类文本上，这一比例预计在 {low:.0%} 到 {high:.0%} 之间。按单个类别计，微平均 F1 为 {micro:.1%}。"
summary_level:
  en: "At level {level} of the tree, micro-F1 is {micro:.1%} and macro-F1 is {macro:.1%}."
  zh: "只看第 {level} 级分类时，微平均 F1 为 {micro:.1%}，宏平均 F1 为 {macro:.1%}。"
summary_by_parent:
  en: "For a further {share:.0%} of texts it is sure only of a parent class, and {precision} of those parents are right."
  zh: "另有 {share:.0%} 的文本只能确定上级分类，其中 {precision} 的上级分类正确。"
confusion_of_several:
  en: "A row is a true label. On the diagonal it was found. Elsewhere it was missed, and the column is what the model gave in its place."
  zh: "每行是一个真实类别。对角线表示已找出，其余位置表示漏掉了，所在列是模型错给的类别。"
summary_baseline:
  en: "Against a standard linear model (TF-IDF with an SVM) on the same texts, macro-F1 differs by {points:+.1f} points."
  zh: "与常规线性模型（TF-IDF 加 SVM）在同一批文本上相比，宏平均 F1 相差 {points:+.1f} 个百分点。"
summary_validation:
  en: "On {rows:,} texts held out during training, macro-F1 was {ours:.1%}, against {other:.1%} for a standard linear model."
  zh: "在训练时留出的 {rows:,} 条文本上，宏平均 F1 为 {ours:.1%}，常规线性模型为 {other:.1%}。"
summary_policy:
  en: "With its thresholds the model accepts {share} of texts, and {precision} of those are right. A person sees the rest."
  zh: "按已设定的阈值，模型自动处理 {share} 的文本，其中 {precision} 正确，其余交人工复核。"
summary_no_thresholds:
  en: "The model has no thresholds, so it accepts {share} of texts, and {precision} of those are right."
  zh: "模型未设阈值，因此自动处理 {share} 的文本，其中 {precision} 正确。"
summary_if_asked:
  en: "With thresholds from “textcnn policy --precision 0.95” it would accept {share} of these texts, with {precision} right."
  zh: "若用“textcnn policy --precision 0.95”设定阈值，它会自动处理这批文本的 {share}，其中 {precision} 正确。"
summary_cannot_promise:
  en: "It cannot be set to have 95 in 100 accepted answers right."
  zh: "目前无法通过设定阈值保证自动处理的结果有 95% 正确。"
summary_few_rows:
  en: "The model is right on {count:,} of {rows:,} {rows:text|texts}. On similar texts, expect anything between {low:.0%} and {high:.0%}."
  zh: "{rows:,} 条文本中有 {count:,} 条分类正确。在同类文本上，正确率可能在 {low:.0%} 到 {high:.0%} 之间。"
summary_accepts_few:
  en: "It accepts {rows:,} of the texts without a person, and is right on {right:,}. That is too few to give its precision."
  zh: "模型自动处理了其中 {rows:,} 条，{right:,} 条正确。条数太少，无法得出精确率。"
refused: {en: "Refused.", zh: 无法设定。}
refusal_weak: {en: The model is not accurate enough for that precision., zh: 模型的准确程度还达不到该精确率。}
refusal_few_rows: {en: It has too few validation rows to show that precision., zh: 验证文本太少，不足以证明能达到该精确率。}
refusal_wrong_labels: {en: Some of its training labels look wrong., zh: 部分训练标注可能有误。}
refusal_other: {en: Its rules or its other targets stand in the way., zh: 受模型的规则或其他目标所限。}
precisions: {en: How much can be automated, zh: 能自动处理多少}
precisions_help:
  en: "The share of these texts that need no person. Thresholds are set on other texts, with a safety margin, so they usually accept less than hindsight could."
  zh: "下表是这批文本中无需人工的比例。阈值是在其他文本上设定的，并留有余量，因此通常低于事后得出的上限。"
precisions_target: {en: Precision target, zh: 目标精确率}
precisions_if_asked: {en: "With “textcnn policy”", zh: "用“textcnn policy”设定阈值"}
precisions_hindsight: {en: "At most, with hindsight", zh: 事后得出的上限}
precisions_result: {en: "{share}, of which {precision} are right", zh: "{share}，其中 {precision} 正确"}
precisions_result_few: {en: "{share}, or {rows:,} {rows:text|texts}", zh: "{share}，即 {rows:,} 条"}
precisions_too_few: {en: too few texts to tell, zh: 文本太少，无法判断}
summary_weakest:
  en: "The hardest class is “{label}”: {missed:,} of its {rows:,} texts {missed:is|are} missed."
  zh: "最难的类别是“{label}”：{rows:,} 条此类文本中漏掉了 {missed:,} 条。"
summary_no_hardest:
  en: "No class has the {least} different texts that it takes to call it the hardest."
  zh: "每个类别都不足 {least} 条不同的文本，无法判断哪个最难。"
classes: {en: Each class, zh: 各类别表现}
classes_help:
  en: "Found (recall): of the texts that belong to the class, how many the model finds. Right (precision): of the texts that it puts there, how many belong. The pale band is the 95% interval."
  zh: "召回率：属于该类的文本中，模型找出了多少。精确率：模型归入该类的文本中，有多少确实属于该类。浅色区间为 95% 置信区间。"
class: {en: Class, zh: 类别}
rows: {en: Texts, zh: 条数}
recall: {en: Found, zh: 召回率}
precision: {en: Right, zh: 精确率}
baseline_f1: {en: Linear model's F1, zh: 线性模型 F1}
confusion: {en: What is mistaken for what, zh: 哪些类别容易混淆}
confusion_help:
  en: "A row is the true class and a column is the model's answer. Numbers off the diagonal are mistakes."
  zh: "每行是真实类别，每列是模型的判断。对角线以外的数字都是错误。"
no_label_column: {en: (no label), zh: （无类别）}
confusion_list: {en: "The commonest {count:mistake|mistakes}.", zh: "最常见的 {count} 种错误。"}
no_confusion: {en: No class was taken for another., zh: 没有类别被误判为其他类别。}
true_class: {en: True class, zh: 真实类别}
given_class: {en: Taken for, zh: 被判为}
share_of_class: {en: Of the class, zh: 占该类}
rules: {en: Rules, zh: 规则}
rules_help:
  en: "A rule is right if the text has the label that it gives. For a rule that only asks for a review, the figure is how often the model was right anyway."
  zh: "文本确实属于规则所给的类别，即算作正确。对于只要求复核的规则，该数字是模型本来就判对的条数。"
rules_not_listed:
  en: "{count:,} more {count:rule|rules} applied, no more often than these."
  zh: "另有 {count:,} 条规则也有命中，次数不多于以上规则。"
rules_unused:
  en: "{count:,} {count:rule|rules} applied to none of these texts."
  zh: "有 {count:,} 条规则在这批文本上没有命中。"
rule: {en: Phrase, zh: 词语}
rule_effect: {en: Gives, zh: 结果}
rule_review: {en: (review), zh: （人工复核）}
rule_applied: {en: Applied, zh: 命中}
rule_right: {en: Right, zh: 正确}
mix_up:
  en: "“{true}” taken for “{predicted}”"
  zh: "“{true}”被判为“{predicted}”"
mix_up_missed: {en: "“{true}” missed", zh: "漏掉了“{true}”"}
mix_up_added: {en: "“{predicted}” added wrongly", zh: "多给了“{predicted}”"}
mix_up_rows: {en: "{rows:,} {rows:text|texts}", zh: "{rows:,} 条"}
was_missed: {en: (missed), zh: （漏掉）}
was_added: {en: (added wrongly), zh: （多给）}
mix_up_count: {en: "{rows:,} {rows:text|texts}, {share:.0%} of the class", zh: "{rows:,} 条，占该类的 {share:.0%}"}
mix_up_ruled: {en: "A rule gave {rows:,} of them this label.", zh: "其中 {rows:,} 条是规则给出的。"}
mix_ups_help:
  en: "Orange words speak for the wrong label, or for the missed one, and blue words against it. Sometimes it is the label that is wrong."
  zh: "橙色词语支持错给（或漏掉）的类别，蓝色词语起相反作用。有时错的其实是标注。"
phrases: {en: The phrases that drive each class, zh: 决定各类别的关键词}
phrases_help:
  en: "If a phrase here has nothing to do with its class, the model has learnt an accident of the data."
  zh: "如果某个词与该类别毫无关系，说明模型学到了数据中的巧合。"
trust: {en: How far its confidence can be trusted, zh: 模型的把握可信吗}
automation: {en: The price of automating more, zh: 自动化比例与正确率}
automation_help:
  en: "Accepting more texts without review lowers the share that is right. The dashed line is {wanted:.1%}. With hindsight, {share} of these texts reach it. That is an upper limit: a threshold that accepts more falls below the line."
  zh: "免复核的文本越多，其中正确的比例越低。虚线为 {wanted:.1%}。事后来看，这批文本最多有 {share} 能达到虚线。这是上限：处理得更多，正确率就会低于虚线。"
automation_x: {en: share accepted without a person, zh: 免人工处理的比例}
right_y: {en: share right, zh: 正确率}
calibration: {en: Calibration, zh: 概率校准}
calibration_help:
  en: "On the dashed line, “80% sure” means right 80% of the time. The average gap is {error:.1%}."
  zh: "落在虚线上，表示“八成把握”确实有八成正确。平均偏差为 {error:.1%}。"
calibration_x: {en: the model's confidence, zh: 模型给出的概率}
learning: {en: "Would more labels help?", zh: 增加标注还有用吗？}
learning_help:
  en: "If the line is still rising at its right end, labelling more texts will improve the model."
  zh: "如果曲线在最右端仍在上升，继续标注就能继续提升效果。"
learning_x: {en: labelled texts used in training, zh: 训练所用的标注条数}
f1_y: {en: macro-F1, zh: 宏平均 F1}
footer:
  en: "Phone numbers, ID numbers and e-mail addresses in the examples are masked. Names and street addresses are not."
  zh: "示例中的电话号码、证件号码和电子邮箱均已隐去，姓名和住址未作处理。"
