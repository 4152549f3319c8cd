// One identification: the verdict, the candidates and the clip's quality.

import { avatar, caption, colourOf, element } from "./dom.js";
import { odds, plain, remarks, sentence, signed } from "./words.js";

const BAR_REACH_LLR = 15;

export function showResult(card, result) {
  const heard = result.decision !== "no_speech";
  const parts = [verdict(result), result.candidates.length && candidates(result), heard && quality(result.quality)];
  card.replaceChildren(...parts.filter(Boolean));
}

export function headline({ decision, speaker }) {
  return { match: speaker, unknown: "Unknown", no_speech: "No speech" }[decision];
}

function verdict(result) {
  return element("div.verdict", {}, avatar(result.speaker), caption(headline(result), explanation(result)));
}

function explanation({ decision, llr, candidates, advice }) {
  if (decision === "match") {
    const evidence = `This sound is ${odds(llr)} likelier from them than from a stranger.`;
    return advice ? `${evidence} ${sentence(plain(advice))}` : evidence;
  }
  if (decision === "unknown" && !candidates.length) return "There is nobody to compare this voice with.";
  return sentence(plain(advice));
}

function candidates({ candidates, threshold, speaker }) {
  const share = (llr) => 0.5 + 0.5 * Math.tanh(llr / BAR_REACH_LLR);
  const rows = candidates.map((each) =>
    element(
      "li",
      { "data-colour": each.speaker === speaker ? colourOf(speaker) : undefined },
      element("span", { title: each.speaker }, each.speaker),
      element("span.bar", { "--value": share(each.llr), "--threshold": share(threshold) }),
      element("span", {}, signed(each.llr.toFixed(1))),
    ),
  );
  const note = `Evidence as a log-likelihood ratio. A name needs ${signed(threshold.toFixed(1))}, at the mark.`;
  const heading = element("h2", {}, "Closest voices");
  return element("div", {}, heading, element("ol.candidates", {}, ...rows), element("small", {}, note));
}

function quality(measured) {
  const items = remarks(measured).map(({ text, poor }) => element(poor ? "li.poor" : "li", {}, text));
  return element("div", {}, element("h2", {}, "The sound"), element("ul.remarks", {}, ...items));
}
