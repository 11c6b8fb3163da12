// Keeps the present view and the browser's address the same, so that links, Back and Forward work.

let view = viewOf(location.hash.slice(1));
let typing = false; // The present entry of the history is a search that is still being typed.

// go shows a view. It gets an entry in the history unless it is to replace the present one. focus finds what then has the focus.
function go(next, { replace = false, focus } = {}) {
  const fragment = fragmentOf(next);
  const address = location.href.split("#")[0] + (fragment && `#${fragment}`);
  try {
    if (fragment !== fragmentOf(view)) history[replace ? "replaceState" : "pushState"](null, "", address);
  } catch {
    // Safari refuses a burst of changes, and some previews refuse all. The page works on without its link.
  }
  show(next, focus);
}

function show(next, focus) {
  const left = view.picks[next.picks.length];
  [view, typing] = [next, false];
  keepingFocus(redraw, focus, left);
}

// goTyping makes one entry of a search, however many keys it takes. Emptying the field is a step of its own.
function goTyping(query) {
  go(refiltered(view, { query }), { replace: typing && query !== "" });
  typing = query !== "";
}

function endTyping() {
  typing = false;
}

// link leads to a view, and can be copied or opened in a new tab like any other.
function link(className, next, focus, ...children) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(next, { focus });
  };
  return Object.assign(element("a", className, ...children), { href: `#${fragmentOf(next)}`, onclick });
}

// This also comes when the fragment is edited by hand.
addEventListener("popstate", () => show(viewOf(location.hash.slice(1))));
