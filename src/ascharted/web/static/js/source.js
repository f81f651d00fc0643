// The right-hand pane: the original page, with the quoted words lit.

import { get } from "./api.js";
import { button, fill, h } from "./dom.js";

const AHEAD = 40; // pages fetched before they are asked for
const percent = (fraction) => `${fraction * 100}%`;

// `marks` are { start, end, look }, counted in code points as the server counts them.
export function litText(text, marks) {
  const letters = [...text];
  const cuts = [...new Set([0, letters.length, ...marks.flatMap(({ start, end }) => [start, end])])].sort(
    (a, b) => a - b,
  );
  const pieces = cuts.slice(1).map((end, at) => {
    const words = letters.slice(cuts[at], end).join("");
    const looks = marks.filter((mark) => mark.start <= cuts[at] && end <= mark.end).map((mark) => mark.look);
    return looks.length ? h(`span.${looks.join(".")}`, {}, words) : words;
  });
  return h("pre.paper", {}, pieces);
}

export function findIn(text, quote, look = "lit.active") {
  const at = quote ? text.indexOf(quote) : -1;
  const start = [...text.slice(0, at)].length;
  return at < 0 ? [] : [{ start, end: start + [...quote].length, look }];
}

export function reveal(scroller) {
  const [lit, frame] = [scroller.querySelector(".active")?.getBoundingClientRect(), scroller.getBoundingClientRect()];
  if (!lit) return scroller.scrollTo(0, 0);
  const hidden = lit.top < frame.top + 40 || lit.bottom > frame.bottom - 40;
  scroller.scrollBy(lit.left - frame.left - 60, hidden ? lit.top - frame.top - frame.height / 3 : 0);
}

// The pages of one summary, each fetched once.
export class Leaves {
  #loaded = new Map();

  constructor(id) {
    this.path = `summaries/${id}/pages`;
    this.pages = [];
  }

  async prefetch(keys, signal) {
    for (const key of [...new Set(keys)].filter(Boolean).slice(0, AHEAD)) {
      if (!signal.aborted) await this.#load(key).catch(() => {});
    }
  }

  #load(key) {
    if (!this.#loaded.has(key)) this.#loaded.set(key, this.#fetch(key));
    return this.#loaded.get(key);
  }

  async #fetch(key) {
    const page = this.pages.find((it) => it.key === key);
    const notice = page.shared && "This page holds another patient too. Their part is hidden.";
    const image = page.pictured && h("img", { src: `api/${this.path}/${key}/picture`, alt: page.place });
    if (
      image &&
      (await image.decode().then(
        () => true,
        () => false,
      ))
    )
      return { image, notice };
    const lost = image && "The file has moved or changed, so this is the text that was read from it.";
    return { ...(await get(`${this.path}/${key}/text`)), notice: lost || notice };
  }

  async draw(cite, cites) {
    if (!cite.page) return h("p.empty", {}, "This quote is not from a page of the chart.");
    const { image, text, struck, notice } = await this.#load(cite.page);
    const here = cites
      .filter((it) => it.page === cite.page)
      .map((it) => ({ ...it, look: it === cite ? "lit.active" : "lit" }));
    const box = (look, [left, top, right, bottom]) =>
      h(`.${look}`, {
        style: { left: percent(left), top: percent(top), width: percent(right - left), height: percent(bottom - top) },
      });
    return [
      notice && h("p.notice", {}, notice),
      image
        ? h(
            ".sheet",
            {},
            image,
            here.map(({ look, boxes = [] }) => boxes.map((it) => box(look, it))),
          )
        : litText(text, [...here, ...struck.map(([start, end]) => ({ start, end, look: "struck" }))]),
    ];
  }
}

// `draw(cite, cites)` gives the content for one quote.
export class Source {
  #turn = 0;

  constructor(draw) {
    this.draw = draw;
    this.head = h(".quotes.shortcuts");
    this.body = h(".scroller", { tabindex: 0, role: "region", "aria-label": "Source" });
    this.element = h(".source", {}, this.head, this.body);
    this.say("Select a line to see where it comes from.");
  }

  say(message) {
    this.#turn += 1;
    fill(this.head);
    fill(this.body, h("p.empty", {}, message));
  }

  async show(cites, at = 0) {
    const [cite, turn] = [cites[at], ++this.#turn];
    const places = [...new Set(cites.map((it) => it.place))];
    const chip = (place) =>
      button(
        place,
        () =>
          this.show(
            cites,
            cites.findIndex((it) => it.place === place),
          ),
        { look: "chip", "aria-pressed": place === cite.place },
      );
    const zoom = () => {
      this.body.classList.toggle("zoomed");
      reveal(this.body);
    };
    const tools = [
      cites.length > 1 &&
        button(`Quote ${at + 1} of ${cites.length}`, () => this.show(cites, (at + 1) % cites.length), {
          key: "q",
          look: "quiet",
        }),
      button("Zoom", zoom, { key: "z", look: "quiet" }),
    ];
    fill(
      this.head,
      h(".places", {}, h(".chips", {}, places.map(chip)), tools),
      h("blockquote", {}, cite.quote),
      cite.reference && h("small", {}, `Reference for this rule: ${cite.reference}`),
    );
    fill(this.body, h("p.empty", {}, "Opening the page…"));
    const content = await this.draw(cite, cites);
    if (turn === this.#turn) reveal(fill(this.body, content));
  }
}
