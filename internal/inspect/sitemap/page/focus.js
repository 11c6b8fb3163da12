// Keeps the keyboard's place, and keeps it in sight, although a redraw makes boxes and rows anew.

const findByData = (key, value) => value && findAll(`[data-${key}]`).find((found) => found.dataset[key] === value);

// A browser does not scroll to what is partly in sight, as a box at the edge of a phone is.
function reveal(target) {
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: "nearest", inline: "nearest" });
}

// keepingFocus prefers what is wanted, then the same thing, the box of the pick that was left, and the nearest of the same kind.
function keepingFocus(change, wanted, leftPick) {
  const before = document.activeElement;
  const list = before.closest("#findings, #names");
  change();
  const target = wanted?.() ?? (!before.checkVisibility() && (
    findByData("id", before.dataset.id) ||
    findByData("pick", leftPick && fragmentOfPick(leftPick)) ||
    findByData("step", before.dataset.step) ||
    list?.querySelector("[data-id]") || find(".node") || find("#search")));
  if (target) reveal(target);
}
