package textcnn;

import java.util.List;
import java.util.Map;

/** The labels of a text, and whether the model's thresholds accept them. */
public final class Prediction {
  private final List<String> labels;
  private final Map<String, Double> probabilities;
  private final String reason;
  private final double oovRate;
  private final String rule;
  private final Map<String, Double> parents;
  private final String sureParent;

  Prediction(List<String> labels, Map<String, Double> probabilities, String reason, double oovRate,
      String rule, Map<String, Double> parents, String sureParent) {
    this.labels = labels;
    this.probabilities = probabilities;
    this.reason = reason;
    this.oovRate = oovRate;
    this.rule = rule;
    this.parents = parents;
    this.sureParent = sureParent;
  }

  /** All of the text's classes, the most probable first. */
  public List<String> labels() {
    return labels;
  }

  /** The calibrated probability of every class. */
  public Map<String, Double> probabilities() {
    return probabilities;
  }

  /** Why a person should look at the text, such as low_confidence. Null if it is accepted. */
  public String reason() {
    return reason;
  }

  /** The share of the text's tokens that the model does not know. */
  public double oovRate() {
    return oovRate;
  }

  /** The phrase of the rule that applied, or null. */
  public String rule() {
    return rule;
  }

  /** In a label tree, the probability of each node that has children. */
  public Map<String, Double> parents() {
    return parents;
  }

  /** If the reason is unsure_leaf, the node that the text can be routed by. Otherwise null. */
  public String sureParent() {
    return sureParent;
  }

  /** The first of the labels, or null if there is none. */
  public String label() {
    return labels.isEmpty() ? null : labels.get(0);
  }

  /** Either accept or review. */
  public String decision() {
    return reason == null ? "accept" : "review";
  }
}
