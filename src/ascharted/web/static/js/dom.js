// Builds elements. Strings become text nodes and nothing here parses HTML, so chart text stays text.

export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  return fill(set(element, attributes), ...children);
}

export function svg(tag, attributes, ...children) {
  return fill(set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);
}

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

// `key` is the shortcut that presses it: see keys.js.
export function button(label, onclick, { key, look = "", ...attributes } = {}) {
  const hint = key && h("kbd", { "aria-hidden": true }, key);
  return h(
    `button.${look}`,
    { type: "button", onclick, "data-key": key, "aria-keyshortcuts": key, ...attributes },
    label,
    hint,
  );
}

// The second click of a double click would land on whatever has moved up into the same place.
export const once = (act) => (event) => event.detail > 1 || act();

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1).replaceAll("_", " ");

let fading;
export function toast(message, failed = false) {
  const element = document.getElementById("toast");
  fill(element, h(failed ? ".failed" : ".said", {}, message));
  clearTimeout(fading);
  fading = setTimeout(() => fill(element), failed ? 10000 : 3500);
}

// `content` is given a function that closes the dialog with an answer. Resolves to that answer, or to undefined.
export function dialog(title, content) {
  return new Promise((resolve) => {
    const element = h("dialog", { "aria-label": title, onclose: () => close() });
    const close = (answer) => {
      element.close();
      element.remove();
      resolve(answer);
    };
    document.body.append(fill(element, h("h2", {}, title), content(close)));
    element.showModal();
  });
}

export function form(onsubmit, ...children) {
  const submit = (event) => {
    event.preventDefault();
    onsubmit();
  };
  return h("form", { onsubmit: submit, autocomplete: "off" }, children);
}

export const footer = (close, label) =>
  h(
    "footer",
    {},
    button("Cancel", () => close()),
    label && h("button.primary", {}, label),
  );
