// The one way in which text reaches the page, whether it comes from the data or from the link.

const find = (selector) => document.querySelector(selector);
const findAll = (selector) => [...document.querySelectorAll(selector)];

// visible spells out the characters that would hide or reorder their neighbours.
const visible = (text) => text.replace(/[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0).toString(16)}}`);

// element makes strings into text nodes, never into markup, and leaves out empty children.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean).map((child) => (typeof child === "string" ? visible(child) : child)));
  return made;
}

function button(className, onclick, ...children) {
  return Object.assign(element("button", className, ...children), { type: "button", onclick });
}

function withData(made, data) {
  Object.assign(made.dataset, data);
  return made;
}

const number = (count) => count.toLocaleString("en");
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
const sentence = (...phrases) => phrases.filter(Boolean).join(" \u00b7 ");
const spaced = (...words) => words.filter(Boolean).join(" ");
const distinct = (items) => [...new Set(items)];

// inOrder ties only equal texts, so that a range such as "app-1 to app-9" has exact ends.
const collator = new Intl.Collator("en", { numeric: true });
const inOrder = (a, b) => collator.compare(a, b) || (a > b) - (a < b);
