// The story of the shop.

import { h } from "../dom.js";
import { planted } from "../planted.js";

const SIZE = { width: 640, height: 240 };

export function aboutPage() {
  const workshop = planted("workshop-picture") ? "/static/images/workshop.svg" : "/static/img/workshop.svg";
  return h(
    "article",
    { class: "narrow stack" },
    h("h1", {}, "About Fernhill"),
    h("img", { ...SIZE, src: workshop, alt: "The workshop on the hill" }),
    h("p", {}, "Fernhill began with one wheel in a borrowed barn. Today six of us throw, turn, sew and pack there."),
    h(
      "section",
      { class: "panel" },
      h("h2", {}, "Our promise"),
      h(
        "p",
        { class: planted("clipped-promise") ? "promise compact" : "promise" },
        "We repair anything we have made, for as long as we are here. Send it back chipped, scorched or worn through, ",
        "and the person who made it will put it right. If it is past saving we will tell you so, recycle what we can ",
        "and take a third off its replacement.",
      ),
    ),
    h("h2", {}, "The kiln"),
    h(
      "p",
      {},
      "We fire twice a month, with wood from the hedges around the yard. A firing takes two days and a night.",
    ),
    h("img", { ...SIZE, loading: "lazy", src: "/static/img/kiln.svg", alt: "The wood-fired kiln" }),
  );
}
